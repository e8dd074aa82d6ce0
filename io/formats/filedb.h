/* FILEDB, the hash table on disk in which Chroma keeps its .sdb files: versions 5 and 6, of either byte order.
 * The arena that a table was read in owns it. It is then read-only, so threads may share it. Errors name the file. */
#ifndef QL_IO_FORMATS_FILEDB_H
#define QL_IO_FORMATS_FILEDB_H

#include "base/hash.h"
#include "io/common/file.h"

typedef struct ql_filedb_record {
    const uint8_t *key;
    int64_t address, bytes; /* Of the value's header, and of the value. */
    uint32_t checksum, key_size;
    uint32_t key_page, key_slot; /* The header of a live value points back to these. */
} ql_filedb_record;

typedef struct ql_filedb {
    const char *metadata;
    int version;
    bool swapped;
    int64_t page_bytes, pages;
    QL_VEC(ql_filedb_record) records; /* The live ones. */
    ql_index by_key;
} ql_filedb;

/* Reads the keys and the metadata, and checks that as many records are live as the header says. Of a small file it
 * verifies every value. Call it under ql_arena_run. */
ql_status ql_filedb_read(ql_arena *arena, const ql_input *input, ql_filedb *out, ql_error *err);

const ql_filedb_record *ql_filedb_find(const ql_filedb *table, const void *key, size_t size); /* Or NULL. */

/* Reads values piece by piece, each from its start to its end. One thread uses it. */
typedef struct ql_filedb_reader {
    const ql_filedb *table;
    const ql_input *input;
    uint8_t *window; /* The caller's. It holds `held` bytes of the file, from `start` on. */
    int64_t room, start, held;
    int64_t ahead;          /* Where the caller expects to go on reading, up to; or 0. */
    bool *page_is_verified; /* If not NULL, each page's own checksum is verified too. */

    const ql_filedb_record *record;
    int64_t at, page_end, left; /* The value's next byte, the end of its page, and the bytes from there on. */
    uint32_t next_page, checksum;
    bool skips;
} ql_filedb_reader;

int64_t ql_filedb_window_bytes(const ql_filedb *table); /* The least `room`. */

/* Where a value ends, or a little later, if its pages follow each other. */
int64_t ql_filedb_likely_end(const ql_filedb *table, const ql_filedb_record *record);

ql_status ql_filedb_begin(ql_filedb_reader *reader, const ql_filedb_record *record, ql_error *err);
/* `bytes` is at most `left`. A NULL `out` skips them. They are not to be trusted before ql_filedb_end succeeds. */
ql_status ql_filedb_take(ql_filedb_reader *reader, int64_t bytes, void *out, ql_error *err);
ql_status ql_filedb_end(ql_filedb_reader *reader, ql_error *err); /* Skips the rest, and verifies the checksum. */

#endif
