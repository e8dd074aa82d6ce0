/* Which tensors to evict. The room for a tensor must be contiguous, so the choice is of a run of adjacent blocks.
 * Its arena owns it and sets its threading. */
#ifndef QL_MEMORY_VICTIMS_H
#define QL_MEMORY_VICTIMS_H

#include "memory/space.h"
#include "schedule/order/options.h"

/* Times are numbers of steps. */
typedef struct ql_occupant {
    uint32_t block;    /* In the pool's space, which names the tensor as its owner. QL_NONE while it is not there. */
    uint32_t next_use; /* The next step that needs its value, or QL_NONE. */
    uint32_t last_use;
    uint32_t position; /* In the queue, or QL_NONE. */
} ql_occupant;

typedef struct ql_victims {
    ql_eviction eviction;
    const ql_space *space;
    ql_occupant *occupants; /* One for each tensor. */
    uint32_t *queue;        /* A binary heap of those in the pool, with the first to go on top. */
    uint32_t count;
} ql_victims;

ql_victims ql_victims_create(ql_arena *arena, const ql_space *space, uint32_t tensor_count, ql_eviction eviction);

/* Call it when an occupant has come, gone or been used. */
void ql_victims_update(ql_victims *victims, uint32_t tensor);

typedef struct ql_room_request {
    int64_t bytes;
    uint32_t now, horizon; /* A tensor that is needed by the step `horizon` stays. */
    bool thorough;         /* If nothing is found round the first tensors to go, look everywhere. */
} ql_room_request;

/* The first block of a run that holds the bytes, or QL_NONE. Every block must be a hole or an occupant's. */
uint32_t ql_victims_choose(const ql_victims *victims, ql_room_request request);

#endif
