#include "operators/sinks/matrices.h"

#include "operators/channels/build.h"
#include "operators/sinks/coefficients.h"
#include "operators/sinks/members.h"

typedef struct writer {
    ql_arena *arena;
    ql_error *err;
    ql_ordinary_job *out;
    ql_state_space space;
    ql_member_writer members;
    const ql_channel *channel;
    ql_channel_operators operators; /* Of that channel. */
} writer;

typedef struct hadron_term {
    const ql_variable *variables;
    int degree;
    ql_complex coefficient;
} hadron_term;

static int compare_terms(const void *left, const void *right)
{
    const hadron_term *a = left, *b = right;
    for (int i = 0; i < a->degree && i < b->degree; i++)
        if (a->variables[i] != b->variables[i])
            return QL_COMPARE(a->variables[i], b->variables[i]);
    return a->degree - b->degree;
}

/* The hadrons keep their order, which `adj` reverses. The terms are sorted, so that an operator's formula stays the
 * same when the job gains others, and `--extend` knows it again. */
static ql_status write_sink(writer *w, ql_polynomial state, ql_formula_terms *terms)
{
    QL_VEC(hadron_term) sorted = {0};
    QL_EACH (const ql_polynomial_term, term, &state) {
        hadron_term next = {.coefficient = term->coefficient};
        next.variables = ql_ring_monomial(&w->space.ring, term->monomial, &next.degree);
        QL_PUSH(w->arena, &sorted, next);
    }
    QL_SORT(&sorted, compare_terms);
    QL_EACH (const hadron_term, term, &sorted) {
        const char *product = "", *factor;
        for (int i = 0; i < term->degree; i++) {
            QL_TRY(ql_write_hadron_sink(&w->members, ql_variable_hadron(term->variables[i]), &factor, w->err));
            product = i ? ql_arena_printf(w->arena, "%s %s", product, factor) : factor;
        }
        QL_PUSH(w->arena, terms, ql_term_text(w->arena, conj(term->coefficient), product));
    }
    return QL_OK;
}

static const char *matrix_name(const writer *w, const ql_irrep_operators *irrep, ql_momentum p)
{
    return ql_arena_printf(w->arena, "%s/P%d_%d_%d/%s", w->channel->name, p.n[0], p.n[1], p.n[2], irrep->irrep->name);
}

/* "rho_P0_1_1_B1_3(partner,t)" is the third operator of a matrix, by cases of its partners. */
static ql_status define_operator(writer *w, const ql_irrep_operators *irrep, size_t number, const char **name)
{
    ql_formula_terms *cases = QL_NEW(w->arena, ql_formula_terms, irrep->partner_count);
    for (size_t i = 0; i < irrep->partner_count; i++)
        QL_TRY(write_sink(w, irrep->operators.items[number].states[i], &cases[i]));
    *name = ql_take_name(w->out, ql_arena_printf(w->arena, "%s_%zu", matrix_name(w, irrep, irrep->frame), number + 1));
    QL_PUSH(w->arena, &w->out->definitions,
            (ql_written_definition){ql_arena_printf(w->arena, "%s(partner,t)", *name), w->channel->place, cases,
                                    irrep->partner_count});
    return QL_OK;
}

/* With `partners: mean`, the first partner stands for all. */
static void add_matrix(writer *w, const ql_irrep_operators *irrep, const char *const *operators, size_t partner)
{
    const ql_channel *channel = w->channel;
    size_t count = irrep->operators.count;
    bool is_mean = channel->partners == QL_PARTNERS_MEAN, has_copies = is_mean && irrep->partner_count > 1;
    const char *key = has_copies ? "partner" : ql_arena_printf(w->arena, "%zu", partner);
    const char **names = QL_NEW(w->arena, const char *, count), **rows = QL_NEW(w->arena, const char *, count);
    ql_row_hadrons *hadrons = QL_NEW(w->arena, ql_row_hadrons, count);
    for (size_t i = 0; i < count; i++) {
        names[i] = irrep->operators.items[i].name;
        rows[i] = ql_arena_printf(w->arena, "%s(%s,t)", operators[i], key);
        hadrons[i] = irrep->operators.items[i].hadrons;
    }
    ql_irrep_partner own = irrep->partners[partner];
    const char *name = matrix_name(w, irrep, own.momentum);
    ql_written_matrix matrix = {
        channel->partners == QL_PARTNERS_ALL ? ql_arena_printf(w->arena, "%s/row%d", name, own.row + 1) : name,
        channel->place,
        has_copies ? ql_arena_printf(w->arena, "partner in 0..%zu", irrep->partner_count - 1) : NULL,
        names,
        rows,
        count,
        {.channel = channel->name,
         .irrep = irrep->irrep->name,
         .flavour = w->operators.flavour,
         .momentum = {own.momentum.n[0], own.momentum.n[1], own.momentum.n[2]},
         .irrep_row = is_mean ? 0 : own.row + 1,
         .twice_isospin = channel->i2,
         .twice_i3 = channel->twice_i3,
         .g_parity = channel->g_parity,
         .baryon_number = w->operators.baryon_number,
         .rows = hadrons}};
    QL_PUSH(w->arena, &w->out->matrices, matrix);
}

static ql_status write_irrep(writer *w, const ql_irrep_operators *irrep)
{
    const char **operators = QL_NEW(w->arena, const char *, irrep->operators.count);
    for (size_t i = 0; i < irrep->operators.count; i++)
        QL_TRY(define_operator(w, irrep, i, &operators[i]));
    for (size_t i = 0; i < (w->channel->partners == QL_PARTNERS_ALL ? irrep->partner_count : 1); i++)
        add_matrix(w, irrep, operators, i);
    return QL_OK;
}

ql_status ql_write_channels(ql_draft *draft, const ql_operator_sections *sections, ql_ordinary_job *out)
{
    ql_arena *arena = draft->arena;
    *out = (ql_ordinary_job){.draft = draft};
    ql_hadron_catalog catalog;
    QL_TRY(ql_hadron_catalog_fill(arena, draft->job, sections->hadrons, sections->hadron_count, &catalog, draft->err));
    writer w = {
        arena, draft->err, out, {&catalog, {.arena = arena}}, .members = {out, &catalog, .basis = sections->basis}};
    for (ql_hadron_kind kind = QL_MESON; kind <= QL_BARYON; kind++)
        ql_elemental_finder_init(&w.members.finders[kind], arena, &sections->elementals[kind], kind);
    size_t terms = 0;
    for (size_t i = 0; i < sections->channel_count; i++) {
        w.channel = &sections->channels[i];
        QL_TRY(ql_build_channel(arena, &w.space, w.channel, &terms, &w.operators, w.err));
        QL_EACH (ql_irrep_operators, irrep, &w.operators.irreps)
            QL_TRY(write_irrep(&w, irrep));
    }
    return ql_check_all_stored(w.members.finders, w.err);
}
