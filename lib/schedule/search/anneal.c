/* Each contraction has a time slot, no earlier than its children's, and a tensor lives from the slot that makes or
 * first uses it to the slot of its last use. A move shortens one tensor's life from one end, and takes along whatever
 * must then move too. Other lives grow by that, and the move stands or falls by its net effect. */
#include "schedule/search/anneal.h"

#include "schedule/order/effort.h"
#include "schedule/order/lists.h"

#include <math.h>

enum { ROUNDS = 64 };      /* Of one temperature each. */
enum { MOST_COPIES = 16 }; /* Of a tensor in the draws. */

/* What work counts as. */
enum { MOVE_STEPS = 20, EDGE_STEPS = 2, SCANS_PER_STEP = 4, SLOTS_PER_STEP = 2 };

typedef int16_t slot;

typedef struct life {
    slot first, last;
} life;

typedef struct moved_node {
    uint32_t node;
    slot from;
} moved_node;

typedef struct changed_life {
    uint32_t node;
    life to;
    bool doubtful; /* A use at one end has left, so the others must be looked at. */
} changed_life;

typedef struct annealer {
    ql_arena *arena;
    const ql_dag *dag;
    ql_annealing settings;
    ql_ids draws; /* The nodes that have parents, each as often as it is to be drawn. */
    slot *slot_of;
    life *lives;
    bool *taken_over; /* It ends as its parent starts, so the two never count together. */
    int64_t *memory;  /* In each slot. */
    double unit;      /* One over the largest of those, as of the last round. */
    uint64_t random;
    int64_t steps;

    /* The move under trial. */
    QL_VEC(moved_node) moved;
    QL_VEC(changed_life) changed;
    uint32_t *change_of; /* A place in `changed`, which is stale unless that entry names the node. */
    int64_t *rise;       /* By how much more the memory changes in each slot than in the one before. */
    int low, high;       /* `rise` is zero outside. */
} annealer;

static life span_of_uses(annealer *a, uint32_t node)
{
    ql_nodes parents = ql_dag_parents(a->dag, node);
    int first = INT16_MAX, last = 0;
    QL_FOR_NODES (parent, parents) {
        first = QL_MIN(first, a->slot_of[parent]);
        last = QL_MAX(last, a->slot_of[parent]);
    }
    a->steps += (int64_t)parents.count / SCANS_PER_STEP + 1;
    return (life){(slot)first, (slot)last};
}

static life life_of(annealer *a, uint32_t node)
{
    life span = span_of_uses(a, node);
    if (!ql_dag_is_leaf(a->dag, node))
        span.first = a->slot_of[node];
    return span;
}

static void move(annealer *a, uint32_t node, int to)
{
    QL_PUSH(a->arena, &a->moved, (moved_node){node, a->slot_of[node]});
    a->slot_of[node] = (slot)to;
}

static void push_parents(annealer *a, uint32_t node, int to)
{
    ql_nodes parents = ql_dag_parents(a->dag, node);
    QL_FOR_NODES (parent, parents)
        if (a->slot_of[parent] < to)
            move(a, parent, to);
    a->steps += (int64_t)parents.count / SCANS_PER_STEP;
}

/* Moves an operand of a delayed contraction up to its first use, unless its own operands would then wait for more than
 * `patience` times the bytes and slots that it saves. */
static void follow(annealer *a, uint32_t node, int patience)
{
    const ql_dag *dag = a->dag;
    int from = a->slot_of[node], to = span_of_uses(a, node).first, free_until = to;
    double waiting = 0;
    QL_FOR_NODES (child, ql_dag_children(dag, node)) {
        int last = a->lives[child].last;
        free_until = QL_MIN(free_until, last);
        waiting += (double)dag->size[child] * QL_MAX(to - last, 0);
    }
    if (waiting > (double)dag->size[node] * (to - from) * patience)
        to = free_until;
    if (to > from)
        move(a, node, to);
}

static void open_later(annealer *a, uint32_t node, int to, int patience)
{
    const ql_dag *dag = a->dag;
    if (ql_dag_is_leaf(dag, node))
        push_parents(a, node, to);
    else
        move(a, node, to);
    for (size_t i = 0; i < a->moved.count; i++)
        push_parents(a, a->moved.items[i].node, to);
    for (size_t i = 0; i < a->moved.count; i++) {
        moved_node parent = a->moved.items[i];
        int distance = a->slot_of[parent.node] - parent.from;
        QL_FOR_NODES (child, ql_dag_children(dag, parent.node)) {
            bool near = a->slot_of[child] == a->lives[child].first && parent.from - a->slot_of[child] < distance;
            if (near && !ql_dag_is_leaf(dag, child) && !a->taken_over[child])
                follow(a, child, patience);
        }
    }
}

