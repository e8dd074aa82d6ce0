/* The section `elementals`. */
#include "io/job/spectroscopy.h"

#include <string.h>

enum { FORMULA, MOMENTA, DERIVATIVES, PHASE, FIELD_COUNT };
static const char *const FIELDS[] = {"formula", "momenta", "derivatives", "phase"};
static const char *const KINDS[] = {[QL_MESON] = "meson", [QL_BARYON] = "baryon"};

static const char *field_text(ql_job_reader *r, ql_hadron_kind kind, int field)
{
    return ql_arena_printf(r->scratch, "`%s` of the elemental `%s`", FIELDS[field], KINDS[kind]);
}

static ql_status read_momenta(ql_job_reader *r, const ql_yaml *node, const char *what, ql_elemental *e)
{
    if (node->kind != QL_YAML_SCALAR)
        return ql_read_momenta(r, node, what, &e->momenta, &e->momentum_count);
    ql_text text;
    QL_TRY(ql_read_text(r, node, what, &text));
    uint32_t name = ql_draft_name(&r->draft, text.chars, strlen(text.chars));
    const ql_set *set = r->draft.meanings.items[name].set;
    if (!set || set->has_key)
        return ql_fail_at(r->err, ql_yaml_place(r, node),
                          "%s must be a list of momenta or the name of a set without a key, and `%.100s` is neither",
                          what, text.chars);
    ql_momentum *momenta = QL_NEW(r->draft.arena, ql_momentum, set->tuples->count);
    size_t width = (size_t)set->tuples->width;
    for (size_t i = 0; i < set->tuples->count; i++)
        QL_TRY(ql_momentum_from(r, node, what, set->tuples->values + i * width, width, &momenta[i]));
    e->momenta = momenta;
    e->momentum_count = set->tuples->count;
    return QL_OK;
}

/* Data may hold more derivatives than any hadron has. */
static ql_status read_directions(ql_job_reader *r, const ql_yaml *node, const char *what,
                                 ql_derivative_axes *directions)
{
    enum { MOST_STORED = 9 };
    ql_integers values = {0};
    QL_TRY(ql_read_integers(r, node, what, &values));
    QL_EACH (int64_t, direction, &values) {
        if (*direction < 1 || *direction > 3 || values.count > MOST_STORED)
            return ql_fail_at(r->err, ql_yaml_place(r, node),
                              "%s has lists of up to %d directions, which are 1, 2 and 3 for x, y and z", what,
                              MOST_STORED);
        *directions = 10 * *directions + (int)*direction;
    }
    return QL_OK;
}

static ql_status read_derivatives(ql_job_reader *r, const ql_yaml *node, ql_hadron_kind kind, ql_elemental *e)
{
    const char *what = field_text(r, kind, DERIVATIVES);
    const char *wanted = kind == QL_MESON ? "a list of lists of directions, as in [[], [1], [2], [3], [1,2]]"
                                          : "a list with three lists of directions in each item, one for each quark, "
                                            "as in [[[], [], []], [[], [], [1]]]";
    if (node->kind != QL_YAML_LIST || !node->count)
        return ql_fail_at(r->err, ql_yaml_place(r, node), "%s must be %s", what, wanted);
    ql_derivative_pattern *patterns = QL_NEW(r->draft.arena, ql_derivative_pattern, node->count), *next = patterns;
    ql_interner seen = {0};
    QL_EACH_ITEM (item, node) {
        if (kind == QL_BARYON && (item->kind != QL_YAML_LIST || item->count != 3))
            return ql_fail_at(r->err, ql_yaml_place(r, item), "%s must be %s", what, wanted);
        for (int q = 0; q < (kind == QL_BARYON ? 3 : 1); q++) {
            const ql_yaml *directions = kind == QL_BARYON ? &item->items[q] : item;
            if (directions->kind != QL_YAML_LIST)
                return ql_fail_at(r->err, ql_yaml_place(r, directions), "%s must be %s", what, wanted);
            QL_TRY(read_directions(r, directions, what, &next->on[q]));
        }
        if (ql_intern(r->scratch, &seen, next, sizeof *next) < next - patterns)
            return ql_fail_at(r->err, ql_yaml_place(r, item), "this item of %s is repeated", what);
        next++;
    }
    e->derivatives = patterns;
    e->derivative_count = node->count;
    return QL_OK;
}

