/* Two uses of an index meet in some term exactly if they are in different factors of a product. So lengths can be
 * checked on the tree, without multiplying it out. */
#include "wick/expander.h"

#include <inttypes.h>

typedef struct sighting {
    int64_t length; /* 0 for no sighting. */
    const ql_expr *use;
} sighting;

typedef struct ql_length {
    uint32_t number, name;
    sighting first, other; /* The terms of a sum may give it several lengths; two are enough to know. */
} ql_length;

static const char *name_of(const ql_expander *x, const ql_expr *use)
{
    return x->job->symbols[use->use.symbol].name;
}

ql_status ql_push_lengths(ql_expander *x, const ql_expr *expr, const ql_wick_use *use)
{
    if (use->shape == QL_NONE)
        return QL_OK;
    const ql_shape *shape = ql_shape_at(x, use->shape);
    int count;
    const ql_subscript *subscripts = ql_subscripts_of(&x->job->vocabulary, expr, &count);
    if (count != shape->rank)
        return ql_fail_at(x->err, ql_expr_place(x->job, expr), "`%s` has %d %s, with the shape %s, but is given %d",
                          name_of(x, expr), shape->rank, shape->rank == 1 ? "index" : "indices",
                          ql_shape_text(x, use->shape), count);
    for (int axis = 0; axis < count; axis++) {
        int64_t number = subscripts[axis].number, length = shape->length[axis];
        if (length && number >= 0)
            QL_PUSH(x->scratch, &x->lengths,
                    (ql_length){(uint32_t)number, (uint32_t)subscripts[axis].name, .first = {length, expr}});
        else if (length && QL_COMPONENT(number) >= length)
            return ql_fail_at(x->err, ql_expr_place(x->job, expr),
                              "the component %" PRId64 " is outside its axis of `%s`, which has the length %" PRId64
                              "; components count from 0",
                              QL_COMPONENT(number), name_of(x, expr), length);
    }
    return QL_OK;
}

static ql_status disagree(const ql_expander *x, uint32_t name, sighting a, sighting b, const char *where)
{
    return ql_fail_at(x->err, ql_expr_place(x->job, b.use),
                      "the index `%s` has the length %" PRId64 " in `%s`, but %" PRId64 " in `%s`%s",
                      ql_name_text(&x->job->vocabulary, name), a.length, name_of(x, a.use), b.length, name_of(x, b.use),
                      where);
}

ql_status ql_merge_lengths(ql_expander *x, size_t base, bool is_sum)
{
    ql_length *lengths = x->lengths.items;
    size_t kept = base;
    for (size_t at = base; at < x->lengths.count; at++) {
        ql_length next = lengths[at];
        uint32_t *place = &x->length_places.items[next.number];
        if (*place < base || *place >= kept || lengths[*place].number != next.number) {
            *place = (uint32_t)kept;
            lengths[kept++] = next;
            continue;
        }
        ql_length *known = &lengths[*place];
        sighting differing = next.first.length != known->first.length ? next.first : next.other;
        if (is_sum && differing.length)
            known->other = differing;
        else if (differing.length)
            return disagree(x, next.name, known->first, differing, "");
        else if (!is_sum && known->other.length)
            return disagree(x, next.name, known->other, next.first, "");
    }
    x->lengths.count = kept;
    return QL_OK;
}

ql_status ql_pop_open_shape(ql_expander *x, size_t base, const ql_formula *formula, uint32_t *shape)
{
    int64_t lengths[QL_MAX_RANK] = {0};
    for (size_t at = base; at < x->lengths.count; at++) {
        const ql_length *index = &x->lengths.items[at];
        if (index->number >= (uint32_t)formula->open_count)
            continue;
        if (index->other.length)
            return disagree(x, index->name, index->first, index->other, "; an open index has one length in all terms");
        lengths[index->number] = index->first.length;
    }
    x->lengths.count = base;
    *shape = ql_shape_number(x, formula->open_count, lengths);
    return QL_OK;
}
