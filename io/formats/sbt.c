/* The layout, all in the writer's byte order:
 *
 *     6 int32    314, version, value type, kind of checksums, rank D, length M of the metadata
 *     M bytes    XML, padded with zeros to a multiple of 8
 *     float64    D lengths, the checksums' piece size, the number of chunks
 *     chunks     float64 B; B times D origins and D sizes; B arrays of values; with block checksums, B of those
 *     float64    a closing checksum: of the whole file, or with block checksums of the index alone */
#include "io/formats/sbt.h"

#include "io/common/phrase.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <math.h>
#include <string.h>

enum { SIGNATURE = 314, BUFFER_BYTES = 256 * 1024 };

typedef struct reader {
    ql_arena *arena;
    const ql_input *input;
    ql_sbt_index *index;
    ql_error *err;
    int64_t offset;
    uint32_t crc; /* Of all that was taken. */
} reader;

bool ql_sbt_has_signature(const char head[4])
{
    uint32_t word;
    memcpy(&word, head, sizeof word);
    return word == SIGNATURE || __builtin_bswap32(word) == SIGNATURE;
}

static ql_status damaged(const reader *r, const char *what)
{
    return ql_fail(r->err, QL_ERR_INPUT, "%s is damaged: %s before byte %" PRId64, r->input->path, what, r->offset);
}

static ql_status need(const reader *r, int64_t bytes)
{
    if (bytes <= r->input->size - r->offset)
        return QL_OK;
    return ql_fail(r->err, QL_ERR_INPUT,
                   "%s is truncated or damaged: what starts at byte %" PRId64 " runs past its end", r->input->path,
                   r->offset);
}

static ql_status take(reader *r, void *out, size_t bytes)
{
    QL_TRY(need(r, (int64_t)bytes));
    QL_TRY(ql_input_read(r->input, r->offset, bytes, out, r->err));
    r->offset += (int64_t)bytes;
    r->crc = libdeflate_crc32(r->crc, out, bytes);
    return QL_OK;
}

static ql_status take_reals(reader *r, double *out, size_t count)
{
    QL_TRY(take(r, out, count * sizeof *out));
    if (r->index->element.swapped)
        ql_swap_bytes(out, count, sizeof *out);
    return QL_OK;
}

static ql_status take_counts(reader *r, int64_t *out, int count)
{
    double reals[2 * QL_MAX_ARRAY_AXES];
    QL_TRY(take_reals(r, reals, (size_t)count));
    for (int i = 0; i < count; i++) {
        if (signbit(reals[i]) || !(reals[i] <= 0x1p53) || reals[i] != floor(reals[i]))
            return damaged(r, "a count is not a whole number");
        out[i] = (int64_t)reals[i];
    }
    return QL_OK;
}

static ql_status read_header(reader *r)
{
    static const char *const types[] = {"f4", "f8", "c8", "c16", "i1", "i4"};
    struct {
        uint32_t signature, version, type, checksums, rank, metadata_bytes;
    } head;
    ql_sbt_index *index = r->index;
    QL_TRY(take(r, &head, sizeof head));
    bool swapped = head.signature != SIGNATURE;
    if (swapped)
        ql_swap_bytes(&head, sizeof head / sizeof(uint32_t), sizeof(uint32_t));
    if (head.signature != SIGNATURE)
        return ql_fail(r->err, QL_ERR_INPUT, "%s is not a .sbt file", index->path);
    if (head.version != 0)
        return ql_fail(r->err, QL_ERR_INPUT, "%s has .sbt version %u, and only 0 is read", index->path, head.version);
    if (head.type >= QL_COUNT(types) || head.checksums > QL_SBT_BLOCK_CHECKSUMS || head.rank > QL_MAX_ARRAY_AXES)
        return damaged(r, "the header is out of range");
    ql_element_parse(types[head.type], &index->element);
    index->element.swapped = swapped;
    index->checksums = (ql_sbt_checksums)head.checksums;
    index->rank = (int)head.rank;

    int64_t padded = ((int64_t)head.metadata_bytes + 7) / 8 * 8;
    QL_TRY(need(r, padded));
    char *metadata = QL_NEW(r->arena, char, (size_t)padded + 1);
    QL_TRY(take(r, metadata, (size_t)padded));
    index->metadata = metadata;
    QL_TRY(take_counts(r, index->length, index->rank));
    QL_TRY(take_counts(r, &index->piece_bytes, 1));
    return index->checksums && !index->piece_bytes ? damaged(r, "the checksums' piece size is 0") : QL_OK;
}

