/* The fields `adjoint` and `hermitian` of an entry of `tensors`. They name other things, so they are read last. */
#include "formula/constant_matrix.h"
#include "io/job/reader.h"
#include "ir/adjoint.h"

#include <string.h>

enum { MOST_VISITS = 1 << 20, MOST_DEPTH = 400 };

typedef QL_VEC(ql_key_step) program;

/* A product so far: a term of ir/adjoint.h whose tensor may be still to come. */
typedef struct monomial {
    ql_adjoint_term term; /* Its entry is QL_NONE for a number. */
    program conditions;   /* Steps that leave nothing on the stack. */
    program keys;
} monomial;

typedef QL_VEC(monomial) polynomial;

/* How a formula is seen from the entry. */
typedef struct view {
    const program *scope; /* Its keys, in terms of the entry's. */
    int open_count;       /* -1 for the `adjoint` itself, whose indices are implied. */
    bool transposed;
    int depth;
} view;

typedef struct expander {
    ql_job_reader *r;
    const ql_entry *entry;
    ql_place place;
    size_t visits;
} expander;

static ql_status refuse(const expander *x, const ql_expr *expr, const char *fault)
{
    ql_place place = ql_expr_place(x->r->draft.job, expr);
    return ql_fail_at(x->r->err, place.file ? place : x->place,
                      "the `adjoint` of `%s` must be a stored matrix times a number, or a sum of such, but %s",
                      x->entry->name, fault);
}

static ql_status count_visits(expander *x, size_t visits, int depth)
{
    x->visits += visits;
    if (x->visits <= MOST_VISITS && depth <= MOST_DEPTH)
        return QL_OK;
    return ql_fail_at(x->r->err, x->place, "the `adjoint` of `%s` is too large, or its definitions form a cycle",
                      x->entry->name);
}

/* A program past the limit stops growing, and is refused once its term is complete. */
static void append(const expander *x, program *to, const ql_key_step *steps, size_t count)
{
    for (size_t i = 0; i < count && to->count <= QL_MAX_ADJOINT_STEPS; i++)
        QL_PUSH(x->r->scratch, to, steps[i]);
}

static program joined(const expander *x, program first, program second)
{
    program both = {0};
    append(x, &both, first.items, first.count);
    append(x, &both, second.items, second.count);
    return both;
}

static program key_program(const expander *x, const view *v, uint32_t key)
{
    const struct ql_interned *own = &x->r->draft.job->vocabulary.keys.strings.items[key];
    program filled = {0};
    for (const ql_key_step *step = own->bytes, *end = step + own->size / sizeof *step; step < end; step++)
        if (step->operation == '$')
            append(x, &filled, v->scope[step->operand].items, v->scope[step->operand].count);
        else
            append(x, &filled, step, 1);
    return filled;
}

static program ending_in(const expander *x, program key, ql_key_step last)
{
    return joined(x, key, (program){&last, 1, 1});
}

static monomial number(ql_complex value)
{
    return (monomial){.term = {.factor = value, .entry = QL_NONE}};
}

static ql_status expand(expander *x, const ql_expr *expr, view v, polynomial *out);

static ql_status expand_definition(expander *x, const ql_symbol *symbol, view v, polynomial *out)
{
    for (size_t i = 0; i < (symbol->cases ? symbol->cases->keys.count : 1); i++) {
        size_t first = out->count;
        QL_TRY(expand(x, symbol->formulas[i].root, v, out));
        for (monomial *m = out->items + first; symbol->cases && m < out->items + out->count; m++) {
            ql_key_step test = {'=', (int64_t)symbol->cases->keys.items[i]};
            m->conditions = joined(x, ending_in(x, v.scope[0], test), m->conditions);
        }
    }
    return QL_OK;
}

