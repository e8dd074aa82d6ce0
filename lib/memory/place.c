/* Gives tensors their addresses in the pool, by simulating the steps in order. For each step it makes room for the
 * operands and outputs, evicting if it must; prefetches for later steps; and frees what had its last use.
 *
 * A freed block is not reused at once, but "rests" for a few steps where there is room. Otherwise each step would have
 * to wait for the one before it to release the same addresses, and threads could not run them side by side. */
#include "memory/passes.h"
#include "memory/victims.h"

enum {
    WINDOW_SHARE = 8,     /* Prefetched tensors take at most this fraction of the pool, and so do resting blocks. */
    RESTING_STEPS = 64,   /* How long a freed block rests. Steps that are closer do not wait for each other's memory. */
    MOST_SLACK = 8 << 20, /* What the pool grows by for the sake of resting blocks: fresh memory is slow. */
    RESTING = QL_NONE - 1 /* The owner of a resting block. */
};

typedef struct tensor_state {
    bool has_copy;   /* Its value can be had from the input or from a lower tier. */
    bool is_below;   /* From a lower tier. */
    bool is_absent;  /* Its place in the pool, if it has one, is not filled yet. */
    bool prefetched; /* And not used since. */
    uint32_t last_write;
} tensor_state;

typedef struct resting_block {
    uint32_t block, since;
} resting_block;

typedef struct placer {
    ql_arena *arena, *work;
    const ql_managed_tensor *tensors;
    const ql_demand *demands;
    uint32_t demand_count, now;
    int64_t capacity, easy_limit, window; /* The pool grows to `easy_limit` before a block's rest is cut short. */

    tensor_state *states;
    uint32_t *next_uses; /* For each use of each step from the present one on. */
    ql_space *space;
    ql_victims victims;
    QL_VEC(resting_block) resting;
    size_t first_resting;
    int64_t resting_bytes, prefetched_bytes;
    uint32_t ahead_step, ahead_use; /* The next use that prefetching looks at. */

    QL_VEC(ql_action) actions;
    uint32_t evictions; /* Since the last action. */
} placer;

static bool is_fixed(const placer *p, uint32_t tensor)
{
    return p->tensors[tensor].home == QL_TIER_POOL;
}

static int64_t room_of(const placer *p, uint32_t tensor)
{
    return is_fixed(p, tensor) ? 0 : ql_aligned(p->tensors[tensor].bytes);
}

static ql_address address_of(const placer *p, uint32_t tensor)
{
    if (is_fixed(p, tensor))
        return QL_AT_HOME;
    uint32_t block = p->victims.occupants[tensor].block;
    return block == QL_NONE ? QL_NOWHERE : p->space->blocks.items[block].address;
}

/* ---- Looking ahead ---- */

/* Finds each use's successor and each tensor's last write, walking backwards. */
static void find_next_uses(placer *p)
{
    size_t at = 0;
    for (uint32_t step = 0; step < p->demand_count; step++)
        at += p->demands[step].use_count;
    p->next_uses = QL_NEW(p->work, uint32_t, at);
    for (uint32_t step = p->demand_count; step-- > 0;) {
        for (uint32_t i = p->demands[step].use_count; i-- > 0;) {
            ql_tensor_use use = p->demands[step].uses[i];
            ql_occupant *occupant = &p->victims.occupants[use.tensor];
            p->next_uses[--at] = occupant->next_use;
            occupant->next_use = use.access == QL_ACCESS_CREATE ? QL_NONE : step;
            if (use.access != QL_ACCESS_READ && p->states[use.tensor].last_write == QL_NONE)
                p->states[use.tensor].last_write = step;
        }
    }
}