static void close_earlier(annealer *a, uint32_t node, int to)
{
    ql_nodes parents = ql_dag_parents(a->dag, node);
    QL_FOR_NODES (parent, parents)
        if (a->slot_of[parent] > to)
            move(a, parent, to);
    a->steps += (int64_t)parents.count / SCANS_PER_STEP;
    for (size_t i = 0; i < a->moved.count; i++) {
        ql_nodes children = ql_dag_children(a->dag, a->moved.items[i].node);
        QL_FOR_NODES (child, children)
            if (a->slot_of[child] > to) /* Leaves are in slot -1. */
                move(a, child, to);
    }
}

static changed_life *change_for(annealer *a, uint32_t node)
{
    uint32_t at = a->change_of[node];
    if (at >= a->changed.count || a->changed.items[at].node != node) {
        at = a->change_of[node] = (uint32_t)a->changed.count;
        QL_PUSH(a->arena, &a->changed, (changed_life){node, a->lives[node], false});
    }
    return &a->changed.items[at];
}

static void note_changed_lives(annealer *a, moved_node moved)
{
    const ql_dag *dag = a->dag;
    slot to = a->slot_of[moved.node];
    if (!ql_dag_is_root(dag, moved.node))
        change_for(a, moved.node)->to.first = to;
    ql_nodes children = ql_dag_children(dag, moved.node);
    QL_FOR_NODES (child, children) {
        life old = a->lives[child];
        bool leaf = a->slot_of[child] < 0;
        bool doubtful = to > moved.from ? leaf && moved.from == old.first : moved.from == old.last;
        if (!doubtful && to >= old.first && to <= old.last)
            continue;
        changed_life *change = change_for(a, child);
        change->doubtful |= doubtful;
        change->to.last = QL_MAX(change->to.last, to);
        change->to.first = QL_MIN(change->to.first, to);
    }
    a->steps += EDGE_STEPS * (int64_t)(children.count + 1);
}

/* Adds `bytes` to every slot from `begin` up to but without `end`, or takes them from `end` up to `begin`. */
static void add_memory(annealer *a, int begin, int end, int64_t bytes)
{
    if (begin == end)
        return;
    a->rise[begin] += bytes;
    a->rise[end] -= bytes;
    a->low = QL_MIN(a->low, QL_MIN(begin, end));
    a->high = QL_MAX(a->high, QL_MAX(begin, end));
}

static void note_changed_memory(annealer *a)
{
    QL_EACH (const moved_node, moved, &a->moved)
        note_changed_lives(a, *moved);
    QL_EACH (changed_life, change, &a->changed) {
        uint32_t node = change->node;
        if (change->doubtful)
            change->to = life_of(a, node);
        int past = !a->taken_over[node];
        add_memory(a, change->to.first, a->lives[node].first, a->dag->size[node]);
        add_memory(a, a->lives[node].last + past, change->to.last + past, a->dag->size[node]);
    }
    a->steps += EDGE_STEPS * (int64_t)a->changed.count;
}

/* In bytes times slots at the peak. */
static double change_of_energy(annealer *a)
{
    double sum = 0;
    int64_t added = 0;
    for (int s = a->low; s < a->high; s++) {
        added += a->rise[s];
        double before = (double)a->memory[s] * a->unit, after = (double)(a->memory[s] + added) * a->unit;
        for (int i = 0; i < a->settings.squarings; i++) {
            before *= before;
            after *= after;
        }
        sum += after - before;
    }
    a->steps += QL_MAX(a->high - a->low, 0) / SLOTS_PER_STEP;
    return sum / (a->unit * (1 << a->settings.squarings));
}

static void settle(annealer *a, bool accepted)
{
    int64_t added = 0;
    for (int s = a->low; s <= a->high; s++) {
        added += a->rise[s];
        a->rise[s] = 0;
        a->memory[s] += accepted ? added : 0;
    }
    if (accepted) {
        QL_EACH (const changed_life, change, &a->changed)
            a->lives[change->node] = change->to;
    } else {
        for (size_t i = a->moved.count; i-- > 0;)
            a->slot_of[a->moved.items[i].node] = a->moved.items[i].from;
    }
    a->moved.count = a->changed.count = 0;
    a->low = a->settings.slot_count;
    a->high = -1;
}

/* From 1 to `room`, with every scale as likely as any other. */
static int random_distance(annealer *a, int room)
{
    uint64_t bits = ql_random(&a->random);
    int scale = 1 << ((bits >> 32) * (uint64_t)(32 - __builtin_clz((unsigned)room)) >> 32);
    int distance = scale + (int)(bits & (uint64_t)(scale - 1));
    return QL_MIN(distance, room);
}

