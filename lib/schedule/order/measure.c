#include "schedule/order/measure.h"

#include "base/text.h"

#include <inttypes.h>

int64_t ql_order_peak(ql_arena *arena, const ql_dag *dag, ql_nodes order, int64_t *profile)
{
    ql_arena *scratch = ql_arena_child(arena);
    uint32_t *uses = QL_NEW(scratch, uint32_t, dag->node_count);
    int64_t in_use = 0, peak = 0;
    for (size_t step = 0; step < order.count; step++) {
        uint32_t node = order.items[step];
        QL_FOR_NODES (child, ql_dag_children(dag, node)) {
            if (!uses[child]++ && ql_dag_is_leaf(dag, child))
                in_use += dag->size[child];
            if (uses[child] == ql_dag_parents(dag, child).count)
                in_use -= dag->size[child];
        }
        if (!ql_dag_is_root(dag, node))
            in_use += dag->size[node];
        peak = QL_MAX(peak, in_use);
        if (profile)
            profile[step] = in_use;
    }
    ql_arena_destroy(scratch);
    return peak;
}

static int64_t result_room(const ql_dag *dag, uint32_t node)
{
    int64_t inherited = dag->base[node] == QL_NONE ? 0 : dag->size[dag->base[node]];
    return QL_MAX(dag->size[node] - inherited, 0);
}

int64_t ql_min_capacity(const ql_dag *dag)
{
    int64_t largest = 0;
    for (uint32_t node = 0; node < dag->node_count; node++) {
        int64_t room = ql_dag_is_leaf(dag, node) ? 0 : result_room(dag, node);
        QL_FOR_NODES (child, ql_dag_children(dag, node))
            room += dag->size[child];
        largest = QL_MAX(largest, room);
    }
    return largest;
}

ql_status ql_check_capacity(const ql_dag *dag, int64_t capacity, ql_error *err)
{
    int64_t least = ql_min_capacity(dag);
    if (!capacity || capacity >= least)
        return QL_OK;
    return ql_fail(err, QL_ERR_INPUT,
                   "a budget of %s is too small for the operands and the result of the largest contraction; the "
                   "smallest that would do is --memory %" PRId64 " (%s)",
                   ql_bytes_text((double)capacity).text, least, ql_bytes_text((double)least).text);
}

/* A set of small numbers that finds its largest at once. Each bit of a level tells whether a word below is not zero. */
typedef struct key_set {
    uint64_t *levels[6];
    int depth;
} key_set;

static key_set key_set_create(ql_arena *arena, size_t count)
{
    key_set set = {0};
    do {
        count = count / 64 + 1;
        set.levels[set.depth++] = QL_NEW(arena, uint64_t, count);
    } while (count > 1);
    return set;
}

static inline void key_set_flip(const key_set *set, uint32_t key)
{
    for (int level = 0; level < set->depth; level++, key /= 64) {
        uint64_t *word = &set->levels[level][key / 64], bit = (uint64_t)1 << key % 64;
        *word ^= bit;
        if (*word & ~bit)
            return;
    }
}

static uint32_t key_set_largest(const key_set *set)
{
    uint32_t key = 0;
    for (int level = set->depth; level-- > 0;)
        key = 64 * key + (uint32_t)(63 - __builtin_clzll(set->levels[level][key]));
    return key;
}

/* An order is a sequence of accesses: each step's operands, then its result. An idle tensor's key is its next access,
 * or its last counted from the end, so under either policy the largest key goes first. */
typedef struct cache {
    const ql_dag *dag;
    ql_eviction eviction;
    uint32_t access_count;
    uint32_t *accessed, *next_access; /* 0 when there is none. */
    struct tensor {
        uint32_t key, stay;
        bool resident, saved;
    } * tensors;
    key_set idle;
    int64_t room;
    uint32_t step;
    ql_order_traffic traffic;
    ql_arena *arena;
    ql_stays *stays;
} cache;

