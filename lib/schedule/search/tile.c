/* What a pass accepts or puts off is a goal: a contraction with those of its descendants that are made on demand. */
#include "schedule/search/tile.h"

#include "schedule/order/lists.h"

enum { MAX_ON_DEMAND = 32 }; /* Operands, with repeats, in a subtree that is made on demand. Bounds a goal's work. */

typedef struct tensor {
    double born;        /* The bytes first touched before it in this pass. */
    uint32_t last_goal; /* The last to touch it in this pass. */
    uint32_t pass;      /* For which the rest holds. */
    bool long_lived, held;
} tensor;

typedef struct tiler {
    ql_arena *arena;
    const ql_dag *dag;
    bool *is_goal, *done;
    uint32_t *tensor_of; /* The nodes of an in-place sum are one tensor. */
    tensor *tensors;
    uint32_t pass;
    ql_lists touches; /* The tensors of each goal at the start of the pass. */
    ql_ids made, needed;
    uint32_t *order;
    size_t count;
    int64_t steps;
} tiler;

static void choose_goals(tiler *t, bool on_demand)
{
    const ql_dag *dag = t->dag;
    uint32_t *unfolded = QL_NEW(t->arena, uint32_t, dag->node_count);
    for (uint32_t node = 0; node < dag->node_count; node++) {
        uint64_t operands = 0;
        QL_FOR_NODES (child, ql_dag_children(dag, node))
            operands += 1 + unfolded[child];
        bool in_place = dag->base[node] != QL_NONE;
        t->done[node] = ql_dag_is_leaf(dag, node);
        t->tensor_of[node] = in_place ? t->tensor_of[dag->base[node]] : node;
        t->is_goal[node] = !on_demand || in_place || operands > MAX_ON_DEMAND || ql_dag_is_root(dag, node);
        unfolded[node] = t->is_goal[node] ? 0 : (uint32_t)operands;
    }
}

/* Lists in `made` the nodes that `node` would run, and in `touched` their operands, with repeats. Returns false if it
 * waits for another goal. */
static bool unfold(tiler *t, uint32_t node, ql_ids *touched)
{
    bool ready = true;
    QL_FOR_NODES (child, ql_dag_children(t->dag, node)) {
        QL_PUSH(t->arena, touched, t->tensor_of[child]);
        if (!t->done[child])
            ready &= !t->is_goal[child] && unfold(t, child, touched);
    }
    QL_PUSH(t->arena, &t->made, node);
    return ready;
}

static bool unfold_goal(tiler *t, uint32_t goal, ql_ids *touched)
{
    t->made.count = 0;
    if (!ql_dag_is_root(t->dag, goal))
        QL_PUSH(t->arena, touched, t->tensor_of[goal]);
    return unfold(t, goal, touched);
}

static void measure_lives(tiler *t, ql_nodes goals, double long_life)
{
    double touched_bytes = 0;
    t->touches.count = 0;
    t->touches.first.count = t->touches.items.count = 0;
    for (uint32_t i = 0; i < goals.count; i++) {
        unfold_goal(t, goals.items[i], &t->touches.items);
        ql_lists_close(t->arena, &t->touches);
        QL_FOR_NODES (id, ql_list(&t->touches, i)) {
            tensor *x = &t->tensors[id];
            if (x->pass != t->pass) {
                touched_bytes += (double)t->dag->size[id];
                *x = (tensor){.born = touched_bytes, .pass = t->pass};
            }
            x->last_goal = i;
            x->long_lived = touched_bytes - x->born > long_life;
        }
    }
    t->steps += 4 * (int64_t)(t->touches.items.count + goals.count);
}

/* Holds the long-lived tensors of `needed` if they fit, or if `forced`. */
static bool admit(tiler *t, int64_t *room, bool forced)
{
    int64_t wanted = 0;
    size_t newly_held = 0;
    QL_FOR_NODES (id, t->needed) {
        tensor *x = &t->tensors[id];
        if (x->long_lived && !x->held) {
            x->held = true;
            wanted += t->dag->size[id];
            t->needed.items[newly_held++] = id;
        }
    }
    if (forced || !wanted || wanted <= *room) {
        *room -= wanted;
        return true;
    }
    while (newly_held)
        t->tensors[t->needed.items[--newly_held]].held = false;
    return false;
}

static void run_made(tiler *t)
{
    QL_FOR_NODES (node, t->made) {
        if (!t->done[node])
            t->order[t->count++] = node;
        t->done[node] = true;
    }
}

/* Leaves in `goals` those that it puts off. */
static void run_pass(tiler *t, ql_ids *goals, int64_t room)
{
    size_t put_off = 0, count_before = t->count;
    for (uint32_t i = 0; i < goals->count; i++) {
        t->needed.count = 0;
        if (unfold_goal(t, goals->items[i], &t->needed) && admit(t, &room, t->count == count_before))
            run_made(t);
        else
            goals->items[put_off++] = goals->items[i];
        QL_FOR_NODES (id, ql_list(&t->touches, i)) {
            tensor *x = &t->tensors[id];
            if (x->held && x->last_goal == i) {
                x->held = false;
                room += t->dag->size[id];
            }
        }
    }
    goals->count = put_off;
}

static bool only_roots(const ql_dag *dag, ql_nodes goals)
{
    QL_FOR_NODES (goal, goals)
        if (!ql_dag_is_root(dag, goal))
            return false;
    return true;
}

ql_tiling ql_plain_tiling(int64_t capacity, double span)
{
    ql_tiling tiling = {.capacity = capacity, .on_demand = true};
    for (int i = 0; i < QL_DISTINCT_PASSES; i++)
        tiling.passes[i] = (ql_tile_pass){.fill = 0.93, .span = span, .backward = i > 0};
    return tiling;
}

ql_nodes ql_tile_order(ql_arena *arena, const ql_dag *dag, ql_nodes order, const ql_tiling *tiling, int64_t max_steps,
                       int64_t *steps)
{
    ql_arena *scratch = ql_arena_child(arena);
    tiler t = {.arena = scratch,
               .dag = dag,
               .is_goal = QL_NEW(scratch, bool, dag->node_count),
               .done = QL_NEW(scratch, bool, dag->node_count),
               .tensor_of = QL_NEW(scratch, uint32_t, dag->node_count),
               .tensors = QL_NEW(scratch, tensor, dag->node_count),
               .order = QL_NEW(arena, uint32_t, dag->contraction_count),
               .steps = *steps};
    choose_goals(&t, tiling->on_demand);
    ql_ids goals = {0};
    QL_FOR_NODES (node, order)
        if (t.is_goal[node])
            QL_PUSH(scratch, &goals, node);
    while (goals.count) {
        const ql_tile_pass *pass = &tiling->passes[QL_MIN(t.pass, QL_DISTINCT_PASSES - 1)];
        if (pass->backward && only_roots(dag, ql_nodes_of(&goals)))
            ql_reverse(goals.items, goals.count);
        t.pass++;
        measure_lives(&t, ql_nodes_of(&goals), t.steps > max_steps ? 0x1p63 : pass->span * (double)tiling->capacity);
        run_pass(&t, &goals, (int64_t)(pass->fill * (double)tiling->capacity));
    }
    *steps = t.steps;
    ql_arena_destroy(scratch);
    return (ql_nodes){t.order, t.count};
}
