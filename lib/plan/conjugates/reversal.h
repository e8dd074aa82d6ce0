/* Finds, among the parts of a level's diagrams, the quark loops that are each other's reverse. With the forward line F,
 *
 *     conj Tr[phi(p) F phi(q) F^H] = Tr[phi(-p) F phi(-q) F^H].
 *
 * The arena owns the results. Threading is the catalog's. */
#ifndef QL_PLAN_CONJUGATES_REVERSAL_H
#define QL_PLAN_CONJUGATES_REVERSAL_H

#include "plan/families/families.h"

/* A closed part that a diagram uses. It is `factor` times the loop `reverse`, conjugated if `conjugated`. */
typedef struct ql_quark_loop {
    ql_complex factor;
    uint32_t family, tuple;
    uint32_t target;  /* The first that uses it. */
    uint32_t reverse; /* Or QL_NONE, if no diagram has that. */
    bool conjugated;
} ql_quark_loop;

typedef struct ql_quark_loops {
    QL_VEC(ql_quark_loop) all; /* Family after family. */
    uint32_t **ids;            /* For each family, NULL if it cannot be reversed; else for each tuple, or QL_NONE. */
} ql_quark_loops;

/* The families are closed. Without a fact that could reverse a loop, it lists none. */
ql_quark_loops ql_find_reversed_loops(ql_arena *arena, ql_families *families);

#endif