/* The window follows the most that is ever alive. Where there is room, it holds the largest tensor that is fetched. */
static void choose_window(placer *p, uint32_t tensor_count)
{
    bool *alive = QL_NEW(p->work, bool, tensor_count);
    const uint32_t *next_use = p->next_uses;
    int64_t bytes = 0, peak = 0, largest_fetch = 0;
    for (const ql_demand *demand = p->demands; demand < p->demands + p->demand_count; demand++) {
        int64_t freed = 0;
        for (uint32_t i = 0; i < demand->use_count; i++) {
            uint32_t tensor = demand->uses[i].tensor;
            int64_t room = room_of(p, tensor);
            bytes += alive[tensor] ? 0 : room;
            alive[tensor] = *next_use++ != QL_NONE;
            freed += alive[tensor] ? 0 : room;
            if (p->states[tensor].has_copy)
                largest_fetch = QL_MAX(largest_fetch, room);
        }
        peak = QL_MAX(peak, bytes);
        bytes -= freed;
    }
    p->window = QL_MAX(QL_MIN(peak, p->capacity) / WINDOW_SHARE, QL_MIN(largest_fetch, p->capacity - peak));
    int64_t slack = QL_MIN(p->window, MOST_SLACK);
    p->easy_limit = QL_MIN(peak + slack, p->capacity);
}

/* ---- Transfers ---- */

static void emit(placer *p, ql_action action)
{
    action.evictions = p->evictions;
    p->evictions = 0;
    QL_PUSH(p->arena, &p->actions, action);
}

static void emit_transfer(placer *p, ql_action_kind kind, uint32_t tensor)
{
    ql_tier home = p->tensors[tensor].home;
    ql_action action = {.kind = kind, .tensor = tensor, .address = address_of(p, tensor), .offset = QL_NOWHERE};
    if (home == QL_TIER_HOST || home == QL_TIER_SCRATCH) {
        action.tier = home;
        action.offset = QL_AT_HOME;
    } else if (kind != QL_ACTION_READ) {
        action.tier = QL_TIER_SCRATCH;
    }
    p->states[tensor].has_copy = true;
    p->states[tensor].is_below = action.tier != QL_TIER_NONE;
    emit(p, action);
}

static void fetch(placer *p, uint32_t tensor)
{
    emit_transfer(p, p->states[tensor].is_below ? QL_ACTION_LOAD : QL_ACTION_READ, tensor);
    p->states[tensor].is_absent = false;
}

/* ---- Making room ---- */

static void end_prefetch(placer *p, uint32_t tensor)
{
    if (p->states[tensor].prefetched)
        p->prefetched_bytes -= room_of(p, tensor);
    p->states[tensor].prefetched = false;
}

/* Returns the block that the tensor has left. */
static uint32_t move_out(placer *p, uint32_t tensor)
{
    uint32_t block = p->victims.occupants[tensor].block;
    p->victims.occupants[tensor].block = QL_NONE;
    ql_victims_update(&p->victims, tensor);
    end_prefetch(p, tensor);
    p->states[tensor].is_absent = true;
    return block;
}

/* A tensor with a copy below is dropped, not written. Returns the hole. */
static uint32_t evict(placer *p, uint32_t tensor)
{
    if (!p->states[tensor].is_absent) {
        p->evictions++;
        if (!p->states[tensor].has_copy)
            emit_transfer(p, QL_ACTION_STORE, tensor);
    }
    return ql_space_give_back(p->space, move_out(p, tensor));
}

static void retire(placer *p, uint32_t tensor)
{
    uint32_t block = move_out(p, tensor);
    p->space->blocks.items[block].owner = RESTING;
    p->resting_bytes += p->space->blocks.items[block].bytes;
    QL_PUSH(p->work, &p->resting, (resting_block){block, p->now});
}

static bool any_resting(const placer *p)
{
    return p->first_resting < p->resting.count;
}

static uint32_t wake_oldest(placer *p)
{
    uint32_t block = p->resting.items[p->first_resting++].block;
    p->resting_bytes -= p->space->blocks.items[block].bytes;
    return ql_space_give_back(p->space, block);
}