static ql_status expand_use(expander *x, const ql_expr *use, view v, polynomial *out)
{
    const ql_vocabulary *vocabulary = &x->r->draft.job->vocabulary;
    const ql_symbol *symbol = &x->r->draft.symbols.items[use->use.symbol];
    int rank;
    const ql_subscript *index = ql_subscripts_of(vocabulary, use, &rank);
    if (v.open_count < 0 && rank)
        return refuse(x, use, "it has indices; leave them out, or name a definition that has them");
    bool is_matrix = v.open_count < 0 ? symbol->index_count == -1 || symbol->index_count == 2
                                      : v.open_count == 2 && rank == 2 && index[0].number + index[1].number == 1 &&
                                            index[0].number * index[1].number == 0;
    bool is_own_definition = symbol->kind == QL_SYMBOL_DEFINITION && symbol->place.file;
    if (is_matrix ? !is_own_definition && symbol->kind != QL_SYMBOL_ENTRY : !is_own_definition || symbol->index_count)
        return refuse(x, use, ql_arena_printf(x->r->scratch, "it has this use of `%s`", symbol->name));

    const uint32_t *keys = vocabulary->key_lists.strings.items[use->use.keys].bytes;
    program scope[QL_MAX_KEYS] = {{0}};
    for (int k = 0; k < symbol->key_count; k++)
        scope[k] = key_program(x, &v, keys[k]);
    bool transposed = v.transposed != (rank && index[0].number == 1);
    if (is_own_definition)
        return expand_definition(x, symbol, (view){scope, symbol->index_count, transposed, v.depth}, out);
    monomial tensor = {.term = {.factor = 1, .entry = symbol->number, .transposed = transposed}};
    for (int k = 0; k < symbol->key_count; k++)
        append(x, &tensor.keys, scope[k].items, scope[k].count);
    QL_PUSH(x->r->scratch, out, tensor);
    return QL_OK;
}

static ql_status multiply(expander *x, const ql_expr *expr, polynomial a, polynomial b, polynomial *out)
{
    QL_TRY(count_visits(x, a.count * b.count, 0));
    QL_EACH (const monomial, left, &a)
        QL_EACH (const monomial, right, &b) {
            if (left->term.entry != QL_NONE && right->term.entry != QL_NONE)
                return refuse(x, expr, "it multiplies two tensors; a definition by cases can give the number");
            monomial both = left->term.entry != QL_NONE ? *left : *right;
            both.term.factor = left->term.factor * right->term.factor;
            both.conditions = joined(x, left->conditions, right->conditions);
            QL_PUSH(x->r->scratch, out, both);
        }
    return QL_OK;
}

static ql_status expand_product(expander *x, const ql_expr *product, view v, polynomial *out)
{
    polynomial all = {0};
    QL_PUSH(x->r->scratch, &all, number(1));
    QL_EACH_CHILD (child, product) {
        polynomial before = all, factor = {0};
        all = (polynomial){0};
        QL_TRY(expand(x, child, v, &factor));
        QL_TRY(multiply(x, child, before, factor, &all));
    }
    QL_EACH (const monomial, m, &all)
        QL_PUSH(x->r->scratch, out, *m);
    return QL_OK;
}

static ql_status expand_kind(expander *x, const ql_expr *expr, view v, polynomial *out)
{
    monomial scalar = number(expr->kind == QL_EXPR_NUMBER ? expr->number : 1);
    switch (expr->kind) {
    case QL_EXPR_KEY:
        scalar.conditions = ending_in(x, key_program(x, &v, expr->key), (ql_key_step){'f', 0});
        __attribute__((fallthrough));
    case QL_EXPR_NUMBER:
        QL_PUSH(x->r->scratch, out, scalar);
        return QL_OK;
    case QL_EXPR_USE:
        return expand_use(x, expr, v, out);
    case QL_EXPR_PRODUCT:
        return expand_product(x, expr, v, out);
    case QL_EXPR_SUM:
    case QL_EXPR_CONJ:
    case QL_EXPR_ADJ:
        QL_EACH_CHILD (child, expr)
            QL_TRY(expand(x, child, v, out));
        return QL_OK;
    default:
        return refuse(x, expr, "it has a `sum`, `mean` or `boundary`, or a key in a divisor or a root");
    }
}

