#include "memory/space.h"

#include "ir/step.h"

#include <string.h>

enum { HOLES_TRIED = 8 };

/* Eight bins for each power of two, as in TLSF (Masmano, Ripoll, Crespo and Real). */
static unsigned bin_of(int64_t bytes)
{
    uint64_t units = (uint64_t)bytes / QL_ALIGNMENT;
    if (units < 8)
        return (unsigned)units;
    unsigned shift = 60 - (unsigned)__builtin_clzll(units);
    return 8 * shift + (unsigned)(units >> shift);
}

static void file_hole(ql_space *space, uint32_t hole)
{
    ql_memory_block *blocks = space->blocks.items;
    unsigned bin = bin_of(blocks[hole].bytes);
    blocks[hole].owner = blocks[hole].newer = QL_NONE;
    blocks[hole].older = space->bins[bin];
    if (space->bins[bin] != QL_NONE)
        blocks[space->bins[bin]].newer = hole;
    space->bins[bin] = hole;
    space->filled_bins[bin / 64] |= UINT64_C(1) << bin % 64;
}

static void unfile_hole(ql_space *space, uint32_t hole)
{
    ql_memory_block *blocks = space->blocks.items;
    uint32_t newer = blocks[hole].newer, older = blocks[hole].older;
    unsigned bin = bin_of(blocks[hole].bytes);
    if (older != QL_NONE)
        blocks[older].newer = newer;
    if (newer != QL_NONE)
        blocks[newer].older = older;
    else
        space->bins[bin] = older;
    if (space->bins[bin] == QL_NONE)
        space->filled_bins[bin / 64] &= ~(UINT64_C(1) << bin % 64);
}

/* Links a new block in after `before`, which is QL_NONE only in an empty space. */
static uint32_t insert_block(ql_space *space, uint32_t before, int64_t address, int64_t bytes)
{
    if (!space->spare.count) {
        QL_PUSH(space->arena, &space->spare, (uint32_t)space->blocks.count);
        QL_PUSH(space->arena, &space->blocks, (ql_memory_block){0});
    }
    uint32_t block = space->spare.items[--space->spare.count];
    ql_memory_block *blocks = space->blocks.items;
    uint32_t after = before == QL_NONE ? QL_NONE : blocks[before].after;
    blocks[block] = (ql_memory_block){.address = address, .bytes = bytes, .before = before, .after = after};
    if (before != QL_NONE)
        blocks[before].after = block;
    *(after == QL_NONE ? &space->last : &blocks[after].before) = block;
    return block;
}

static void absorb_next(ql_space *space, uint32_t block)
{
    ql_memory_block *blocks = space->blocks.items;
    uint32_t next = blocks[block].after, after = blocks[next].after;
    blocks[block].bytes += blocks[next].bytes;
    blocks[block].after = after;
    *(after == QL_NONE ? &space->last : &blocks[after].before) = block;
    QL_PUSH(space->arena, &space->spare, next);
}

static bool is_hole(const ql_space *space, uint32_t block)
{
    return block != QL_NONE && space->blocks.items[block].owner == QL_NONE;
}

ql_space *ql_space_create(ql_arena *arena)
{
    ql_space *space = QL_NEW(arena, ql_space, 1);
    space->arena = arena;
    space->last = QL_NONE;
    memset(space->bins, 0xff, sizeof space->bins);
    return space;
}

uint32_t ql_space_find(const ql_space *space, int64_t bytes)
{
    unsigned bin = bin_of(bytes);
    uint32_t hole = space->bins[bin];
    for (int tried = 0; hole != QL_NONE && tried < HOLES_TRIED; tried++) {
        if (space->blocks.items[hole].bytes >= bytes)
            return hole;
        hole = space->blocks.items[hole].older;
    }
    bin++;
    for (unsigned word = bin / 64; word < QL_COUNT(space->filled_bins); word++) {
        uint64_t filled = space->filled_bins[word] & (word == bin / 64 ? UINT64_MAX << bin % 64 : UINT64_MAX);
        if (filled)
            return space->bins[64 * word + (unsigned)__builtin_ctzll(filled)];
    }
    return QL_NONE;
}

void ql_space_extend(ql_space *space, int64_t end)
{
    if (end <= space->end)
        return;
    ql_space_give_back(space, insert_block(space, space->last, space->end, end - space->end));
    space->end = end;
}

uint32_t ql_space_grow(ql_space *space, int64_t bytes, int64_t limit)
{
    int64_t start = is_hole(space, space->last) ? space->blocks.items[space->last].address : space->end;
    if (bytes > QL_MAX(limit, space->end) - start)
        return QL_NONE;
    ql_space_extend(space, start + bytes);
    return space->last;
}

void ql_space_take(ql_space *space, uint32_t hole, int64_t bytes, uint32_t owner)
{
    unfile_hole(space, hole);
    ql_memory_block *block = &space->blocks.items[hole];
    int64_t rest = block->bytes - bytes;
    block->bytes = bytes;
    block->owner = owner;
    if (rest > 0)
        file_hole(space, insert_block(space, hole, block->address + bytes, rest));
}

uint32_t ql_space_give_back(ql_space *space, uint32_t block)
{
    uint32_t before = space->blocks.items[block].before, after = space->blocks.items[block].after;
    if (is_hole(space, after)) {
        unfile_hole(space, after);
        absorb_next(space, block);
    }
    if (is_hole(space, before)) {
        unfile_hole(space, before);
        absorb_next(space, before);
        block = before;
    }
    file_hole(space, block);
    return block;
}
