#include "operators/hadrons/formulas.h"

#include "base/text.h"
#include "formula/key_table.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_FACTORS = 1 << 20 }; /* Written on the way to one member. */

typedef struct writer {
    ql_arena *arena;
    const ql_job *job;
    const ql_hadron *hadron;
    ql_error *err;
    ql_key_table keys;
    size_t uses, factors;
} writer;

/* One use of a formula. */
typedef struct instance {
    writer *w;
    uint32_t scope[QL_MAX_SCOPE];
    int scope_count, open_count;
    const char *const *open;
    size_t serial; /* Keeps its summed indices apart from those of other uses. */
} instance;

static ql_status write_expr(instance *in, const ql_expr *expr, ql_written_terms *out);

static ql_status count_factors(writer *w, size_t count)
{
    w->factors += count + 1;
    if (w->factors <= MOST_FACTORS)
        return QL_OK;
    return ql_fail_at(w->err, w->hadron->place,
                      "the formula of `%s` is too large: with its quark fields written out, the limit is %s factors",
                      w->hadron->name, ql_count_text(MOST_FACTORS).text);
}

static ql_status read_key(void *context, const ql_expr *expr, int64_t *value)
{
    const instance *in = context;
    writer *w = in->w;
    return ql_key_run_constant(&w->keys, &w->job->vocabulary, expr->key, in->scope, ql_expr_place(w->job, expr), value,
                               w->err);
}

static ql_status run_key(const instance *in, const ql_expr *expr, uint32_t key, uint32_t *value)
{
    writer *w = in->w;
    return ql_key_run(&w->keys, &w->job->vocabulary, key, in->scope, ql_expr_place(w->job, expr), value, w->err);
}

static ql_status add_factor(writer *w, ql_written_factor factor, ql_written_terms *out)
{
    QL_PUSH(w->arena, out, (ql_written_term){1, QL_COPY(w->arena, &factor, 1), 1});
    return count_factors(w, 1);
}

static const char *index_text(const instance *in, ql_subscript subscript)
{
    if (subscript.number < 0)
        return ql_arena_printf(in->w->arena, "%" PRId64, -1 - subscript.number);
    if (subscript.number < in->open_count)
        return in->open[subscript.number];
    return ql_arena_printf(in->w->arena, "%s_%zu", ql_name_text(&in->w->job->vocabulary, subscript.name), in->serial);
}

static const char *arguments_of(const instance *use)
{
    ql_arena *arena = use->w->arena;
    const char *text = "";
    for (int i = 0; i < use->scope_count; i++)
        text = ql_arena_printf(arena, "%s%c%s%s", text, i ? ',' : '(', ql_key_text(&use->w->keys, use->scope[i], arena),
                               i + 1 == use->scope_count ? ")" : "");
    for (int i = 0; i < use->open_count; i++)
        text =
            ql_arena_printf(arena, "%s%c%s%s", text, i ? ',' : '[', use->open[i], i + 1 == use->open_count ? "]" : "");
    return text;
}

static ql_status write_definition(instance *use, const ql_symbol *symbol, ql_place place, ql_written_terms *out)
{
    writer *w = use->w;
    uint32_t at = 0;
    if (symbol->cases) {
        bool is_constant = ql_key_dependence(&w->keys, use->scope[0]) == QL_ON_NOTHING;
        at =
            is_constant ? ql_number_find(symbol->cases, (uint64_t)w->keys.keys.items[use->scope[0]].constant) : QL_NONE;
    }
    if (at == QL_NONE)
        return ql_fail_at(w->err, place, "`%s` has no case %s, which the hadron `%s` needs", symbol->name,
                          ql_key_text(&w->keys, use->scope[0], w->arena), w->hadron->name);
    use->serial = ++w->uses;
    return write_expr(use, symbol->formulas[at].root, out);
}

