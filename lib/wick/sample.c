/* A few components of a quark's line, or a spin matrix, as outputs. */
#include "wick/expander.h"

enum { MOST_VECTORS = 8 };

/* Components of a definition that is multiplied in cost only their own share of it. */
static ql_wick_use *inlined(ql_expander *x, ql_wick_use *use)
{
    if (use->kind != QL_USE_KEPT && use->kind != QL_USE_OPTIONAL)
        return use;
    ql_wick_use *copy = QL_COPY(x->scratch, use, 1);
    copy->kind = QL_USE_INLINED;
    for (int mode = QL_CLOSED; mode <= QL_OPENED; mode++)
        copy->traits.terms[mode] = use->body->root.terms[mode];
    return copy;
}

ql_status ql_add_sample(ql_expander *x, uint32_t symbol, int64_t *value_count)
{
    ql_wick_use *use;
    if (x->job->symbols[symbol].key_count > 2 || x->job->symbols[symbol].has_fields)
        return QL_OK;
    x->name = x->job->symbols[symbol].name;
    x->place = x->job->symbols[symbol].place;
    QL_TRY(ql_use_of(x, symbol, (const uint32_t[QL_MAX_KEYS]){x->t, x->t0}, x->place, &use));
    if (use->shape == QL_NONE)
        return QL_OK;
    const ql_shape *shape = ql_shape_at(x, use->shape);
    bool is_line = shape->rank == 4 && shape->length[2] == shape->length[3];
    if ((!is_line && shape->rank != 2) || shape->length[0] != 4 || shape->length[1] != 4)
        return QL_OK;

    int64_t vectors = is_line ? shape->length[2] : 1, count = QL_MIN(vectors, MOST_VECTORS);
    uint32_t spins = ql_shape_number(x, 2, shape->length);
    use = inlined(x, use);
    for (int64_t at = 0; at < count * count; at++, *value_count += 16) {
        int64_t step = vectors / count;
        const ql_subscript subscripts[] = {
            {0, 0}, {1, 0}, {QL_COMPONENT(at / count * step), 0}, {QL_COMPONENT(at % count * step), 0}};
        ql_body body = {ql_use_part(use, subscripts, shape->rank), .open_count = 2, .shape = spins};
        QL_TRY(ql_add_body(x, &body, ql_add_target(x, spins, QL_NONE, *value_count, QL_NONE), &(bool){false}));
    }
    return QL_OK;
}
