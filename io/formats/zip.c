/* The layout is that of PKWARE's APPNOTE, little-endian throughout: each member behind a local header; the directory;
 * for ZIP64 a long end record and its locator; the end record. Members are found through the directory alone. */
#include "io/formats/zip.h"

#include <libdeflate.h>
#include <string.h>

enum { END_BYTES = 22, LOCATOR_BYTES = 20, LONG_END_BYTES = 56, ENTRY_BYTES = 46, LOCAL_BYTES = 30 };
enum { MOST_COMMENT = 0xffff, STORED = 0, DEFLATED = 8, ENCRYPTED = 1, ZIP64_FIELD = 1 };
enum { MOST_INFLATION = 1032, BUFFER_BYTES = 64 << 10 };

static uint64_t number_at(const uint8_t *at, int bytes)
{
    uint64_t value = 0;
    while (bytes--)
        value = value << 8 | at[bytes];
    return value;
}

static bool is_signed_with(const void *at, const char *signature)
{
    return memcmp(at, signature, 4) == 0;
}

bool ql_zip_has_signature(const char head[4])
{
    return is_signed_with(head, "PK\3\4") || is_signed_with(head, "PK\5\6");
}

static ql_status damaged(const ql_input *input, const char *what, ql_error *err)
{
    return ql_fail(err, QL_ERR_INPUT, "%s is truncated or damaged: %s", input->path, what);
}

static bool lies_in(const ql_input *input, uint64_t offset, uint64_t bytes)
{
    return offset <= (uint64_t)input->size && bytes <= (uint64_t)input->size - offset;
}

static ql_status find_directory(ql_arena *scratch, const ql_input *input, uint64_t *offset, uint64_t *bytes,
                                ql_error *err)
{
    int64_t size = QL_MIN(input->size, LOCATOR_BYTES + END_BYTES + MOST_COMMENT), at = size - END_BYTES;
    uint8_t *tail = QL_NEW(scratch, uint8_t, (size_t)size);
    QL_TRY(ql_input_read(input, input->size - size, (size_t)size, tail, err));
    while (at >= 0 && !is_signed_with(tail + at, "PK\5\6"))
        at--;
    if (at < 0)
        return damaged(input, "it lacks the end of a zip archive", err);
    *bytes = number_at(tail + at + 12, 4);
    *offset = number_at(tail + at + 16, 4);
    if (at >= LOCATOR_BYTES && is_signed_with(tail + at - LOCATOR_BYTES, "PK\6\7")) {
        uint8_t end[LONG_END_BYTES];
        uint64_t end_at = number_at(tail + at - LOCATOR_BYTES + 8, 8);
        if (!lies_in(input, end_at, sizeof end))
            return damaged(input, "its end record lies outside it", err);
        QL_TRY(ql_input_read(input, (int64_t)end_at, sizeof end, end, err));
        *bytes = number_at(end + 40, 8);
        *offset = number_at(end + 48, 8);
    }
    return lies_in(input, *offset, *bytes) ? QL_OK : damaged(input, "its directory lies outside it", err);
}

/* Those of the three that did not fit in 32 bits follow each other in one of the extra fields. */
static void widen(uint64_t numbers[3], const uint8_t *extra, size_t size)
{
    for (size_t at = 0, end; at + 4 <= size; at = end) {
        end = QL_MIN(at + 4 + number_at(extra + at + 2, 2), size);
        for (size_t i = 0, next = at + 4; number_at(extra + at, 2) == ZIP64_FIELD && i < 3; i++) {
            if (numbers[i] == UINT32_MAX && next + 8 <= end) {
                numbers[i] = number_at(extra + next, 8);
                next += 8;
            }
        }
    }
}

static ql_status add_members(ql_arena *arena, const ql_input *input, const uint8_t *entry, size_t left,
                             ql_zip_directory *out, ql_error *err)
{
    for (size_t size; left; entry += size, left -= size) {
        if (left < ENTRY_BYTES || !is_signed_with(entry, "PK\1\2"))
            return damaged(input, "its directory has a wrong entry", err);
        size_t name_size = number_at(entry + 28, 2), extra_size = number_at(entry + 30, 2);
        size = ENTRY_BYTES + name_size + extra_size + number_at(entry + 32, 2);
        if (size > left)
            return damaged(input, "its directory breaks off", err);
        uint64_t numbers[3] = {number_at(entry + 24, 4), number_at(entry + 20, 4), number_at(entry + 42, 4)};
        widen(numbers, entry + ENTRY_BYTES + name_size, extra_size);
        if (!lies_in(input, numbers[2], numbers[1]) || numbers[0] > INT64_MAX)
            return damaged(input, "a member lies outside it", err);
        ql_zip_member member = {ql_arena_printf(arena, "%.*s", (int)name_size, (const char *)entry + ENTRY_BYTES),
                                .header_at = (int64_t)numbers[2],
                                .packed_bytes = (int64_t)numbers[1],
                                .bytes = (int64_t)numbers[0],
                                .checksum = (uint32_t)number_at(entry + 16, 4),
                                .method = (unsigned)number_at(entry + 10, 2),
                                .flags = (unsigned)number_at(entry + 8, 2)};
        uint32_t number = ql_intern(arena, &out->names, member.name, strlen(member.name));
        if (number == out->members.count)
            QL_PUSH(arena, &out->members, member);
        out->members.items[number] = member;
    }
    return QL_OK;
}