static ql_status write_use(const instance *in, const ql_expr *expr, ql_written_terms *out)
{
    writer *w = in->w;
    const ql_symbol *symbol = &w->job->symbols[expr->use.symbol];
    const uint32_t *programs = w->job->vocabulary.key_lists.strings.items[expr->use.keys].bytes;
    ql_place place = ql_expr_place(w->job, expr);
    instance *use = QL_NEW(w->arena, instance, 1);
    *use = (instance){w, .scope_count = symbol->key_count};
    for (int i = 0; i < symbol->key_count; i++)
        QL_TRY(run_key(in, expr, programs[i], &use->scope[i]));
    const ql_subscript *subscripts = ql_subscripts_of(&w->job->vocabulary, expr, &use->open_count);
    const char **open = QL_NEW(w->arena, const char *, (size_t)use->open_count);
    for (int i = 0; i < use->open_count; i++)
        open[i] = index_text(in, subscripts[i]);
    use->open = open;
    if (symbol->kind == QL_SYMBOL_CURRENT)
        return ql_fail_at(w->err, place, "the hadron `%s` cannot hold the current `%s`, which has no adjoint",
                          w->hadron->name, symbol->name);
    if (symbol->kind == QL_SYMBOL_DEFINITION && symbol->has_fields)
        return write_definition(use, symbol, place, out);
    if (!symbol->has_fields)
        return add_factor(w, (ql_written_factor){symbol->name, .arguments = arguments_of(use)}, out);
    return add_factor(w,
                      (ql_written_factor){NULL, arguments_of(use), ql_flavour_of_quark(w->job, symbol->number),
                                          symbol->kind == QL_SYMBOL_ANTIFIELD, 0},
                      out);
}

static ql_status write_product(instance *in, const ql_expr *product, ql_written_terms *out)
{
    writer *w = in->w;
    ql_written_terms terms = {0};
    QL_PUSH(w->arena, &terms, (ql_written_term){1, QL_NEW(w->arena, ql_written_factor, 1), 0});
    QL_EACH_CHILD (child, product) {
        ql_written_terms left = terms, right = {0};
        QL_TRY(write_expr(in, child, &right));
        terms = (ql_written_terms){0};
        for (size_t i = 0; i < left.count * right.count; i++) {
            ql_written_term a = left.items[i / right.count], b = right.items[i % right.count];
            QL_TRY(count_factors(w, a.count + b.count));
            ql_written_factor *factors = QL_NEW(w->arena, ql_written_factor, a.count + b.count);
            for (size_t k = 0; k < a.count + b.count; k++)
                factors[k] = k < a.count ? a.items[k] : b.items[k - a.count];
            QL_PUSH(w->arena, &terms, (ql_written_term){a.coefficient * b.coefficient, factors, a.count + b.count});
        }
    }
    QL_EACH (ql_written_term, term, &terms)
        QL_PUSH(w->arena, out, *term);
    return QL_OK;
}

/* Of `adj` or `conj`. */
static ql_status write_adjoint(instance *in, const ql_expr *expr, ql_written_terms *out)
{
    size_t first = out->count;
    QL_TRY(write_expr(in, expr + 1, out));
    for (ql_written_term *term = out->items + first; term < out->items + out->count; term++) {
        ql_written_factor *reversed = QL_NEW(in->w->arena, ql_written_factor, term->count);
        for (size_t k = 0; k < term->count; k++) {
            reversed[k] = term->items[term->count - 1 - k];
            reversed[k].adjoints++;
            if (expr->kind == QL_EXPR_CONJ && !reversed[k].name)
                return ql_fail_at(in->w->err, ql_expr_place(in->w->job, expr),
                                  "`conj` cannot take quark fields; an operator's adjoint is `adj(...)`");
        }
        *term = (ql_written_term){conj(term->coefficient), reversed, term->count};
    }
    return QL_OK;
}

/* Counts the combinations of its own binding and of those that follow it. */
static ql_status write_sum_over(instance *in, const ql_expr *expr, ql_written_terms *out, double *copies)
{
    writer *w = in->w;
    const ql_tuples *tuples;
    QL_TRY(ql_binding_tuples(&w->keys, &w->job->vocabulary, expr->binding, in->scope, ql_expr_place(w->job, expr),
                             &tuples, w->err));
    int key_count = expr->binding->key_count, first = in->scope_count;
    int64_t *values = QL_NEW(w->arena, int64_t, (size_t)key_count);
    in->scope_count += key_count;
    for (size_t way = 0; (double)way < ql_arrangement_count(tuples, key_count); way++) {
        ql_arrangement(tuples, key_count, way, values);
        for (int i = 0; i < key_count; i++)
            in->scope[first + i] = ql_key_integer(&w->keys, values[i]);
        bool has_more = expr[1].kind == QL_EXPR_SUM_OVER;
        *copies += !has_more;
        QL_TRY(has_more ? write_sum_over(in, expr + 1, out, copies) : write_expr(in, expr + 1, out));
    }
    in->scope_count = first;
    return QL_OK;
}