static ql_status read_bounds(reader *r)
{
    ql_sbt_index *index = r->index;
    int64_t *bounds = QL_NEW(r->arena, int64_t, 2 * (size_t)index->rank);
    QL_TRY(take_counts(r, bounds, 2 * index->rank));
    ql_sbt_block block = {bounds, bounds + index->rank, {.bytes = (int64_t)index->element.bytes}};
    for (int axis = 0; axis < index->rank; axis++)
        if (block.origin[axis] >= index->length[axis] || block.size[axis] > index->length[axis] ||
            !ql_multiply(block.values.bytes, block.size[axis], &block.values.bytes))
            return damaged(r, "a block lies outside the array");
    QL_PUSH(r->arena, &index->blocks, block);
    return QL_OK;
}

static ql_status read_chunk(reader *r)
{
    ql_sbt_index *index = r->index;
    int64_t count;
    QL_TRY(take_counts(r, &count, 1));
    QL_TRY(need(r, count * QL_MAX(16 * index->rank, 1)));
    size_t first = index->blocks.count;
    for (int64_t i = 0; i < count; i++)
        QL_TRY(read_bounds(r));
    for (size_t i = first; i < index->blocks.count; i++) {
        ql_sbt_extent *values = &index->blocks.items[i].values;
        QL_TRY(need(r, values->bytes));
        values->offset = r->offset;
        r->offset += values->bytes;
    }
    uint32_t crc = r->crc; /* The index's checksum leaves out those of the blocks. */
    for (size_t i = first; index->checksums == QL_SBT_BLOCK_CHECKSUMS && i < index->blocks.count; i++)
        QL_TRY(take_reals(r, &index->blocks.items[i].values.checksum, 1));
    r->crc = crc;
    return QL_OK;
}

ql_status ql_sbt_read_index(ql_arena *arena, const ql_input *input, ql_sbt_index *out, ql_error *err)
{
    *out = (ql_sbt_index){.path = input->path, .stamp = input->stamp};
    reader r = {arena, input, out, err, 0, 0};
    QL_TRY(read_header(&r));
    uint32_t crc = r.crc; /* It leaves out the number of chunks too. */
    int64_t chunks;
    QL_TRY(take_counts(&r, &chunks, 1));
    r.crc = crc;
    for (int64_t i = 0; i < chunks; i++)
        QL_TRY(read_chunk(&r));
    crc = r.crc;
    out->whole.bytes = r.offset;
    if (out->checksums)
        QL_TRY(take_reals(&r, &out->whole.checksum, 1));
    if (r.offset != input->size)
        return ql_fail(err, QL_ERR_INPUT,
                       "%s is damaged, or its writer did not finish: %" PRId64 " bytes follow its end", out->path,
                       input->size - r.offset);
    if (out->checksums == QL_SBT_BLOCK_CHECKSUMS && out->whole.checksum != (double)crc)
        return ql_fail(err, QL_ERR_INPUT, "%s is damaged, or its writer did not finish: its index fails its checksum",
                       out->path);
    return QL_OK;
}

/* The CRC-32 of the CRC-32s of the pieces. */
static ql_status checksum_of(const ql_input *input, const ql_sbt_index *index, const ql_sbt_extent *extent,
                             char *buffer, uint32_t *out, ql_error *err)
{
    *out = 0;
    for (int64_t done = 0; done < extent->bytes;) {
        uint32_t crc = 0;
        for (int64_t end = QL_MIN(done + index->piece_bytes, extent->bytes); done < end;) {
            size_t bytes = (size_t)QL_MIN(end - done, BUFFER_BYTES);
            QL_TRY(ql_input_read(input, extent->offset + done, bytes, buffer, err));
            crc = libdeflate_crc32(crc, buffer, bytes);
            done += (int64_t)bytes;
        }
        crc = index->element.swapped ? __builtin_bswap32(crc) : crc;
        *out = libdeflate_crc32(*out, &crc, sizeof crc);
    }
    return QL_OK;
}

ql_status ql_sbt_verify(const ql_input *input, ql_sbt_index *index, ql_sbt_block *block, ql_error *err)
{
    ql_sbt_extent *extent = index->checksums == QL_SBT_FILE_CHECKSUM ? &index->whole : &block->values;
    if (!index->checksums || extent->verified)
        return QL_OK;
    char *buffer = malloc(BUFFER_BYTES);
    if (!buffer)
        return ql_fail(err, QL_ERR_MEMORY, "no memory to verify %s", index->path);
    uint32_t checksum;
    ql_status status = checksum_of(input, index, extent, buffer, &checksum, err);
    free(buffer);
    QL_TRY(status);
    extent->verified = extent->checksum == (double)checksum;
    if (extent->verified)
        return QL_OK;
    if (extent == &index->whole)
        return ql_fail(err, QL_ERR_INPUT, "%s is damaged: it fails its checksum", index->path);
    return ql_fail(err, QL_ERR_INPUT, "%s is damaged: the block at %s fails its checksum", index->path,
                   ql_list_phrase(block->origin, index->rank).text);
}