static uint32_t find_hole(placer *p, int64_t bytes)
{
    uint32_t hole = ql_space_find(p->space, bytes);
    if (hole == QL_NONE)
        hole = ql_space_grow(p->space, bytes, p->easy_limit);
    while (hole == QL_NONE && any_resting(p)) {
        uint32_t woken = wake_oldest(p);
        if (p->space->blocks.items[woken].bytes >= bytes)
            hole = woken;
    }
    return hole == QL_NONE ? ql_space_grow(p->space, bytes, p->capacity) : hole;
}

static uint32_t clear_hole(placer *p, int64_t bytes, uint32_t horizon)
{
    ql_space_extend(p->space, p->capacity);
    uint32_t block = ql_victims_choose(&p->victims, (ql_room_request){bytes, p->now, horizon, horizon == p->now});
    if (block == QL_NONE)
        return QL_NONE;
    if (p->space->blocks.items[block].owner != QL_NONE)
        block = evict(p, p->space->blocks.items[block].owner);
    while (p->space->blocks.items[block].bytes < bytes)
        block = evict(p, p->space->blocks.items[p->space->blocks.items[block].after].owner);
    return block;
}

/* Finds a place for a tensor without evicting one that is needed by the step `horizon`. */
static bool move_in(placer *p, uint32_t tensor, uint32_t horizon)
{
    ql_occupant *occupant = &p->victims.occupants[tensor];
    if (is_fixed(p, tensor) || occupant->block != QL_NONE)
        return true;
    int64_t bytes = room_of(p, tensor);
    uint32_t hole = find_hole(p, bytes);
    if (hole == QL_NONE)
        hole = clear_hole(p, bytes, horizon);
    if (hole == QL_NONE)
        return false;
    ql_space_take(p->space, hole, bytes, tensor);
    occupant->block = hole;
    occupant->last_use = p->now;
    ql_victims_update(&p->victims, tensor);
    return true;
}

/* The largest go first, while the pool is least cut up. */
static bool move_all_in(placer *p, const ql_demand *demand)
{
    int64_t largest = 0;
    for (uint32_t i = 0; i < demand->use_count; i++)
        if (p->victims.occupants[demand->uses[i].tensor].block == QL_NONE)
            largest = QL_MAX(largest, room_of(p, demand->uses[i].tensor));
    for (uint32_t i = 0; i < demand->use_count; i++)
        if (room_of(p, demand->uses[i].tensor) > largest / 2 && !move_in(p, demand->uses[i].tensor, p->now))
            return false;
    for (uint32_t i = 0; i < demand->use_count; i++)
        if (!move_in(p, demand->uses[i].tensor, p->now))
            return false;
    return true;
}

/* ---- The walk ---- */

static void gather(placer *p, const ql_demand *demand)
{
    for (uint32_t i = 0; i < demand->use_count; i++) {
        uint32_t tensor = demand->uses[i].tensor;
        p->victims.occupants[tensor].next_use = p->victims.occupants[tensor].last_use = p->now;
        ql_victims_update(&p->victims, tensor);
        end_prefetch(p, tensor);
    }
    if (!move_all_in(p, demand)) {
        /* The step's own tensors have cut the pool up. In an empty pool they lie side by side. */
        while (p->victims.count > 0)
            evict(p, p->victims.queue[p->victims.count - 1]);
        move_all_in(p, demand);
    }
    for (uint32_t i = 0; i < demand->use_count; i++)
        if (demand->uses[i].access != QL_ACCESS_CREATE && p->states[demand->uses[i].tensor].is_absent)
            fetch(p, demand->uses[i].tensor);
}

/* Fetches for later steps, in the order of need, until the window is full. */
static void prefetch(placer *p)
{
    if (p->ahead_step <= p->now) {
        p->ahead_step = p->now + 1;
        p->ahead_use = 0;
    }
    for (; p->ahead_step < p->demand_count; p->ahead_step++, p->ahead_use = 0) {
        const ql_demand *demand = &p->demands[p->ahead_step];
        for (; p->ahead_use < demand->use_count; p->ahead_use++) {
            uint32_t tensor = demand->uses[p->ahead_use].tensor;
            tensor_state *state = &p->states[tensor];
            if (!state->is_absent || p->victims.occupants[tensor].next_use != p->ahead_step)
                continue;
            if (p->prefetched_bytes + room_of(p, tensor) > p->window || !move_in(p, tensor, p->ahead_step))
                return;
            fetch(p, tensor);
            state->prefetched = true;
            p->prefetched_bytes += room_of(p, tensor);
        }
    }
}