/* `*factor` is what the new terms have yet to be multiplied by. */
static ql_status write_node(instance *in, const ql_expr *expr, ql_written_terms *out, ql_complex *factor)
{
    writer *w = in->w;
    uint32_t key;
    double copies = 0;
    switch (expr->kind) {
    case QL_EXPR_BOUNDARY:
        QL_TRY(run_key(in, expr, expr->key, &key));
        return add_factor(w,
                          (ql_written_factor){"boundary", .arguments = ql_arena_printf(
                                                              w->arena, "(%s)", ql_key_text(&w->keys, key, w->arena))},
                          out);
    case QL_EXPR_USE:
        return write_use(in, expr, out);
    case QL_EXPR_SUM:
        QL_EACH_CHILD (child, expr)
            QL_TRY(write_expr(in, child, out));
        return QL_OK;
    case QL_EXPR_PRODUCT:
        return write_product(in, expr, out);
    case QL_EXPR_CONJ:
    case QL_EXPR_ADJ:
        return write_adjoint(in, expr, out);
    case QL_EXPR_SUM_OVER:
    case QL_EXPR_MEAN_OVER:
        QL_TRY(write_sum_over(in, expr, out, &copies));
        *factor = expr->kind == QL_EXPR_MEAN_OVER ? 1 / copies : 1;
        return QL_OK;
    default:
        QL_PUSH(w->arena, out, (ql_written_term){.coefficient = 1});
        QL_TRY(count_factors(w, 0));
        return ql_constant_value(expr, (ql_key_reader){read_key, in}, ql_expr_place(w->job, expr), factor, w->err);
    }
}

/* Appends its terms. */
static ql_status write_expr(instance *in, const ql_expr *expr, ql_written_terms *out)
{
    size_t first = out->count;
    ql_complex factor = 1;
    QL_TRY(write_node(in, expr, out, &factor));
    for (size_t i = first; i < out->count; i++) {
        out->items[i].coefficient *= expr->is_negated ? -factor : factor;
        if (!ql_is_finite(out->items[i].coefficient))
            return ql_fail_at(in->w->err, ql_expr_place(in->w->job, expr),
                              "this constant overflows: the limit is 1e308");
    }
    return QL_OK;
}

ql_status ql_write_out_hadron(ql_arena *arena, const ql_job *job, const ql_hadron *hadron, ql_momentum stored,
                              int component, ql_written_terms *terms, ql_error *err)
{
    writer w = {arena, job, hadron, .err = err};
    ql_key_table_init(&w.keys, arena, job);
    instance whole = {&w, .scope_count = QL_SINK_COMPONENT + (hadron->spins->j2 > 1), hadron->formula->open_count,
                      (const char *[]){"s"}, 0};
    whole.scope[QL_SINK_T] = ql_key_time(&w.keys, 1, 1);
    for (int axis = 0; axis < 3; axis++)
        whole.scope[QL_SINK_X + axis] = ql_key_integer(&w.keys, stored.n[axis]);
    whole.scope[QL_SINK_COMPONENT] = ql_key_integer(&w.keys, component);
    *terms = (ql_written_terms){0};
    return write_expr(&whole, hadron->formula->root, terms);
}

static bool is_antiquark(const ql_written_factor *field)
{
    return field->is_bar != field->adjoints % 2;
}

void ql_count_flavours(const ql_written_term *term, int *net)
{
    QL_EACH (const ql_written_factor, factor, term)
        if (!factor->name)
            net[factor->flavour] += is_antiquark(factor) ? -1 : 1;
}

ql_status ql_lower_written(ql_arena *arena, const ql_hadron *hadron, double weight, ql_written_terms *terms,
                           ql_error *err)
{
    writer w = {arena, .hadron = hadron, .err = err};
    ql_written_terms lowered = {0};
    QL_EACH (const ql_written_term, term, terms) {
        for (size_t k = 0; k < term->count; k++) {
            bool is_bar = is_antiquark(&term->items[k]);
            if (term->items[k].name || term->items[k].flavour != (is_bar ? QL_DOWN : QL_UP))
                continue;
            QL_TRY(count_factors(&w, term->count));
            ql_written_factor *factors = QL_COPY(arena, term->items, term->count);
            factors[k].flavour = is_bar ? QL_UP : QL_DOWN;
            QL_PUSH(arena, &lowered,
                    (ql_written_term){term->coefficient * (is_bar ? -weight : weight), factors, term->count});
        }
    }
    *terms = lowered;
    return QL_OK;
}
