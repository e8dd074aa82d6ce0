/* A current J that can pair with itself stands for (J connected) - L, with the loop L = Tr[Gamma M^-1(x,x)]. */
#include "wick/expander.h"

/* Tags for ql_find_use, beyond the symbols' own. */
static uint32_t connected_tag(const ql_job *job, uint32_t current)
{
    return (uint32_t)job->symbol_count + 2 * current;
}

static uint32_t open_loop_tag(const ql_job *job, uint32_t current)
{
    const ql_current *own = &job->currents[current], *first = job->currents;
    while (first->lines.forward != own->lines.forward ||
           job->quarks[first->quark].lines.forward != job->quarks[own->quark].lines.forward)
        first++;
    return connected_tag(job, (uint32_t)(first - job->currents)) + 1;
}

static void make_connected(ql_expander *x, ql_wick_use *use)
{
    use->kind = QL_USE_CURRENT;
    use->shape = ql_shape_number(x, 0, NULL);
    use->traits.fields = 2;
}

static ql_wick_use *open_loop(ql_expander *x, const ql_wick_use *current)
{
    bool is_new;
    ql_wick_use *use =
        ql_find_use(x, current->symbol, open_loop_tag(x->job, current->symbol->number), current->keys, &is_new);
    if (is_new) {
        use->kind = QL_USE_OPEN_LOOP;
        use->shape = ql_shape_number(x, 0, NULL);
        use->traits.has_data = true;
        use->traits.dependence = QL_ON_PAIR;
        ql_choose_slot(x, use, (ql_symmetry){{0}});
    }
    return use;
}

static ql_status given_loop(ql_expander *x, const ql_wick_use *current, uint32_t symbol, ql_wick_use **loop)
{
    QL_TRY(ql_use_of(x, symbol, current->keys, current->symbol->place, loop));
    if ((*loop)->shape == QL_NONE || !ql_shape_at(x, (*loop)->shape)->rank)
        return QL_OK;
    return ql_fail_at(x->err, current->symbol->place, "the `loop` of `%s` is one number, but `%s` has the shape %s",
                      current->symbol->name, x->job->symbols[symbol].name, ql_shape_text(x, (*loop)->shape));
}

ql_status ql_make_current(ql_expander *x, ql_wick_use *use)
{
    const ql_current *current = &x->job->currents[use->symbol->number];
    x->has_open_loop |= current->is_loop_open;
    make_connected(x, use);
    ql_wick_use *loop = current->is_loop_open && x->seeks_open_loops ? open_loop(x, use) : NULL;
    if (current->loop != QL_NONE)
        QL_TRY(given_loop(x, use, current->loop, &loop));
    if (!loop)
        return QL_OK;

    ql_wick_use *connected =
        ql_find_use(x, use->symbol, connected_tag(x->job, use->symbol->number), use->keys, &(bool){false});
    make_connected(x, connected);
    ql_wick_node parts[] = {ql_use_part(connected, NULL, 0), ql_use_part(loop, NULL, 0)};
    parts[1].is_negated = true;
    ql_body body = {ql_parent_part(x, QL_PART_SUM, QL_COPY(x->scratch, parts, 2), 2), .shape = use->shape};
    use->kind = QL_USE_INLINED;
    use->body = QL_COPY(x->scratch, &body, 1);
    return ql_combine_traits(x, &use->traits, &loop->traits, true);
}
