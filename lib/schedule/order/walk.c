#include "schedule/order/walk.h"

#include "base/heap.h"
#include "schedule/order/sums.h"

/* What the eager rules know of a node. */
typedef struct progress {
    uint32_t missing;     /* Children that are not in memory. */
    uint32_t unready;     /* Parents that have such children. */
    int64_t ready_growth; /* What its other parents, those not yet run, would add to the memory. */
    bool parents_are_due;
} progress;

typedef struct frame {
    uint32_t node, next_edge;
} frame;

typedef struct walk {
    ql_arena *scratch;
    const ql_dag *dag;
    bool *present; /* Has been loaded or computed. */
    uint32_t *order;
    size_t count;
    QL_VEC(frame) path;
    progress *nodes; /* NULL unless eager. */
    ql_ids due;      /* A stack, so that what one step makes is used up before the next adds more. */
} walk;

static int64_t growth(const ql_dag *dag, uint32_t node)
{
    return ql_dag_is_root(dag, node) || dag->base[node] != QL_NONE ? 0 : dag->size[node];
}

static void consider_freeing(walk *w, uint32_t node)
{
    progress *p = &w->nodes[node];
    if (p->unready || p->parents_are_due || p->ready_growth > w->dag->size[node])
        return;
    p->parents_are_due = true;
    ql_nodes parents = ql_dag_parents(w->dag, node);
    for (size_t i = parents.count; i-- > 0;)
        if (!w->present[parents.items[i]])
            QL_PUSH(w->scratch, &w->due, parents.items[i]);
}

static void become_ready(walk *w, uint32_t node)
{
    int64_t added = growth(w->dag, node);
    QL_FOR_NODES (child, ql_dag_children(w->dag, node)) {
        w->nodes[child].unready--;
        w->nodes[child].ready_growth += added;
        consider_freeing(w, child);
    }
    if (!added)
        QL_PUSH(w->scratch, &w->due, node);
}

static void arrive(walk *w, uint32_t node)
{
    w->present[node] = true;
    ql_nodes parents = ql_dag_parents(w->dag, node);
    for (size_t i = parents.count; i-- > 0;)
        if (--w->nodes[parents.items[i]].missing == 0)
            become_ready(w, parents.items[i]);
}

static void run_one(walk *w, uint32_t node)
{
    ql_nodes children = ql_dag_children(w->dag, node);
    w->order[w->count++] = node;
    w->present[node] = true;
    QL_FOR_NODES (child, children)
        if (!w->present[child])
            arrive(w, child);
    int64_t added = growth(w->dag, node);
    if (added) {
        QL_FOR_NODES (child, children) {
            w->nodes[child].ready_growth -= added;
            consider_freeing(w, child);
        }
    }
    arrive(w, node);
}

static void run(walk *w, uint32_t node)
{
    if (!w->nodes) {
        w->order[w->count++] = node;
        w->present[node] = true;
        return;
    }
    run_one(w, node);
    while (w->due.count) {
        uint32_t next = w->due.items[--w->due.count];
        if (!w->present[next])
            run_one(w, next);
    }
}

static void reach(walk *w, uint32_t goal)
{
    const ql_dag *dag = w->dag;
    QL_PUSH(w->scratch, &w->path, (frame){goal, dag->first_child[goal]});
    while (w->path.count) {
        frame *last = &w->path.items[w->path.count - 1];
        if (last->next_edge < dag->first_child[last->node + 1]) {
            uint32_t child = dag->children[last->next_edge++];
            if (!w->present[child] && !ql_dag_is_leaf(dag, child))
                QL_PUSH(w->scratch, &w->path, (frame){child, dag->first_child[child]});
            continue;
        }
        w->path.count--;
        if (!w->present[last->node])
            run(w, last->node);
    }
}

/* A leaf with one parent comes and goes with it, so nothing need wait for it. */
static void start_eager(walk *w)
{
    const ql_dag *dag = w->dag;
    w->nodes = QL_NEW(w->scratch, progress, dag->node_count);
    for (uint32_t node = 0; node < dag->node_count; node++) {
        w->nodes[node].missing = (uint32_t)ql_dag_children(dag, node).count;
        w->nodes[node].unready = (uint32_t)ql_dag_parents(dag, node).count;
    }
    for (uint32_t node = 0; node < dag->node_count; node++) {
        ql_nodes parents = ql_dag_parents(dag, node);
        if (!ql_dag_is_leaf(dag, node) || parents.count != 1 || w->nodes[parents.items[0]].missing == 1)
            continue;
        w->nodes[parents.items[0]].missing--;
        w->nodes[node].parents_are_due = true; /* Running its parent frees nothing. */
        w->present[node] = true;
    }
}

static walk start(ql_arena *arena, const ql_dag *dag, bool eager)
{
    walk w = {.order = QL_NEW(arena, uint32_t, dag->contraction_count), .scratch = ql_arena_child(arena), .dag = dag};
    w.present = QL_NEW(w.scratch, bool, dag->node_count);
    if (eager)
        start_eager(&w);
    return w;
}

static void reach_all(walk *w, ql_nodes goals)
{
    QL_FOR_NODES (goal, goals)
        if (!w->present[goal] && !ql_dag_is_leaf(w->dag, goal))
            reach(w, goal);
}

static ql_nodes finish(walk *w)
{
    ql_arena_destroy(w->scratch);
    return (ql_nodes){w->order, w->count};
}

ql_nodes ql_depth_first(ql_arena *arena, const ql_dag *dag, ql_nodes goals)
{
    walk w = start(arena, dag, false);
    reach_all(&w, goals);
    return finish(&w);
}

ql_nodes ql_eager_order(ql_arena *arena, const ql_dag *dag, ql_nodes goals)
{
    walk w = start(arena, dag, true);
    reach_all(&w, goals);
    return finish(&w);
}

typedef struct sweep {
    walk walk;
    ql_heap open;
    bool *queued;
    size_t steps_seen;
} sweep;

static void queue(sweep *s, uint32_t node)
{
    const ql_dag *dag = s->walk.dag;
    ql_nodes parents = ql_dag_parents(dag, node);
    if (s->queued[node] || !parents.count)
        return;
    s->queued[node] = true;
    /* Going on with a sum frees nothing, so sums come last, the oldest first. */
    double priority =
        ql_is_partial_sum(dag, node) ? -1 - (double)s->steps_seen : (double)dag->size[node] / (double)parents.count;
    ql_heap_push(s->walk.scratch, &s->open, priority, node);
}

/* Returns whether any tensor is open. */
static bool queue_arrivals(sweep *s)
{
    for (; s->steps_seen < s->walk.count; s->steps_seen++) {
        uint32_t node = s->walk.order[s->steps_seen];
        QL_FOR_NODES (child, ql_dag_children(s->walk.dag, node))
            queue(s, child);
        queue(s, node);
    }
    return s->open.count > 0;
}

ql_nodes ql_sweep_order(ql_arena *arena, const ql_dag *dag)
{
    sweep s = {.walk = start(arena, dag, true)};
    s.queued = QL_NEW(s.walk.scratch, bool, dag->node_count);
    for (uint32_t node = 0; node < dag->node_count; node++) {
        reach_all(&s.walk, (ql_nodes){&node, 1});
        while (queue_arrivals(&s))
            reach_all(&s.walk, ql_dag_parents(dag, ql_heap_pop(&s.open)));
    }
    return finish(&s.walk);
}
