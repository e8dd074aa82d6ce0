/* An operator's terms, each split into its set of tensors and their arrangement.
 *
 * A set is sorted as labels are compared. An arrangement is a form with a placeholder in each slot: the position of
 * that slot's tensor in the set. With p < q, N(q) pi(q) pi(p) has the set {pi(p), pi(q), N(q)} and the placeholders
 * 2, 0, 1, since identical hadrons are sorted too. An operator has many sets, but few arrangements.
 *
 * The arena owns it all. Threading is the catalog's. */
#ifndef QL_PLAN_FAMILIES_ARRANGEMENTS_H
#define QL_PLAN_FAMILIES_ARRANGEMENTS_H

#include "plan/algebra/catalog.h"
#include "plan/algebra/sparse.h"

typedef struct ql_arrangement {
    uint32_t form;
    uint32_t atoms[]; /* A placeholder for each slot, or the tensor itself if that is fixed in some network. */
} ql_arrangement;

typedef struct ql_arrangements {
    ql_arena *arena;
    const ql_catalog *catalog;
    ql_interner sets, all;
    QL_VEC(const uint32_t *) examples; /* For each arrangement, the tensors of one term. */
    ql_numbering operators;
    QL_VEC(ql_vector) terms;
    ql_ids merged, sides; /* Work space. */
    ql_interner interleavings;
} ql_arrangements;

/* Equal terms are added up. Their keys are set << 32 | arrangement, in rising order. */
ql_vector ql_arranged_terms(ql_arrangements *arrangements, uint32_t operator_id);

/* Merges a left and a right set into `merged`. Returns their interleaving, which says for each tensor there whether
 * the left set has it (1), the right one (2), or both (3). */
uint32_t ql_merge_sets(ql_arrangements *arrangements, uint32_t left, uint32_t right);

static inline const ql_arrangement *ql_arrangement_of(const ql_arrangements *arrangements, uint32_t id)
{
    return arrangements->all.strings.items[id].bytes;
}

/* The different arrangements that exchanges of identical hadrons make of one, with the signs that they cost. */
typedef struct ql_exchanges {
    ql_ids atoms; /* [signs.count][slots], with placeholders in the merged set. */
    QL_VEC(int) signs;
} ql_exchanges;

double ql_count_exchanges(const ql_arrangements *arrangements, uint32_t id);
ql_exchanges ql_list_exchanges(ql_arena *arena, const ql_arrangements *arrangements, uint32_t id, uint32_t interleaving,
                               int side);

#endif
