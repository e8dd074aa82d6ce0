/* The paper's algorithms 1 to 3. Their recursion can be as deep as the DAG is large, so it runs on a stack of our own.
 * A node with more than two children asks for all of them when the first arrives. */
#include "schedule/order/tournament.h"
#include "schedule/published/published.h"

/* A call under way: SB-PROCESS going through a node's parents, or SB-PROP-DOWN through its children. */
typedef struct call {
    ql_nodes left;
    bool upwards;
} call;

typedef struct sibling {
    ql_arena *arena;
    const ql_dag *dag;
    uint32_t *arrived, *rank;
    bool *requested; /* In memory, queued, or with all its leaves on their way. */
    ql_ids *queues;  /* One for each rank. */
    uint32_t *dequeued;
    ql_tournament top; /* A rank scores its number while its queue holds anything. */
    QL_VEC(call) calls;
} sibling;

static void request(sibling *s, uint32_t node)
{
    if (s->requested[node])
        return;
    s->requested[node] = true;
    bool leaf = ql_dag_is_leaf(s->dag, node);
    QL_PUSH(s->arena, &s->calls, (call){leaf ? ql_dag_parents(s->dag, node) : ql_dag_children(s->dag, node), leaf});
}

static void child_arrives(sibling *s, uint32_t node)
{
    if (++s->arrived[node] < ql_dag_children(s->dag, node).count) {
        request(s, node);
        return;
    }
    uint32_t rank = s->rank[node];
    s->requested[node] = true;
    QL_PUSH(s->arena, &s->queues[rank], node);
    ql_tournament_set(&s->top, rank, rank);
}

static void finish_calls(sibling *s)
{
    while (s->calls.count) {
        call *last = &s->calls.items[s->calls.count - 1];
        if (!last->left.count) {
            s->calls.count--;
            continue;
        }
        uint32_t node = *last->left.items++;
        last->left.count--;
        if (last->upwards)
            child_arrives(s, node);
        else
            request(s, node);
    }
}

/* From the highest queue that holds anything, or QL_NONE. */
static uint32_t dequeue(sibling *s)
{
    uint32_t rank = ql_tournament_take(&s->top);
    if (rank == QL_NONE)
        return QL_NONE;
    uint32_t node = s->queues[rank].items[s->dequeued[rank]++];
    if (s->dequeued[rank] < s->queues[rank].count)
        ql_tournament_set(&s->top, rank, rank);
    return node;
}

static void make_queues(sibling *s)
{
    uint32_t count = 1;
    for (uint32_t node = 0; node < s->dag->node_count; node++) {
        QL_FOR_NODES (child, ql_dag_children(s->dag, node))
            s->rank[node] = QL_MAX(s->rank[node], s->rank[child] + 1);
        count = QL_MAX(count, s->rank[node] + 1);
    }
    int64_t *scores = QL_NEW(s->arena, int64_t, count);
    for (uint32_t rank = 0; rank < count; rank++)
        scores[rank] = QL_RETIRED;
    s->top = ql_tournament_create(s->arena, scores, count);
    s->queues = QL_NEW(s->arena, ql_ids, count);
    s->dequeued = QL_NEW(s->arena, uint32_t, count);
}

ql_nodes ql_sibling_order(ql_arena *arena, const ql_dag *dag)
{
    sibling s = {.arena = arena,
                 .dag = dag,
                 .arrived = QL_NEW(arena, uint32_t, dag->node_count),
                 .rank = QL_NEW(arena, uint32_t, dag->node_count),
                 .requested = QL_NEW(arena, bool, dag->node_count)};
    make_queues(&s);
    ql_ids order = {0};
    /* Where the paper takes a random leaf, we take the first. */
    for (uint32_t leaf = 0; leaf < dag->node_count; leaf++) {
        if (!ql_dag_is_leaf(dag, leaf))
            continue;
        request(&s, leaf);
        finish_calls(&s);
        for (uint32_t node; (node = dequeue(&s)) != QL_NONE;) {
            QL_PUSH(arena, &order, node);
            QL_PUSH(arena, &s.calls, (call){ql_dag_parents(dag, node), true});
            finish_calls(&s);
        }
    }
    return ql_nodes_of(&order);
}
