/* The index of a Chroma or Redstar .sbt file (superbblas' S3T storage): which blocks it has, and where.
 * The arena that an index was read in owns it and sets its threading. */
#ifndef QL_IO_FORMATS_SBT_H
#define QL_IO_FORMATS_SBT_H

#include "base/vec.h"
#include "io/common/file.h"
#include "io/formats/array.h"

typedef enum ql_sbt_checksums { QL_SBT_NO_CHECKSUM, QL_SBT_FILE_CHECKSUM, QL_SBT_BLOCK_CHECKSUMS } ql_sbt_checksums;

/* Bytes that one checksum covers. */
typedef struct ql_sbt_extent {
    int64_t offset, bytes;
    double checksum;
    bool verified;
} ql_sbt_extent;

/* A block's cells are at (origin + position) modulo the array's lengths, and are stored row-major. */
typedef struct ql_sbt_block {
    const int64_t *origin, *size;
    ql_sbt_extent values;
} ql_sbt_block;

typedef struct ql_sbt_index {
    const char *path, *metadata;
    uint64_t stamp;
    ql_element element;
    int rank;
    int64_t length[QL_MAX_ARRAY_AXES];
    ql_sbt_checksums checksums;
    int64_t piece_bytes;
    ql_sbt_extent whole; /* All but the closing checksum. */
    QL_VEC(ql_sbt_block) blocks;
} ql_sbt_index;

bool ql_sbt_has_signature(const char head[4]);

/* Reads no values. Checks that the blocks fill the file exactly, and the checksum of the index if it has one. Call it
 * under ql_arena_run. The index keeps the input's path. */
ql_status ql_sbt_read_index(ql_arena *arena, const ql_input *input, ql_sbt_index *out, ql_error *err);

/* Checks the checksum that covers a block's values, if there is one and that has not been done. One thread at a time
 * may ask for the same checksum. */
ql_status ql_sbt_verify(const ql_input *input, ql_sbt_index *index, ql_sbt_block *block, ql_error *err);

/* For an array of ql_sbt_format. */
ql_status ql_sbt_holds(ql_array *array, const ql_box *box, bool *is_whole, ql_error *err); /* Fails on an overlap. */
const ql_sbt_block *ql_sbt_block_at(const ql_array *array, size_t number);                 /* NULL after the last. */
void ql_sbt_give_up_descriptor(ql_array *array); /* Before any read. Each then opens the file for itself. */

#endif
