/* The table of shared products: fingerprints of the tensors that the families' trees make, so that one tree can count
 * on another's. A fingerprint is the same in every family, whatever the order of the axes, the factor or the
 * conjugation. It guides choices and never decides a value. The arena owns the table of shared products and sets its
 * threading. */
#ifndef QL_PLAN_TREES_SHARED_PRODUCTS_H
#define QL_PLAN_TREES_SHARED_PRODUCTS_H

#include "plan/trees/sample.h"

typedef struct ql_shared_products {
    ql_arena *arena;
    ql_numbering recipes; /* All that were ever entered. Most are not among them, and need no fingerprints. */
    ql_numbering fingerprints;
    QL_VEC(int32_t) makers; /* For each fingerprint, how many trees make it. */
    ql_numbering block;     /* The vertex types whose order of dressing is settled, */
    ql_ids line_orders;     /* and each one's order. All trees keep to it, so that they share their blocks. */
} ql_shared_products;

typedef struct ql_fingerprints {
    const uint64_t *items;
    size_t count;    /* 0 if the tensors are too many to be worth comparing. */
    uint64_t recipe; /* A hash of the steps by which they are made, which the caller fills in. */
} ql_fingerprints;

/* A hash of the steps by which a subset is made, without its labels: as it stands, and conjugated. Both are needed,
 * since F^H (phi F) and (F^H phi) F are different tensors to the graph, though their halves are each other's adjoints.
 */
typedef struct ql_recipe {
    uint64_t of[2];
    bool is_conjugate; /* Which of the two goes with its fingerprints. */
} ql_recipe;

/* Of the subset's shape alone. */
ql_recipe ql_outline(const ql_topology *topology, uint64_t vertices, double elements);

static inline ql_recipe ql_recipe_from(ql_recipe outline, const ql_recipe *a, const ql_recipe *b)
{
    for (int way = 0; way < 2; way++)
        outline.of[way] = ql_mix(outline.of[way] + ql_mix(a->of[way]) + ql_mix(b->of[way]));
    return outline;
}

static inline uint64_t ql_recipe_hash(ql_recipe recipe)
{
    return recipe.of[recipe.is_conjugate];
}

/* The tensors that a subset of a topology's vertices makes: its classes, or with `unsummed` its tuples. */
ql_fingerprints ql_fingerprints_of(ql_arena *arena, const ql_catalog *catalog, const ql_topology *topology,
                                   const ql_family_sample *table, uint64_t vertices, const ql_classes *classes,
                                   bool unsummed);

/* `change` is 1 when a tree is chosen and -1 when it is given up. */
void ql_shared_products_enter(ql_shared_products *shared_products, ql_fingerprints fingerprints, int change);

/* The share of these tensors that no tree makes. */
double ql_shared_products_unmade(const ql_shared_products *shared_products, ql_fingerprints fingerprints);

/* The mean, over these tensors, of one over the number of trees that make each. They must have been entered. */
double ql_shared_products_share(const ql_shared_products *shared_products, ql_fingerprints fingerprints);

#endif
