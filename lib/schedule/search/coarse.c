#include "schedule/search/coarse.h"

#include "base/hash.h"

/* The searches do not see what a fused node takes while it runs, so it must stay small. */
enum { MAX_FUSED = 6 };

typedef struct coarsening {
    ql_arena *arena, *scratch;
    const ql_dag *fine;
    uint32_t *coarse_of;  /* QL_NONE for a fused node. */
    uint32_t *fused;      /* How many nodes a fused one brings along, itself included. */
    ql_lists operands_of; /* Of each fused node, in coarse numbers. */
    ql_ids operands, kept, twins;
    ql_numbering root_operands;
    ql_dag_builder builder;
} coarsening;

/* Returns how many nodes are fused into this one. */
static uint32_t gather_operands(coarsening *c, uint32_t node)
{
    uint32_t fused = 0;
    c->operands.count = 0;
    QL_FOR_NODES (child, ql_dag_children(c->fine, node)) {
        fused += c->fused[child];
        if (c->coarse_of[child] != QL_NONE)
            QL_PUSH(c->scratch, &c->operands, c->coarse_of[child]);
        QL_FOR_NODES (operand, ql_list(&c->operands_of, child))
            QL_PUSH(c->scratch, &c->operands, operand);
    }
    return fused;
}

static bool may_fuse(const coarsening *c, uint32_t node)
{
    const ql_dag *fine = c->fine;
    ql_nodes parents = ql_dag_parents(fine, node);
    if (parents.count != 1 || fine->base[node] != QL_NONE || fine->base[parents.items[0]] == node)
        return false;
    QL_FOR_NODES (operand, c->operands)
        if (c->builder.size.items[operand] > fine->size[node])
            return false;
    return c->operands.count <= MAX_FUSED;
}

/* Equal hashes are taken for equal operands: a false match would cost a little memory, and nothing else. */
static uint32_t *twin_of_root(coarsening *c)
{
    uint64_t hash = 0;
    QL_FOR_NODES (operand, c->operands)
        hash += ql_mix(operand + 1);
    uint32_t twin = ql_number(c->scratch, &c->root_operands, hash);
    if (twin == c->twins.count)
        QL_PUSH(c->scratch, &c->twins, QL_NONE);
    return &c->twins.items[twin];
}

static uint32_t keep(coarsening *c, uint32_t node)
{
    const ql_dag *fine = c->fine;
    uint32_t *twin = ql_dag_is_root(fine, node) ? twin_of_root(c) : NULL;
    QL_PUSH(c->scratch, &c->kept, node);
    if (twin && *twin != QL_NONE)
        return *twin;
    uint32_t base = fine->base[node] == QL_NONE ? QL_NONE : c->coarse_of[fine->base[node]];
    int64_t size = fine->size[node];
    if (twin) /* A root's size is room that it needs only while it runs, and so are its fused operands. */
        QL_FOR_NODES (child, ql_dag_children(fine, node))
            size += c->coarse_of[child] == QL_NONE ? fine->size[child] : 0;
    uint32_t added = ql_dag_add(c->arena, &c->builder, size, 0, ql_nodes_of(&c->operands), base);
    if (twin)
        *twin = added;
    return added;
}

ql_coarse ql_coarsen(ql_arena *arena, const ql_dag *fine)
{
    coarsening c = {.arena = arena, .scratch = ql_arena_child(arena), .fine = fine};
    c.coarse_of = QL_NEW(arena, uint32_t, fine->node_count);
    QL_RESERVE(arena, &c.builder.size, fine->node_count);
    QL_RESERVE(c.scratch, &c.operands_of.first, (size_t)fine->node_count + 1);
    QL_RESERVE(c.scratch, &c.operands_of.items, fine->node_count);
    c.fused = QL_NEW(c.scratch, uint32_t, fine->node_count);
    for (uint32_t node = 0; node < fine->node_count; node++) {
        uint32_t fused = gather_operands(&c, node);
        if (fused < MAX_FUSED && may_fuse(&c, node)) {
            c.coarse_of[node] = QL_NONE;
            c.fused[node] = fused + !ql_dag_is_leaf(fine, node);
            QL_FOR_NODES (operand, c.operands)
                QL_PUSH(c.scratch, &c.operands_of.items, operand);
        } else {
            c.coarse_of[node] = keep(&c, node);
        }
        ql_lists_close(c.scratch, &c.operands_of);
    }
    ql_coarse coarse = {.fine = fine, .coarse_of = c.coarse_of, .dag = ql_dag_finish_unchecked(arena, &c.builder)};
    coarse.stands_for = ql_lists_by_key(arena, ql_nodes_of(&c.kept), c.coarse_of, coarse.dag.node_count);
    ql_arena_destroy(c.scratch);
    return coarse;
}

ql_nodes ql_coarse_goals(ql_arena *arena, const ql_coarse *coarse, ql_nodes fine_order)
{
    ql_ids goals = {0};
    QL_FOR_NODES (node, fine_order)
        if (coarse->coarse_of[node] != QL_NONE)
            QL_PUSH(arena, &goals, coarse->coarse_of[node]);
    return ql_nodes_of(&goals);
}

ql_nodes ql_fine_goals(ql_arena *arena, const ql_coarse *coarse, ql_nodes coarse_order)
{
    ql_nodes roots = coarse->fine->roots;
    uint32_t *goals = QL_NEW(arena, uint32_t, coarse->stands_for.items.count + roots.count);
    size_t count = 0;
    QL_FOR_NODES (step, coarse_order)
        QL_FOR_NODES (node, ql_list(&coarse->stands_for, step))
            goals[count++] = node;
    /* A root that shares nothing has become a leaf, and is in no order. */
    QL_FOR_NODES (root, roots)
        goals[count++] = root;
    return (ql_nodes){goals, count};
}
