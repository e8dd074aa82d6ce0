/* One of Chroma's files of perambulators or elementals, .sdb or .sbt, by what its contents mean.
 * One thread at a time opens, searches and closes it. Others may meanwhile read its tensors. Errors name the file. */
#ifndef QL_IO_CHROMA_DATABASE_H
#define QL_IO_CHROMA_DATABASE_H

#include "io/formats/filedb.h"
#include "io/formats/formats.h"
#include "io/formats/strided.h"
#include "ir/chroma_entry.h"

enum { QL_CHROMA_SPINS = 4, QL_CHROMA_MOST_AXES = 8 };

/* The values that one part of the labels takes in a file. */
typedef struct ql_chroma_list {
    ql_interner values;
    ql_ids positions; /* Of each, along its axis of a .sbt file. */
} ql_chroma_list;

typedef enum ql_chroma_steps { QL_STEPS_UNKNOWN, QL_STEPS_DERIVATIVES, QL_STEPS_LINKS } ql_chroma_steps;

typedef struct ql_chroma_database {
    ql_arena *arena;
    const char *path, *metadata;
    uint64_t stamp;

    ql_chroma_kind kind;
    int64_t extent; /* 0 if the metadata does not say. */
    int boundary;   /* In time: 1, -1, or 0 if it is neither or not known. */
    ql_chroma_steps steps;
    ql_chroma_list masses, momenta, paths, phasings[2]; /* As in ql_chroma_label. A mass has its NUL. */

    const struct ql_chroma_container *container;
    ql_array *sbt;
    const char *axes; /* A letter for each axis of `sbt`, slowest first, as in Chroma's `tensorOrder`. */
    ql_filedb sdb;
    ql_input input; /* Of `sdb`. Closed if each read opens the file for itself. */
} ql_chroma_database;

typedef struct ql_chroma_key {
    ql_chroma_label label;
    int64_t time, source;
} ql_chroma_key;

/* A tensor that a database holds. As stored, its indices are in our order:
 *     perambulator   sink spin, source spin, sink vector, source vector
 *     meson          left (conjugated) vector, right vector
 *     baryon         the vectors of the quarks 1, 2 and 3 */
typedef struct ql_chroma_tensor {
    const ql_chroma_database *database;
    int rank;
    int64_t vectors;
    size_t element_bytes;
    const ql_filedb_record *records[QL_CHROMA_SPINS * QL_CHROMA_SPINS]; /* By sink spin, then source spin. */
    int64_t start[QL_CHROMA_MOST_AXES];                                 /* Along the axes of a .sbt file. */
} ql_chroma_tensor;

/* A part of a stored tensor, and where it goes. */
typedef struct ql_chroma_part {
    int64_t start[4], count[4];
    int64_t stride[4]; /* In `out`, in bytes. */
    ql_retouch retouch;
    char *out;
} ql_chroma_part;

/* What differs between .sdb and .sbt. */
typedef struct ql_chroma_container {
    /* Reads the metadata and the index. Runs under ql_arena_run. */
    ql_status (*open)(ql_chroma_database *database, bool keeps_descriptor, ql_error *err);
    /* For a key whose label is in the lists. Leaves out->database NULL if some of the tensor is missing. */
    ql_status (*find)(const ql_chroma_database *database, const ql_chroma_key *key, ql_chroma_tensor *out,
                      ql_error *err);
    /* Gives complex numbers of the stored precision in this machine's byte order. Verifies checksums. */
    ql_status (*read)(const ql_chroma_tensor *tensor, const ql_chroma_part *part, ql_error *err);
    int64_t (*prefetch)(const ql_chroma_tensor *tensor); /* As for arrays. May be NULL. */
} ql_chroma_container;

extern const ql_chroma_container ql_sdb_container, ql_sbt_container;

/* Without `keeps_descriptor` the file is opened for each read. On failure *out is NULL. */
ql_status ql_chroma_open(const char *path, bool keeps_descriptor, ql_chroma_database **out, ql_error *err);
void ql_chroma_close(ql_chroma_database *database); /* Accepts NULL. */

/* As `find` of a container, for any key. */
ql_status ql_chroma_find(const ql_chroma_database *database, const ql_chroma_key *key, ql_chroma_tensor *out,
                         ql_error *err);

void ql_chroma_list_add(ql_arena *arena, ql_chroma_list *list, const void *value, size_t size, size_t position);
uint32_t ql_chroma_position(const ql_chroma_list *list, const void *value, size_t size); /* Or QL_NONE. */

static inline int ql_chroma_rank(ql_chroma_kind kind)
{
    return kind == QL_CHROMA_PERAMBULATOR ? 4 : kind == QL_CHROMA_MESON ? 2 : 3;
}

/* metadata.c: fills in what `metadata` says. For a .sbt file that includes `axes` and all the lists. */
ql_status ql_chroma_read_metadata(ql_chroma_database *database, ql_error *err);

#endif