static void run_step(placer *p, const ql_demand *demand)
{
    ql_address *addresses = QL_NEW(p->arena, ql_address, demand->use_count);
    for (uint32_t i = 0; i < demand->use_count; i++) {
        tensor_state *state = &p->states[demand->uses[i].tensor];
        addresses[i] = address_of(p, demand->uses[i].tensor);
        if (demand->uses[i].access != QL_ACCESS_READ)
            state->has_copy = state->is_absent = false;
    }
    emit(p, (ql_action){.kind = QL_ACTION_STEP, .demand = demand, .addresses = addresses});
}

static void release(placer *p, const ql_demand *demand)
{
    for (uint32_t i = 0; i < demand->use_count; i++) {
        uint32_t tensor = demand->uses[i].tensor;
        p->victims.occupants[tensor].next_use = *p->next_uses++;
        if (is_fixed(p, tensor))
            continue;
        if (p->tensors[tensor].delivered && p->states[tensor].last_write == p->now) {
            p->evictions++;
            emit_transfer(p, QL_ACTION_STORE, tensor);
        }
        if (p->victims.occupants[tensor].next_use == QL_NONE)
            retire(p, tensor);
        else
            ql_victims_update(&p->victims, tensor);
    }
    while (any_resting(p) &&
           (p->resting_bytes > p->window || p->now - p->resting.items[p->first_resting].since >= RESTING_STEPS))
        wake_oldest(p);
}

static tensor_state first_state(const ql_managed_tensor *tensor)
{
    bool at_home = tensor->home != QL_TIER_NONE && !tensor->delivered;
    return (tensor_state){
        .has_copy = tensor->is_leaf || at_home,
        .is_below = at_home,
        .is_absent = !at_home || tensor->home != QL_TIER_POOL,
        .last_write = QL_NONE,
    };
}

ql_program ql_place_in_pool(ql_arena *arena, const ql_memory_workload *workload, const ql_memory_options *options)
{
    ql_arena *work = ql_arena_child(arena);
    placer p = {
        .arena = arena,
        .work = work,
        .tensors = workload->tensors,
        .demands = workload->demands,
        .demand_count = workload->demand_count,
        .capacity = options->capacity / QL_ALIGNMENT * QL_ALIGNMENT,
        .states = QL_NEW(work, tensor_state, workload->tensor_count),
        .space = ql_space_create(work),
    };
    p.victims = ql_victims_create(work, p.space, workload->tensor_count, options->eviction);
    for (uint32_t i = 0; i < workload->tensor_count; i++)
        p.states[i] = first_state(&p.tensors[i]);
    find_next_uses(&p);
    choose_window(&p, workload->tensor_count);

    for (; p.now < p.demand_count; p.now++) {
        gather(&p, &p.demands[p.now]);
        prefetch(&p); /* Before the step, so that the two overlap. */
        run_step(&p, &p.demands[p.now]);
        release(&p, &p.demands[p.now]);
    }
    for (uint32_t i = 0; i < workload->tensor_count; i++) /* Leaves that only later programs use. */
        if (p.tensors[i].delivered && p.states[i].is_absent && !p.states[i].is_below)
            fetch(&p, i);

    ql_program program = {
        .tensors = workload->tensors,
        .actions = p.actions.items,
        .tensor_count = workload->tensor_count,
        .action_count = (uint32_t)p.actions.count,
        .bytes[QL_TIER_POOL] = p.space->end,
    };
    ql_arena_destroy(work);
    return program;
}