ql_status ql_zip_read_directory(ql_arena *arena, const ql_input *input, ql_zip_directory *out, ql_error *err)
{
    *out = (ql_zip_directory){0};
    ql_arena *scratch = ql_arena_child(arena);
    uint64_t offset = 0, bytes = 0;
    QL_TRY(find_directory(scratch, input, &offset, &bytes, err));
    uint8_t *entries = QL_NEW(scratch, uint8_t, bytes);
    QL_TRY(ql_input_read(input, (int64_t)offset, bytes, entries, err));
    QL_TRY(add_members(arena, input, entries, bytes, out, err));
    ql_arena_destroy(scratch);
    return QL_OK;
}

static ql_status faulty(const ql_zip_stream *stream, const char *what, ql_error *err)
{
    return ql_fail(err, QL_ERR_INPUT, "the member %s of %s %s", stream->member->name, stream->input->path, what);
}

ql_status ql_zip_open(const ql_input *input, const ql_zip_member *member, ql_zip_stream *out, ql_error *err)
{
    *out = (ql_zip_stream){.input = input, .member = member, .is_deflated = member->method == DEFLATED};
    if (member->flags & ENCRYPTED || (member->method != STORED && member->method != DEFLATED))
        return faulty(out, "is encrypted, or not compressed as NumPy does it; unpack it", err);
    uint8_t header[LOCAL_BYTES];
    QL_TRY(ql_input_read(input, member->header_at, sizeof header, header, err));
    out->start = member->header_at + LOCAL_BYTES + (int64_t)(number_at(header + 26, 2) + number_at(header + 28, 2));
    if (!is_signed_with(header, "PK\3\4") || !lies_in(input, (uint64_t)out->start, (uint64_t)member->packed_bytes) ||
        (out->is_deflated ? member->bytes / MOST_INFLATION > member->packed_bytes
                          : member->bytes != member->packed_bytes))
        return faulty(out, "is damaged: its place or its size is wrong", err);
    if (out->is_deflated && (!(out->buffer = malloc(BUFFER_BYTES)) || inflateInit2(&out->inflater, -MAX_WBITS) != Z_OK))
        return ql_fail(err, QL_ERR_MEMORY, "no memory to unpack %s", input->path);
    return QL_OK;
}

void ql_zip_close(ql_zip_stream *stream)
{
    if (stream->inflater.state)
        inflateEnd(&stream->inflater);
    free(stream->buffer);
    stream->buffer = NULL;
}

static ql_status inflate_bytes(ql_zip_stream *stream, int64_t bytes, uint8_t *out, ql_error *err)
{
    z_stream *inflater = &stream->inflater;
    for (inflater->next_out = out; inflater->next_out < out + bytes;) {
        int64_t more = QL_MIN(stream->member->packed_bytes - stream->fed, BUFFER_BYTES);
        if (!inflater->avail_in && more) {
            QL_TRY(ql_input_read(stream->input, stream->start + stream->fed, (size_t)more, stream->buffer, err));
            stream->fed += more;
            inflater->next_in = stream->buffer;
            inflater->avail_in = (uInt)more;
        }
        inflater->avail_out = (uInt)QL_MIN(out + bytes - inflater->next_out, INT32_MAX);
        int result = inflate(inflater, Z_NO_FLUSH);
        if (result == Z_MEM_ERROR)
            return ql_fail(err, QL_ERR_MEMORY, "no memory to unpack %s", stream->input->path);
        if (result != Z_OK && inflater->next_out < out + bytes)
            return faulty(stream, "is damaged: it cannot be unpacked", err);
    }
    return QL_OK;
}

ql_status ql_zip_take(ql_zip_stream *stream, int64_t bytes, void *out, ql_error *err)
{
    QL_TRY(stream->is_deflated ? inflate_bytes(stream, bytes, out, err)
                               : ql_input_read(stream->input, stream->start + stream->taken, (size_t)bytes, out, err));
    stream->taken += bytes;
    stream->checksum = libdeflate_crc32(stream->checksum, out, (size_t)bytes);
    if (stream->taken == stream->member->bytes && stream->checksum != stream->member->checksum)
        return faulty(stream, "is damaged: it fails its checksum", err);
    return QL_OK;
}
