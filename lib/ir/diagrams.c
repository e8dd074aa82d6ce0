#include "ir/diagrams.h"

#include <stdlib.h>

int ql_compare_contractions(const void *left, const void *right)
{
    const uint32_t *a = ((const ql_contraction *)left)->forms, *b = ((const ql_contraction *)right)->forms;
    return a[0] != b[0] ? QL_COMPARE(a[0], b[0]) : QL_COMPARE(a[1], b[1]);
}

const ql_contraction *ql_find_contraction(const ql_diagrams *diagrams, uint32_t left, uint32_t right)
{
    if (!diagrams->contraction_count)
        return NULL;
    const ql_contraction wanted = {.forms = {left, right}};
    return bsearch(&wanted, diagrams->contractions, diagrams->contraction_count, sizeof wanted,
                   ql_compare_contractions);
}
