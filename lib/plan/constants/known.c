#include "plan/constants/known.h"

#include "plan/algebra/sparse.h"
#include "plan/constants/constants.h"
#include "plan/constants/small_tensors.h"

/* The sum that one target is. */
typedef struct total {
    ql_catalog *catalog;
    ql_arena *scratch;
    const ql_shape *shape;
    size_t count;
    ql_complex *values;
    double *terms;
} total;

/* False, like the next function, unless it is made of small constants only. */
static bool add_terms(total *sum, const ql_operator_term *left, const ql_operator_term *right)
{
    const ql_diagrams *diagrams = sum->catalog->diagrams;
    const ql_contraction *contraction = ql_find_contraction(diagrams, left->form, right->form);
    if (diagrams->forms[left->form].slot_count || diagrams->forms[right->form].slot_count)
        return false;
    for (size_t n = 0; contraction && n < contraction->network_count; n++) {
        const ql_network *network = &contraction->networks[n];
        ql_arena_reset(sum->scratch);
        const ql_complex *values = ql_evaluate_network(sum->catalog, sum->scratch, network, sum->shape);
        if (!values)
            return false;
        ql_complex factor = network->coefficient * left->coefficient * right->coefficient;
        for (size_t i = 0; i < sum->count; i++) {
            sum->values[i] += factor * values[i];
            sum->terms[i] += ql_magnitude(factor * values[i]);
        }
    }
    return true;
}

static bool add_product(total *sum, const ql_operator_product *product)
{
    const ql_operator_table *left = &sum->catalog->diagrams->operators[product->operators[0]];
    const ql_operator_table *right = &sum->catalog->diagrams->operators[product->operators[1]];
    for (size_t l = 0; l < left->term_count; l++)
        for (size_t r = 0; r < right->term_count; r++)
            if (!add_terms(sum, &left->terms[l], &right->terms[r]))
                return false;
    return true;
}

static void fold_target(ql_catalog *catalog, ql_arena *arena, const ql_operator_product *products, size_t count)
{
    const ql_target *target = &catalog->diagrams->targets[products->target];
    size_t elements = (size_t)ql_shape_elements(target->shape);
    if (target->tensor == QL_NONE || elements > QL_LARGEST_SMALL_TENSOR)
        return;
    ql_arena_reset(arena);
    total sum = {catalog,
                 ql_arena_child(arena),
                 target->shape,
                 elements,
                 QL_NEW(arena, ql_complex, elements),
                 QL_NEW(arena, double, elements)};
    for (size_t i = 0; i < count; i++)
        if (!add_product(&sum, &products[i]))
            return;
    for (size_t i = 0; i < elements; i++)
        if (ql_cancels(sum.values[i], sum.terms[i]))
            sum.values[i] = 0;
    catalog->atoms.items[target->tensor].values = QL_COPY(catalog->arena, sum.values, elements);
}

void ql_fold_known_targets(ql_catalog *catalog, const ql_operator_product *products, size_t count)
{
    ql_arena *arena = ql_arena_child(catalog->arena);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && products[end].target == products[first].target)
            end++;
        fold_target(catalog, arena, products + first, end - first);
    }
    ql_arena_destroy(arena);
}
