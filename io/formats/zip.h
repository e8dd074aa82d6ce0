/* The members of a zip archive, ZIP64 included, that are stored or deflated. Errors name the archive.
 * The arena that a directory was read in owns it. Threads may share it, and each has its own streams. */
#ifndef QL_IO_FORMATS_ZIP_H
#define QL_IO_FORMATS_ZIP_H

#include "base/hash.h"
#include "io/common/file.h"

#include <zlib.h>

typedef struct ql_zip_member {
    const char *name;
    int64_t header_at, packed_bytes, bytes;
    uint32_t checksum;
    unsigned method, flags;
} ql_zip_member;

typedef struct ql_zip_directory {
    ql_interner names;
    QL_VEC(ql_zip_member) members; /* One for each name: the last that has it. */
} ql_zip_directory;

bool ql_zip_has_signature(const char head[4]);

/* Call it under ql_arena_run. */
ql_status ql_zip_read_directory(ql_arena *arena, const ql_input *input, ql_zip_directory *out, ql_error *err);

/* A member's bytes, from the first on. */
typedef struct ql_zip_stream {
    const ql_input *input;
    const ql_zip_member *member;
    int64_t start; /* Of the packed bytes in the archive. */
    int64_t fed, taken;
    uint32_t checksum;
    bool is_deflated;
    z_stream inflater;
    uint8_t *buffer;
} ql_zip_stream;

/* The caller closes the stream, also after a failure. */
ql_status ql_zip_open(const ql_input *input, const ql_zip_member *member, ql_zip_stream *out, ql_error *err);
void ql_zip_close(ql_zip_stream *stream);

/* `bytes` is at most what is left. The call that takes the last verifies the checksum of all. */
ql_status ql_zip_take(ql_zip_stream *stream, int64_t bytes, void *out, ql_error *err);

#endif