static void try_move(annealer *a, double temperature)
{
    static const int PATIENCE[] = {0, 1, 2, 8};
    uint64_t bits = ql_random(&a->random);
    uint32_t node = a->draws.items[ql_random_below(&a->random, a->draws.count)];
    life now = a->lives[node];
    bool later = bits & 1;
    int room = later ? a->settings.slot_count - 1 - now.first : now.last;
    a->steps += MOVE_STEPS;
    if (!room)
        return;
    if (later)
        open_later(a, node, now.first + random_distance(a, room), PATIENCE[bits / 2 % QL_COUNT(PATIENCE)]);
    else
        close_earlier(a, node, now.last - random_distance(a, room));
    note_changed_memory(a);
    /* A temperature in the tensor's own size treats small and large alike. */
    double energy = change_of_energy(a), heat = temperature * (double)a->dag->size[node];
    settle(a, energy <= 0 || (energy < 16 * heat && ql_unit_interval(ql_random(&a->random)) < exp(-energy / heat)));
}

/* Gives each slot an equal share of the bytes that come and go. */
static void assign_slots(annealer *a, ql_nodes order)
{
    const ql_dag *dag = a->dag;
    uint32_t *uses = QL_NEW(a->arena, uint32_t, dag->node_count);
    double total = 1, passed = 0;
    for (uint32_t node = 0; node < dag->node_count; node++) {
        a->slot_of[node] = -1;
        total += ql_dag_parents(dag, node).count ? 2 * (double)dag->size[node] : 0;
    }
    QL_FOR_NODES (node, order) {
        QL_FOR_NODES (child, ql_dag_children(dag, node)) {
            int ends = !uses[child]++ && ql_dag_is_leaf(dag, child);
            ends += uses[child] == ql_dag_parents(dag, child).count;
            passed += ends * (double)dag->size[child];
            a->taken_over[child] = dag->base[node] == child;
        }
        passed += ql_dag_is_root(dag, node) ? 0 : (double)dag->size[node];
        a->slot_of[node] = (slot)fmin(passed / total * a->settings.slot_count, a->settings.slot_count - 1);
    }
    for (uint32_t node = 0; node < dag->node_count; node++) {
        if (!ql_dag_parents(dag, node).count)
            continue;
        life span = a->lives[node] = life_of(a, node);
        add_memory(a, span.first, span.last + !a->taken_over[node], dag->size[node]);
    }
    settle(a, true);
}

/* A tensor far above the mean size is worth more moves, up to a point: they are more expensive too. */
static void list_draws(annealer *a)
{
    const ql_dag *dag = a->dag;
    double total = 1, count = 0;
    for (uint32_t node = 0; node < dag->node_count; node++) {
        bool has_parents = ql_dag_parents(dag, node).count > 0;
        total += has_parents ? (double)dag->size[node] : 0;
        count += has_parents;
    }
    for (uint32_t node = 0; node < dag->node_count; node++) {
        int copies = (int)fmin(1 + (double)dag->size[node] * count / (2 * total), MOST_COPIES);
        for (int i = 0; i < copies && ql_dag_parents(dag, node).count; i++)
            QL_PUSH(a->arena, &a->draws, node);
    }
}

static ql_nodes order_by_slots(const annealer *a, ql_nodes order)
{
    uint32_t *keys = QL_NEW(a->arena, uint32_t, a->dag->node_count);
    QL_FOR_NODES (node, order)
        keys[node] = (uint32_t)a->slot_of[node];
    ql_lists slots = ql_lists_by_key(a->arena, order, keys, (uint32_t)a->settings.slot_count);
    return ql_nodes_of(&slots.items);
}

ql_nodes ql_anneal_order(ql_arena *arena, const ql_dag *dag, ql_nodes order, const ql_annealing *annealing)
{
    annealer a = {.arena = arena,
                  .dag = dag,
                  .settings = *annealing,
                  .slot_of = QL_NEW(arena, slot, dag->node_count),
                  .lives = QL_NEW(arena, life, dag->node_count),
                  .taken_over = QL_NEW(arena, bool, dag->node_count),
                  .memory = QL_NEW(arena, int64_t, annealing->slot_count + 1),
                  .random = annealing->seed,
                  .change_of = QL_NEW(arena, uint32_t, dag->node_count),
                  .rise = QL_NEW(arena, int64_t, annealing->slot_count + 1)};
    assign_slots(&a, order);
    list_draws(&a);
    for (int round = 1; round <= ROUNDS && a.draws.count; round++) {
        int64_t highest = 1;
        for (int s = 0; s < annealing->slot_count; s++)
            highest = QL_MAX(highest, a.memory[s]);
        a.unit = 1 / (double)highest;
        double temperature = annealing->hot * pow(annealing->cold / annealing->hot, (double)round / ROUNDS);
        while (a.steps < annealing->steps / ROUNDS * round)
            try_move(&a, temperature);
    }
    return order_by_slots(&a, order);
}