static void list_accesses(ql_arena *arena, cache *c, ql_nodes order)
{
    const ql_dag *dag = c->dag;
    uint32_t access = c->access_count = dag->first_child[dag->node_count] + (uint32_t)order.count;
    uint32_t *upcoming = QL_NEW(arena, uint32_t, dag->node_count);
    c->accessed = QL_NEW(arena, uint32_t, access);
    c->next_access = QL_NEW(arena, uint32_t, access);
    for (size_t step = order.count; step-- > 0;) {
        uint32_t node = order.items[step];
        ql_nodes children = ql_dag_children(dag, node);
        for (size_t i = children.count + 1; i-- > 0;) {
            uint32_t tensor = i < children.count ? children.items[i] : node;
            c->accessed[--access] = tensor;
            c->next_access[access] = upcoming[tensor];
            upcoming[tensor] = access;
        }
    }
}

static void transfer(cache *c, uint32_t node)
{
    c->traffic.transfers++;
    if (!ql_add(c->traffic.bytes_moved, c->dag->size[node], &c->traffic.bytes_moved))
        c->traffic.bytes_moved = INT64_MAX;
}

static void enter(cache *c, uint32_t node)
{
    c->room -= c->dag->size[node];
    c->tensors[node].stay = (uint32_t)c->stays->count;
    QL_PUSH(c->arena, c->stays, (ql_stay){.node = node, .first = c->step});
}

static void leave(cache *c, uint32_t node, uint32_t last_step)
{
    c->room += c->dag->size[node];
    c->stays->items[c->tensors[node].stay].last = last_step;
}

static void evict_one(cache *c)
{
    uint32_t key = key_set_largest(&c->idle);
    uint32_t node = c->accessed[c->eviction == QL_EVICT_LRU ? c->access_count - 1 - key : key];
    key_set_flip(&c->idle, key);
    leave(c, node, c->step - 1);
    c->traffic.evictions++;
    if (!c->tensors[node].saved)
        transfer(c, node);
    c->tensors[node] = (struct tensor){.saved = true};
}

static void take_operands(cache *c, ql_nodes operands)
{
    QL_FOR_NODES (node, operands) {
        struct tensor *tensor = &c->tensors[node];
        if (tensor->resident) {
            key_set_flip(&c->idle, tensor->key);
        } else {
            transfer(c, node);
            tensor->saved = true;
            enter(c, node);
        }
    }
}

static void put_down(cache *c, uint32_t access)
{
    uint32_t node = c->accessed[access];
    struct tensor *tensor = &c->tensors[node];
    if (!c->next_access[access]) {
        leave(c, node, c->step);
        return;
    }
    tensor->resident = true;
    tensor->key = c->eviction == QL_EVICT_LRU ? c->access_count - 1 - access : c->next_access[access];
    key_set_flip(&c->idle, tensor->key);
}

ql_order_traffic ql_order_stays(ql_arena *arena, const ql_dag *dag, ql_nodes order, int64_t capacity,
                                ql_eviction eviction, ql_stays *stays)
{
    ql_arena *scratch = ql_arena_child(arena);
    cache c = {.dag = dag, .eviction = eviction, .room = capacity, .arena = arena, .stays = stays};
    stays->count = 0;
    QL_RESERVE(arena, stays, dag->node_count);
    c.tensors = QL_NEW(scratch, struct tensor, dag->node_count);
    list_accesses(scratch, &c, order);
    c.idle = key_set_create(scratch, c.access_count);
    uint32_t access = 0;
    QL_FOR_NODES (node, order) {
        ql_nodes operands = ql_dag_children(dag, node);
        int64_t needed = result_room(dag, node);
        take_operands(&c, operands);
        while (c.room < needed && c.idle.levels[c.idle.depth - 1][0])
            evict_one(&c);
        c.traffic.peak_bytes = QL_MAX(c.traffic.peak_bytes, capacity - c.room + needed);
        enter(&c, node);
        for (size_t i = 0; i <= operands.count; i++)
            put_down(&c, access++);
        c.step++;
    }
    ql_arena_destroy(scratch);
    return c.traffic;
}

ql_order_traffic ql_order_simulate(ql_arena *arena, const ql_dag *dag, ql_nodes order, int64_t capacity,
                                   ql_eviction eviction)
{
    ql_arena *scratch = ql_arena_child(arena);
    ql_order_traffic traffic = ql_order_stays(scratch, dag, order, capacity, eviction, &(ql_stays){0});
    ql_arena_destroy(scratch);
    return traffic;
}
