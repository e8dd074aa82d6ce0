/* Which tensor joins a quark to an antiquark. */
#include "wick/expander.h"

#include <string.h>

enum { LINE_RANK = 4 };

/* Indices of a line: 0 to 3 are open, 4 and 5 are summed. */
static const ql_subscript STRAIGHT[] = {{0, 0}, {1, 0}, {2, 0}, {3, 0}}, REVERSED[] = {{5, 0}, {4, 0}, {3, 0}, {2, 0}},
                          LEFT_G5[] = {{0, 0}, {4, 0}}, RIGHT_G5[] = {{5, 0}, {1, 0}};

typedef struct choice {
    uint32_t symbol, is_reversed;
    uint32_t keys[QL_MAX_KEYS];
} choice;

/* Learns from a line the lengths of its two ends that are not known yet, and holds it to those that are. */
static ql_status fit_line(ql_expander *x, const ql_wick_use *line, const ql_symbol *symbol, uint32_t sink,
                          uint32_t source)
{
    if (line->shape == QL_NONE)
        return QL_OK;
    const ql_shape *shape = ql_shape_at(x, line->shape);
    for (int axis = 0; axis < LINE_RANK; axis++) {
        uint32_t quark = axis % 2 ? source : sink, known = x->flavours[quark].shape;
        int64_t *ends = x->findings->field_lengths[quark], length = shape->length[axis];
        if (shape->rank != LINE_RANK || (length && ends[axis / 2] && length != ends[axis / 2]))
            return ql_fail_at(x->err, x->job->quarks[quark].place,
                              "a line of the quark `%s` needs the shape [S, S, N, N] (two spins, two vectors)%s%s, but "
                              "`%s` has the shape %s",
                              x->job->quarks[quark].name, x->flavours[quark].is_probed ? " with [S, N] = " : "",
                              x->flavours[quark].is_probed ? ql_shape_text(x, known) : "", symbol->name,
                              ql_shape_text(x, line->shape));
        x->has_late_shape |= x->flavours[quark].is_probed && length && !ends[axis / 2];
        ends[axis / 2] = length ? length : ends[axis / 2];
        x->flavours[quark].shape = ql_shape_number(x, 2, ends);
    }
    return QL_OK;
}

ql_status ql_probe_flavour(ql_expander *x, uint32_t quark)
{
    ql_flavour *flavour = &x->flavours[quark];
    if (flavour->is_probed)
        return QL_OK;
    const ql_quark *q = &x->job->quarks[quark];
    const choice probes[] = {{q->lines.forward, false, {x->t, x->t0}},
                             {q->lines.local, false, {x->t}},
                             {q->lines.backward, false, {x->t0, x->t}}};
    *flavour = (ql_flavour){.shape = ql_shape_number(x, 2, x->findings->field_lengths[quark])};
    for (size_t i = 0; i < QL_COUNT(probes); i++) {
        const int64_t *ends = x->findings->field_lengths[quark];
        if (probes[i].symbol == QL_NONE || (i && ends[0] && ends[1]))
            continue;
        ql_wick_use *line;
        QL_TRY(ql_use_of(x, probes[i].symbol, probes[i].keys, q->place, &line));
        QL_TRY(fit_line(x, line, &x->job->symbols[probes[i].symbol], quark, quark));
        flavour->alternatives = i ? flavour->alternatives : line->traits.terms[QL_OPENED];
    }
    flavour->is_probed = true;
    return QL_OK;
}

static bool is_backward(const ql_expander *x, uint32_t to, uint32_t from)
{
    return (to == x->t0 && from != x->t0) ||
           (ql_key_uses_separation(&x->keys, from) && !ql_key_uses_separation(&x->keys, to));
}

static choice choose_line(const ql_expander *x, ql_lines lines, uint32_t to, uint32_t from)
{
    if (lines.local != QL_NONE && to == from && to != x->t0)
        return (choice){lines.local, false, {to}};
    if (!is_backward(x, to, from))
        return (choice){lines.forward, false, {to, from}};
    if (lines.backward != QL_NONE)
        return (choice){lines.backward, false, {to, from}};
    return (choice){lines.forward, true, {from, to}};
}

/* No rule turns a generalised perambulator round: that depends on the current's gamma matrix and momentum. */
static choice choose_through(const ql_expander *x, const ql_wick_use *current, uint32_t to, uint32_t from)
{
    ql_lines lines = x->job->currents[current->symbol->number].lines;
    choice c = {lines.backward != QL_NONE && is_backward(x, to, from) ? lines.backward : lines.forward, false, {to}};
    memcpy(c.keys + 1, current->keys, (size_t)current->symbol->key_count * sizeof *c.keys);
    c.keys[1 + current->symbol->key_count] = from;
    return c;
}

/* g5[a,c] conj(P[d,c,j,i]) g5[d,b] */
static ql_status reverse(ql_expander *x, ql_wick_use *line, uint32_t quark, ql_wick_node *root)
{
    const ql_quark *q = &x->job->quarks[quark];
    ql_wick_use *g5;
    QL_TRY(ql_spin_matrix(x, x->job->g5, ql_shape_at(x, x->flavours[quark].shape)->length[0],
                          ql_arena_printf(x->scratch, "a backward line of `%s`", q->name), q->place, &g5));
    ql_wick_node *parts = QL_NEW(x->scratch, ql_wick_node, 4);
    parts[3] = ql_use_part(line, REVERSED, LINE_RANK);
    parts[0] = ql_use_part(g5, LEFT_G5, 2);
    parts[1] = ql_parent_part(x, QL_PART_CONJ, &parts[3], 1);
    parts[2] = ql_use_part(g5, RIGHT_G5, 2);
    *root = ql_parent_part(x, QL_PART_PRODUCT, parts, 3);
    return QL_OK;
}

ql_status ql_line_terms(ql_expander *x, const ql_field *field, const ql_field *antifield, const ql_wick_use *current,
                        bool is_opened, ql_monomials *terms)
{
    uint32_t quark = (uint32_t)field->quark, to = (uint32_t)field->time, from = (uint32_t)antifield->time;
    uint32_t key[] = {quark, to, from, current ? current->number : QL_NONE, is_opened};
    uint32_t number = ql_intern(x->scratch, &x->line_keys, key, sizeof key);
    if (number < x->lines.count) {
        *terms = x->lines.items[number];
        return QL_OK;
    }
    choice c = current ? choose_through(x, current, to, from) : choose_line(x, x->job->quarks[quark].lines, to, from);
    ql_wick_use *line;
    QL_TRY(ql_use_of(x, c.symbol, c.keys, x->job->quarks[quark].place, &line));
    QL_TRY(fit_line(x, line, &x->job->symbols[c.symbol], quark, (uint32_t)antifield->quark));
    ql_body body = {ql_use_part(line, STRAIGHT, LINE_RANK), .open_count = LINE_RANK, .summed_count = 2};
    if (c.is_reversed)
        QL_TRY(reverse(x, line, quark, &body.root));
    *terms = (ql_monomials){0};
    QL_TRY(ql_list_terms(x, &body, is_opened ? x->flavours[quark].alternatives : 1, x->scratch, terms));
    QL_PUSH(x->scratch, &x->lines, *terms);
    return QL_OK;
}