/* Items that the formula cannot tell apart would all be read as one tensor. */
static ql_status check_keys(ql_job_reader *r, const ql_yaml *const *fields, ql_hadron_kind kind, const ql_elemental *e)
{
    if (e->derivative_count > 1 && !e->uses_d)
        return ql_fail_at(r->err, ql_yaml_place(r, fields[DERIVATIVES]),
                          "%s has several items, so the formula must use the key `d`",
                          field_text(r, kind, DERIVATIVES));
    for (size_t i = 1; i < e->momentum_count && !e->uses_p; i++)
        for (int axis = 0; axis < 3; axis++)
            if (!e->uses_axis[axis] && e->momenta[i].n[axis] != e->momenta[0].n[axis])
                return ql_fail_at(r->err, ql_yaml_place(r, fields[MOMENTA]),
                                  "%s has several items, so the formula must use the key `p`, or `x`, `y` and `z`",
                                  field_text(r, kind, MOMENTA));
    return QL_OK;
}

static ql_status read_elemental(ql_job_reader *r, const ql_yaml *key, ql_hadron_kind kind, ql_elemental *e,
                                ql_elemental_formula *out)
{
    enum { KEY_X = 1, KEY_AFTER_Z = 4 };
    static const ql_derivative_pattern NO_DERIVATIVES = {{0}};
    if (e->place.file)
        return ql_fail_at(r->err, ql_yaml_place(r, key), "the elemental `%s` is declared twice: it is also at %s:%u",
                          KINDS[kind], e->place.file, e->place.line);
    *e = (ql_elemental){ql_yaml_place(r, key), .phase = 1, .derivatives = &NO_DERIVATIVES, .derivative_count = 1};
    const ql_yaml *fields[FIELD_COUNT] = {[FORMULA] = key + 1};
    if (key[1].kind == QL_YAML_MAPPING)
        QL_TRY(ql_read_fields(r, key + 1, ql_arena_printf(r->scratch, "the elemental `%s`", KINDS[kind]), FIELDS,
                              FIELD_COUNT, fields));
    if (!fields[FORMULA])
        return ql_fail_at(r->err, e->place, "the elemental `%s` needs a `formula`", KINDS[kind]);
    if (fields[MOMENTA])
        QL_TRY(read_momenta(r, fields[MOMENTA], field_text(r, kind, MOMENTA), e));
    if (fields[DERIVATIVES])
        QL_TRY(read_derivatives(r, fields[DERIVATIVES], kind, e));
    if (fields[PHASE])
        QL_TRY(ql_read_sign(r, fields[PHASE], field_text(r, kind, PHASE), &e->phase));
    out->node = fields[FORMULA];
    QL_TRY(ql_read_formula_of(r, key, out->node,
                              ql_arena_printf(r->scratch, "(t,x,y,z%s%s)[i,j%s]", fields[MOMENTA] ? ",p" : "",
                                              fields[DERIVATIVES] ? ",d" : "", kind == QL_BARYON ? ",k" : ""),
                              &out->formula));
    const ql_vocabulary *vocabulary = &r->draft.job->vocabulary;
    for (int axis = 0; axis < 3; axis++)
        e->uses_axis[axis] = ql_formula_uses_key(vocabulary, out->formula, KEY_X + axis);
    e->uses_p = fields[MOMENTA] && ql_formula_uses_key(vocabulary, out->formula, KEY_AFTER_Z);
    e->uses_d = fields[DERIVATIVES] && ql_formula_uses_key(vocabulary, out->formula, KEY_AFTER_Z + !!fields[MOMENTA]);
    return check_keys(r, fields, kind, e);
}

ql_status ql_read_elementals(ql_job_reader *r, ql_elemental elementals[2], ql_elemental_formula formulas[2])
{
    QL_EACH (const ql_yaml *, key, &r->sections[QL_SECTION_ELEMENTALS]) {
        const ql_yaml *values[QL_COUNT(KINDS)];
        ql_yaml entry = {QL_YAML_MAPPING, .count = 2, .items = *key};
        QL_TRY(ql_read_fields(r, &entry, "`elementals`", KINDS, QL_COUNT(KINDS), values));
        ql_hadron_kind kind = values[QL_MESON] ? QL_MESON : QL_BARYON;
        QL_TRY(read_elemental(r, *key, kind, &elementals[kind], &formulas[kind]));
    }
    return QL_OK;
}

ql_status ql_check_elemental_fields(ql_job_reader *r, const ql_elemental_formula formulas[2])
{
    const ql_job *job = r->draft.job;
    for (ql_hadron_kind kind = QL_MESON; kind <= QL_BARYON; kind++) {
        const ql_expr *root = formulas[kind].formula ? formulas[kind].formula->root : NULL;
        for (const ql_expr *expr = root; root && expr < root + root->size; expr++)
            if (expr->kind == QL_EXPR_USE && job->symbols[expr->use.symbol].has_fields)
                return ql_fail_at(r->err, ql_expr_place(job, expr),
                                  "the elemental `%s` cannot hold quark fields, but has `%s`", KINDS[kind],
                                  job->symbols[expr->use.symbol].name);
    }
    return QL_OK;
}
