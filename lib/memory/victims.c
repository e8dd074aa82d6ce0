#include "memory/victims.h"

#include <math.h>

enum { CANDIDATES = 7 }; /* The top three levels of the queue. */

ql_victims ql_victims_create(ql_arena *arena, const ql_space *space, uint32_t tensor_count, ql_eviction eviction)
{
    ql_victims victims = {
        .eviction = eviction,
        .space = space,
        .occupants = QL_NEW(arena, ql_occupant, tensor_count),
        .queue = QL_NEW(arena, uint32_t, tensor_count),
    };
    for (uint32_t i = 0; i < tensor_count; i++)
        victims.occupants[i] = (ql_occupant){.block = QL_NONE, .next_use = QL_NONE, .position = QL_NONE};
    return victims;
}

static bool goes_before(const ql_victims *victims, uint32_t tensor, uint32_t other)
{
    const ql_occupant *a = &victims->occupants[tensor], *b = &victims->occupants[other];
    return victims->eviction == QL_EVICT_LRU ? a->last_use < b->last_use : a->next_use > b->next_use;
}

static void put(ql_victims *victims, size_t position, uint32_t tensor)
{
    victims->queue[position] = tensor;
    victims->occupants[tensor].position = (uint32_t)position;
}

static void sift(ql_victims *victims, size_t position, uint32_t tensor)
{
    const uint32_t *queue = victims->queue;
    for (; position > 0 && goes_before(victims, tensor, queue[(position - 1) / 2]); position = (position - 1) / 2)
        put(victims, position, queue[(position - 1) / 2]);
    for (size_t child; (child = 2 * position + 1) < victims->count; position = child) {
        if (child + 1 < victims->count && goes_before(victims, queue[child + 1], queue[child]))
            child++;
        if (!goes_before(victims, queue[child], tensor))
            break;
        put(victims, position, queue[child]);
    }
    put(victims, position, tensor);
}

void ql_victims_update(ql_victims *victims, uint32_t tensor)
{
    ql_occupant *occupant = &victims->occupants[tensor];
    uint32_t position = occupant->position;
    if (occupant->block != QL_NONE) {
        sift(victims, position == QL_NONE ? victims->count++ : position, tensor);
    } else if (position != QL_NONE) {
        occupant->position = QL_NONE;
        if (position < --victims->count)
            sift(victims, position, victims->queue[victims->count]);
    }
}

/* The cost of evicting one byte of this block: 1 / (1 + d), where d is the number of steps until its next use
 * (Belady's rule), or under LRU since its last. A hole is free, and a tensor that is needed now cannot go. */
static double price(const ql_victims *victims, const ql_room_request *request, uint32_t block)
{
    if (block == QL_NONE)
        return INFINITY;
    uint32_t owner = victims->space->blocks.items[block].owner;
    if (owner == QL_NONE)
        return 0;
    const ql_occupant *occupant = &victims->occupants[owner];
    if (occupant->next_use <= request->horizon)
        return INFINITY;
    uint32_t distance =
        victims->eviction == QL_EVICT_LRU ? request->now - occupant->last_use : occupant->next_use - request->now;
    return 1 / (1.0 + distance);
}

/* Only the requested bytes are charged: the rest of a large victim will serve other tensors. */
static double block_cost(const ql_victims *victims, const ql_room_request *request, uint32_t block)
{
    return price(victims, request, block) * (double)QL_MIN(victims->space->blocks.items[block].bytes, request->bytes);
}

typedef struct run {
    uint32_t first;
    double cost;
} run;

/* Widens a run from one block, always to its cheaper side. */
static run run_around(const ql_victims *victims, const ql_room_request *request, uint32_t block)
{
    const ql_memory_block *blocks = victims->space->blocks.items;
    run found = {block, block_cost(victims, request, block)};
    uint32_t last = block;
    for (int64_t bytes = blocks[block].bytes; bytes < request->bytes && isfinite(found.cost);) {
        double below = price(victims, request, blocks[found.first].before);
        double above = price(victims, request, blocks[last].after);
        if (isinf(below) && isinf(above))
            return (run){QL_NONE, INFINITY};
        if (below <= above)
            block = found.first = blocks[found.first].before;
        else
            block = last = blocks[last].after;
        bytes += blocks[block].bytes;
        found.cost += block_cost(victims, request, block);
    }
    return found;
}

/* The cheapest run of adjacent blocks that holds the request, by a sliding window over the whole pool. */
static run cheapest_run(const ql_victims *victims, const ql_room_request *request)
{
    const ql_memory_block *blocks = victims->space->blocks.items;
    run best = {QL_NONE, INFINITY};
    uint32_t last = victims->space->last;
    int64_t bytes = 0;
    double cost = 0;
    for (uint32_t first = last; first != QL_NONE; first = blocks[first].before) {
        cost += block_cost(victims, request, first);
        bytes += blocks[first].bytes;
        if (isinf(cost)) {
            last = blocks[first].before;
            bytes = 0;
            cost = 0;
            continue;
        }
        for (; bytes - blocks[last].bytes >= request->bytes; last = blocks[last].before) {
            bytes -= blocks[last].bytes;
            cost -= block_cost(victims, request, last);
        }
        if (bytes >= request->bytes && cost < best.cost)
            best = (run){first, cost};
    }
    return best;
}

uint32_t ql_victims_choose(const ql_victims *victims, ql_room_request request)
{
    run best = {QL_NONE, INFINITY};
    for (uint32_t i = 0; i < victims->count && i < CANDIDATES; i++) {
        run candidate = run_around(victims, &request, victims->occupants[victims->queue[i]].block);
        if (candidate.cost < best.cost)
            best = candidate;
    }
    if (best.first == QL_NONE && request.thorough)
        best = cheapest_run(victims, &request);
    return best.first;
}
