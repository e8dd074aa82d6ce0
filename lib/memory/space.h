/* An allocator of addresses, with no memory behind them. Blocks tile [0, end), and holes are filed by size, so taking
 * and giving back cost constant time. Of equal holes the newest is taken, since it is the likeliest to be in cache.
 *
 * Its arena owns it and sets its threading. Sizes are positive multiples of QL_ALIGNMENT. */
#ifndef QL_MEMORY_SPACE_H
#define QL_MEMORY_SPACE_H

#include "base/number.h"
#include "base/vec.h"

enum { QL_SPACE_BINS = 512 };

typedef struct ql_memory_block {
    int64_t address, bytes;
    uint32_t owner;         /* The caller's number, or QL_NONE for a hole. */
    uint32_t before, after; /* Its neighbours, or QL_NONE. */
    uint32_t newer, older;  /* The holes of its bin. */
} ql_memory_block;

typedef struct ql_space {
    ql_arena *arena;
    QL_VEC(ql_memory_block) blocks;
    ql_ids spare;
    uint32_t last; /* The highest block, or QL_NONE. */
    int64_t end;
    uint32_t bins[QL_SPACE_BINS];
    uint64_t filled_bins[QL_SPACE_BINS / 64];
} ql_space;

ql_space *ql_space_create(ql_arena *arena) QL_NEVER_NULL;

/* A hole of at least `bytes` and not much more, or QL_NONE. It may overlook one that only just fits. */
uint32_t ql_space_find(const ql_space *space, int64_t bytes);

/* Moves the end up, though not beyond `limit`, until the last block is a hole of `bytes`. Returns it, or QL_NONE. */
uint32_t ql_space_grow(ql_space *space, int64_t bytes, int64_t limit);

/* Moves the end up to `end`, if it is below. */
void ql_space_extend(ql_space *space, int64_t end);

/* Gives the start of a hole to `owner`. The block keeps the hole's number. */
void ql_space_take(ql_space *space, uint32_t hole, int64_t bytes, uint32_t owner);

/* Returns the hole that the block is now part of. The numbers of the holes beside it lose their meaning. */
uint32_t ql_space_give_back(ql_space *space, uint32_t block);

#endif
