/* The planner's DAG of expressions: leaves, views, binary products and flat sums.
 *
 * Each expression exists once, up to the order of its axes, conjugation and a factor; those belong to its uses. Two
 * expressions merge only after a full comparison. Operands are older than what uses them.
 * The arena owns the graph. Threading is the catalog's. */
#ifndef QL_PLAN_ALGEBRA_EXPRESSIONS_H
#define QL_PLAN_ALGEBRA_EXPRESSIONS_H

#include "plan/algebra/catalog.h"
#include "plan/algebra/sparse.h"

/* coefficient x an expression, perhaps conjugated, whose axis k is the use's axis order[k]. */
typedef struct ql_use {
    ql_complex coefficient;
    uint32_t node, order; /* The node is QL_NONE for zero. */
    bool conjugated;
} ql_use;

#define QL_ZERO ((ql_use){.node = QL_NONE})

typedef QL_VEC(ql_use) ql_uses;

typedef enum ql_expression_kind { QL_LEAF, QL_VIEW, QL_PRODUCT, QL_SUM } ql_expression_kind;

typedef struct ql_expression {
    uint32_t operand[2]; /* Of a view (one) or a product. */
    uint32_t detail;     /* A leaf's atom, a view's pattern, a product's pairing, a sum's row of `sums`. */
    uint32_t form;
    uint8_t kind, dependence;
    bool is_real;
    bool conjugates_second; /* A product's second operand. Its first is never conjugated. */
} ql_expression;

typedef struct ql_graph {
    ql_arena *arena;
    ql_catalog *catalog;
    QL_VEC(ql_expression) nodes;
    ql_index index;
    ql_directions sums;
    ql_weights terms, trial, least; /* Work space. */
} ql_graph;

ql_use ql_graph_leaf(ql_graph *graph, uint32_t atom);

/* A slice, diagonal or permutation: each axis of `of` is joined to a component or to an axis of the result. */
ql_use ql_graph_view(ql_graph *graph, ql_use of, const ql_joint *joints);

ql_use ql_graph_product(ql_graph *graph, ql_use a, ql_use b, uint32_t pairing);
ql_use ql_graph_sum(ql_graph *graph, const ql_use *terms, size_t count);

static inline ql_use ql_use_of(uint32_t node)
{
    return (ql_use){.coefficient = 1, .node = node};
}

static inline ql_use ql_use_scaled(ql_use use, ql_complex factor)
{
    use.coefficient *= factor;
    return use;
}

static inline ql_use ql_use_conjugated_if(bool wanted, ql_use use)
{
    use.coefficient = ql_conjugate_if(wanted, use.coefficient);
    use.conjugated ^= wanted;
    return use;
}

/* A use as a component of a sparse vector, and back. */
static inline ql_weight ql_use_weight(ql_use use)
{
    return (ql_weight){(uint64_t)use.node << 32 | (uint64_t)use.order << 1 | use.conjugated, use.coefficient};
}

static inline ql_use ql_weight_use(ql_weight weight)
{
    return (ql_use){weight.value, (uint32_t)(weight.key >> 32), (uint32_t)weight.key >> 1, weight.key & 1};
}

/* `inner` in place of the expression that `outer` uses. */
static inline ql_use ql_use_within(const ql_graph *graph, ql_use inner, ql_use outer)
{
    if (inner.node == QL_NONE || outer.node == QL_NONE)
        return QL_ZERO;
    inner = ql_use_scaled(ql_use_conjugated_if(outer.conjugated, inner), outer.coefficient);
    inner.order = ql_order_compose(&graph->catalog->axes, inner.order, outer.order);
    return inner;
}

/* A sum's terms, which move when a sum is added. */
static inline ql_vector ql_graph_terms(const ql_graph *graph, uint32_t node)
{
    return ql_matrix_row(&graph->sums.rows, graph->nodes.items[node].detail);
}

static inline const ql_form *ql_graph_form(const ql_graph *graph, uint32_t node)
{
    return ql_form_of(&graph->catalog->axes, graph->nodes.items[node].form);
}

/* The same tensor in its least spelling, given its symmetry and whether it is real. A plain use needs no look at its
 * node, which is seldom in the cache. */
static inline ql_use ql_use_reduced(const ql_graph *graph, ql_use use)
{
    if (use.order != QL_IDENTITY) {
        int sign = 1;
        use.order = ql_order_reduce(&graph->catalog->axes, use.order, ql_graph_form(graph, use.node), &sign);
        use.coefficient *= sign;
    }
    use.conjugated = use.conjugated && !graph->nodes.items[use.node].is_real;
    return use;
}

/* Operands, in the wide sense that includes a sum's terms. */
static inline size_t ql_graph_operand_count(const ql_graph *graph, uint32_t node)
{
    static const size_t by_kind[] = {[QL_LEAF] = 0, [QL_VIEW] = 1, [QL_PRODUCT] = 2};
    uint8_t kind = graph->nodes.items[node].kind;
    return kind == QL_SUM ? ql_graph_terms(graph, node).count : by_kind[kind];
}

static inline uint32_t ql_graph_operand(const ql_graph *graph, uint32_t node, size_t which)
{
    const ql_expression *e = &graph->nodes.items[node];
    return e->kind == QL_SUM ? ql_weight_use(ql_graph_terms(graph, node).items[which]).node : e->operand[which];
}

/* Which operand of a product is a gamma matrix that only reorders and scales the other's slices, or -1. */
int ql_graph_gamma_side(const ql_graph *graph, uint32_t product);

/* Which is the constant that packs or unpacks the other, or -1. */
int ql_graph_packing_side(const ql_graph *graph, uint32_t product);

/* The multiply-adds of a product. */
double ql_graph_products(const ql_graph *graph, uint32_t product);

#endif