/* Appends the terms of a tree to `out`. */
static ql_status expand(expander *x, const ql_expr *expr, view v, polynomial *out)
{
    size_t first = out->count;
    QL_TRY(count_visits(x, 1, ++v.depth));
    QL_TRY(expand_kind(x, expr, v, out));
    bool conjugates = expr->kind == QL_EXPR_CONJ || expr->kind == QL_EXPR_ADJ;
    for (size_t i = first; i < out->count; i++) {
        ql_adjoint_term *term = &out->items[i].term;
        term->conjugated ^= conjugates;
        term->factor = (expr->is_negated ? -1 : 1) * (conjugates ? conj(term->factor) : term->factor);
    }
    return QL_OK;
}

static ql_status keep_terms(expander *x, const ql_expr *root, const polynomial *all, ql_entry *entry)
{
    ql_arena *arena = x->r->draft.arena;
    ql_adjoint_term *terms = QL_NEW(arena, ql_adjoint_term, all->count);
    program steps = {0};
    for (size_t i = 0; i < all->count; i++) {
        program own = joined(x, all->items[i].conditions, all->items[i].keys);
        terms[i] = all->items[i].term;
        if (terms[i].entry == QL_NONE)
            return refuse(x, root, "it has a term without a tensor");
        if (!ql_is_finite(terms[i].factor) || own.count > QL_MAX_ADJOINT_STEPS)
            return refuse(x, root, "its factor overflows, or its keys are too long");
        terms[i].first_step = (uint32_t)steps.count;
        terms[i].step_count = (uint32_t)own.count;
        QL_EACH (const ql_key_step, step, &own)
            QL_PUSH(arena, &steps, *step);
    }
    entry->adjoint = terms;
    entry->adjoint_count = all->count;
    entry->adjoint_steps = steps.items;
    entry->adjoint_step_count = steps.count;
    return QL_OK;
}

static ql_status read_adjoint(ql_job_reader *r, const ql_claim_fields *fields, ql_entry *entry)
{
    ql_head head = fields->head;
    ql_formula formula;
    head.implies_indices = true;
    QL_TRY(ql_read_formula(r, fields->adjoint, &head, &formula));
    expander x = {r, entry, .place = ql_yaml_place(r, fields->adjoint)};
    program scope[QL_MAX_KEYS] = {{0}};
    for (int k = 0; k < entry->key_count; k++)
        append(&x, &scope[k], &(ql_key_step){'$', k}, 1);
    polynomial all = {0};
    QL_TRY(expand(&x, formula.root, (view){scope, .open_count = -1}, &all));
    return keep_terms(&x, formula.root, &all, entry);
}

static ql_status read_hermitian(ql_job_reader *r, const ql_yaml *node, ql_entry *entry)
{
    ql_text text;
    QL_TRY(ql_read_text(r, node, ql_arena_printf(r->scratch, "`hermitian` of `%s`", entry->name), &text));
    if (strcmp(text.chars, "g5") != 0)
        return ql_fail_at(r->err, ql_yaml_place(r, node),
                          "`hermitian` of `%s` must be `g5`, but is `%.100s`; a Hermitian matrix is its own `adjoint`",
                          entry->name, text.chars);
    entry->g5 = ql_constant_matrix(&r->draft, r->draft.job->g5, &entry->spins);
    if (entry->g5)
        return QL_OK;
    return ql_fail_at(r->err, ql_yaml_place(r, node),
                      "`hermitian` of `%s` needs the numbers of `g5` before any data are read; give that as a square "
                      "matrix of `values`, or define it as a product of such",
                      entry->name);
}

ql_status ql_read_claims(ql_job_reader *r)
{
    QL_EACH (const ql_claim_fields, fields, &r->claims) {
        ql_entry *entry = &r->draft.entries[fields->entry];
        if (fields->adjoint)
            QL_TRY(read_adjoint(r, fields, entry));
        if (fields->hermitian)
            QL_TRY(read_hermitian(r, fields->hermitian, entry));
    }
    return QL_OK;
}
