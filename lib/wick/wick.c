/* The order of the stages, and the correlators' layout. */
#include "wick/wick.h"

#include "wick/expander.h"

#include <stdio.h>
#include <string.h>

enum { MOST_PAIRS_TRIED = 4096, MOST_WARNINGS = 20 };

typedef struct side {
    ql_body *bodies; /* [copy][count] */
    size_t count;
    double terms;
    uint32_t shape; /* Of its open indices. */
} side;

typedef struct request_state {
    side rows, columns;
    bool has_diagrams;
    bool *is_coupled; /* For each row of a matrix: it has diagrams with a column that is not its own adjoint. */
} request_state;

static ql_status resolve_member(ql_expander *x, const ql_member *member, bool is_adjoint, ql_body *body,
                                ql_traits *traits)
{
    uint32_t scope[QL_MAX_SCOPE] = {[QL_SCOPE_T] = is_adjoint ? x->t0 : x->t,
                                    [QL_SCOPE_T0] = x->t0,
                                    [QL_SCOPE_DT] = is_adjoint ? ql_key_time(&x->keys, 0, 0) : x->dt};
    for (int i = 0; i < member->family_key_count; i++)
        scope[QL_SCOPE_TIMES + i] = ql_key_integer(&x->keys, member->family_keys[i]);
    QL_TRY(ql_resolve(x, member->formula, scope, QL_SCOPE_TIMES + member->family_key_count, body, traits));
    body->is_adjoint = is_adjoint;
    return is_adjoint ? ql_resolve_adjoint(x, ql_expr_place(x->job, member->formula->root), traits) : QL_OK;
}

static bool is_complete(const ql_shape *shape)
{
    for (int axis = 0; axis < shape->rank; axis++)
        if (!shape->length[axis])
            return false;
    return true;
}

static ql_status resolve_side(ql_expander *x, const ql_members *members, size_t copies, bool is_adjoint, side *s)
{
    *s = (side){QL_NEW(x->scratch, ql_body, copies * members->count), members->count, 0, QL_NONE};
    for (size_t i = 0; i < copies * s->count; i++) {
        ql_traits traits;
        QL_TRY(resolve_member(x, &members->items[i], is_adjoint, &s->bodies[i], &traits));
        s->terms += traits.terms[QL_CLOSED];
        if (s->terms > QL_MAX_TERMS)
            return ql_too_large(x, "terms", QL_MAX_TERMS);
        uint32_t shape = s->bodies[i].shape;
        if (s->shape == QL_NONE || !is_complete(ql_shape_at(x, s->shape)))
            s->shape = shape;
        else if (shape != s->shape && is_complete(ql_shape_at(x, shape)))
            return ql_fail_at(x->err, ql_expr_place(x->job, members->items[i].formula->root),
                              "the open indices have the shape %s here, but %s earlier in `%s`",
                              ql_shape_text(x, shape), ql_shape_text(x, s->shape), x->name);
    }
    return QL_OK;
}

static ql_status resolve_request(ql_expander *x, const ql_request *request, request_state *state)
{
    QL_TRY(resolve_side(x, &request->rows, request->copies, false, &state->rows));
    const ql_members *columns = request->columns.count ? &request->columns : &request->rows;
    bool is_adjoint = !request->columns.count || request->adjoint_columns;
    if (request->is_matrix)
        QL_TRY(resolve_side(x, columns, request->copies, is_adjoint, &state->columns));
    x->terms_to_write += state->rows.terms + state->columns.terms;
    x->closed_terms += state->rows.terms + state->columns.terms;
    if (request->is_matrix)
        x->closed_terms += (double)state->rows.count * (double)state->columns.count * (double)request->copies;
    return x->closed_terms > QL_MAX_TERMS ? ql_too_large(x, "terms", QL_MAX_TERMS) : QL_OK;
}

static void add_index_axes(ql_expander *x, const ql_formula *formula, uint32_t shape, ql_axis *axes, int *rank)
{
    int earlier = *rank;
    for (int i = 0; i < formula->open_count; i++) {
        const char *label = formula->open_names[i];
        for (int axis = 0; axis < earlier; axis++)
            if (!strcmp(axes[axis].label, label))
                label = ql_arena_printf(x->result, "%s'", label);
        axes[(*rank)++] = (ql_axis){label, ql_shape_at(x, shape)->length[i], NULL};
    }
}

/* Gives the shape of one target too: the whole correlator, or one element of a matrix. */
static ql_status lay_out(ql_expander *x, const ql_request *request, const request_state *state, ql_correlator *out,
                         uint32_t *shape)
{
    const ql_members *rows = &request->rows, *columns = request->columns.count ? &request->columns : rows;
    ql_axis axes[2 + 2 * QL_MAX_RANK] = {{"row", (int64_t)rows->count, rows->names},
                                         {"column", (int64_t)columns->count, columns->names}};
    int first = request->is_matrix ? 2 : 0, rank = first;
    add_index_axes(x, rows->items->formula, state->rows.shape, axes, &rank);
    if (request->is_matrix)
        add_index_axes(x, columns->items->formula, state->columns.shape, axes, &rank);
    if (rank - first > QL_MAX_RANK)
        return ql_too_large(x, "open indices", QL_MAX_RANK);
    int64_t lengths[QL_MAX_RANK] = {0};
    for (int axis = first; axis < rank; axis++)
        lengths[axis - first] = axes[axis].length;
    *shape = ql_shape_number(x, rank - first, lengths);
    *out = (ql_correlator){
        request->name,        QL_COPY(x->result, axes, (size_t)rank),       rank, request->quantum_numbers,
        request->separations, .separation_count = request->separation_count};
    return QL_OK;
}

static ql_status add_outputs(ql_expander *x, uint32_t shape, size_t count, int64_t *value_count)
{
    const ql_times *times = &x->job->times;
    const ql_shape *s = ql_shape_at(x, shape);
    double pairs = (double)times->source_count * (double)times->separation_count;
    int64_t elements = !is_complete(s) ? 0 : ql_shape_fits(s) ? ql_shape_elements(s) : INT64_MAX;
    if (((double)*value_count + (double)elements * (double)count) * pairs * sizeof(ql_complex) >= 0x1p63)
        return ql_fail_at(x->err, x->place,
                          "`%s` is too large: with the shape %s, the output passes the limit of 2^63 bytes", x->name,
                          ql_shape_text(x, shape));
    for (size_t i = 0; i < count; i++, *value_count += elements)
        ql_add_target(x, shape, QL_NONE, *value_count, QL_NONE);
    return QL_OK;
}

static ql_status list_side(ql_expander *x, const side *s, size_t copy, double weight, ql_arena *arena,
                           ql_operator_list *list)
{
    ql_monomials *operators = QL_NEW(arena, ql_monomials, s->count);
    *list = (ql_operator_list){operators, s->count};
    for (size_t i = 0; i < s->count; i++) {
        QL_TRY(ql_list_terms(x, &s->bodies[copy * s->count + i], QL_OPENING_GROWTH_OF_SIDE, arena, &operators[i]));
        QL_EACH (ql_monomial, term, &operators[i])
            term->coefficient *= weight;
    }
    return QL_OK;
}

/* One of the matrices whose mean is wanted. */
static ql_status add_copy(ql_expander *x, const ql_request *request, request_state *state, size_t copy, uint32_t target)
{
    ql_arena *arena = ql_arena_child(x->scratch);
    ql_operator_list rows, columns;
    QL_TRY(list_side(x, &state->columns, copy, 1, arena, &columns));
    QL_TRY(list_side(x, &state->rows, copy, 1 / (double)request->copies, arena, &rows));
    bool *has_diagrams = QL_NEW(arena, bool, rows.count *columns.count);
    QL_TRY(ql_multiply_operators(x, rows, columns, target, has_diagrams));
    for (size_t i = 0; i < rows.count; i++)
        for (size_t j = 0; j < columns.count; j++, has_diagrams++) {
            state->has_diagrams |= *has_diagrams;
            state->is_coupled[i] |= *has_diagrams && (request->columns.count || i != j || rows.count == 1);
        }
    ql_arena_destroy(arena);
    return QL_OK;
}

static ql_status add_matrix(ql_expander *x, const ql_request *request, request_state *state, uint32_t target)
{
    state->is_coupled = QL_NEW(x->scratch, bool, state->rows.count);
    for (size_t copy = 0; copy < request->copies; copy++)
        QL_TRY(add_copy(x, request, state, copy, target));
    return QL_OK;
}

static void work_on(ql_expander *x, const char *name, ql_place place)
{
    x->name = name;
    x->place = place;
}

static void note_pairings(const ql_expander *x, double pairings, ql_expansion *out)
{
    if (pairings > out->largest.pairings)
        out->largest = (struct ql_largest_entry){x->name, x->place, pairings};
}

static ql_status add_requests(ql_expander *x, request_state *states, ql_expansion *out)
{
    const ql_job *job = x->job;
    for (size_t i = 0; i < job->request_count; i++) {
        work_on(x, job->requests[i].name, job->requests[i].place);
        QL_TRY(resolve_request(x, &job->requests[i], &states[i]));
    }
    ql_correlator *correlators = QL_NEW(x->result, ql_correlator, job->request_count);
    *out = (ql_expansion){.correlators = correlators, .correlator_count = job->request_count};
    for (size_t i = 0; i < job->request_count; i++) {
        const ql_request *request = &job->requests[i];
        request_state *state = &states[i];
        uint32_t shape = 0, target = (uint32_t)x->targets.count;
        work_on(x, request->name, request->place);
        QL_TRY(lay_out(x, request, state, &correlators[i], &shape));
        QL_TRY(add_outputs(x, shape, request->is_matrix ? state->rows.count * state->columns.count : 1,
                           &out->diagrams.value_count));
        double pairings = x->pairings;
        QL_TRY(request->is_matrix ? add_matrix(x, request, state, target)
                                  : ql_add_body(x, state->rows.bodies, target, &state->has_diagrams));
        note_pairings(x, x->pairings - pairings, out);
    }
    return QL_OK;
}

/* Networks need defined tensors, whose terms need networks. */
static ql_status complete(ql_expander *x, ql_expansion *out)
{
    for (size_t defined = 0, contracted = 0; defined < x->definitions.count || contracted < x->contractions.count;) {
        for (; defined < x->definitions.count; defined++) {
            const ql_wick_use *use = x->definitions.items[defined];
            work_on(x, use->symbol->name, use->symbol->place);
            uint32_t target = ql_add_target(x, use->shape, use->tensor, 0, use->traits.level);
            double pairings = x->pairings;
            QL_TRY(ql_add_body(x, use->body, target, &(bool){false}));
            note_pairings(x, x->pairings - pairings, out);
        }
        QL_TRY(ql_make_networks(x, contracted));
        contracted = x->contractions.count;
    }
    return QL_OK;
}

/* An entry whose tensors were all missing at the first pair may still have one at another. */
static ql_status look_further(ql_expander *x, const ql_tensor *tensor, size_t *tries)
{
    const ql_times *times = &x->job->times;
    size_t sources = tensor->dependence == QL_ON_NOTHING ? 0 : times->source_count;
    size_t separations = tensor->dependence == QL_ON_SOURCE ? 1 : times->separation_count;
    for (size_t i = 1; i < sources * separations && *tries < MOST_PAIRS_TRIED; i++, ++*tries) {
        ql_pair pair = {times->sources[i % sources], times->separations[i / sources]};
        ql_status status = ql_ask_shape(x, tensor->entry, tensor->keys, pair);
        if (status != QL_ERR_INPUT)
            return status;
    }
    return QL_OK;
}

static const ql_wick_use *first_without_shape(const ql_expander *x, bool must_be_needed)
{
    QL_EACH (ql_wick_use *, use, &x->uses)
        if ((*use)->shape == QL_NONE && (!must_be_needed || (*use)->tensor != QL_NONE))
            return *use;
    return NULL;
}

/* Fails with the source's own words if a shape that matters is still unknown. */
static ql_status require_shapes(ql_expander *x, ql_expansion *out)
{
    size_t *tries = QL_NEW(x->scratch, size_t, x->job->entry_count);
    QL_EACH (ql_tensor, tensor, &x->tensors)
        if (tensor->kind == QL_TENSOR_STORED && !x->findings->entries[tensor->entry].is_known)
            QL_TRY(look_further(x, tensor, &tries[tensor->entry]));
    if (x->has_late_shape)
        return QL_STOPPED;
    const ql_wick_use *missing = first_without_shape(x, true);
    out->lacks_data = missing != NULL;
    /* A correlator that is zero needs no tensor, but may need one's shape for its own. */
    QL_EACH (ql_target, target, &x->targets)
        if (!missing && !is_complete(target->shape))
            missing = first_without_shape(x, false);
    if (!missing)
        return QL_OK;
    QL_TRY(ql_ask_shape(x, missing->symbol->number, missing->keys, ql_pair_at(&x->job->times, 0)));
    return QL_STOPPED; /* It has come meanwhile. */
}

static void hand_over(ql_expander *x, ql_expansion *out)
{
    uint32_t top = 0;
    QL_EACH (ql_target, target, &x->targets)
        top = target->tensor == QL_NONE ? top : QL_MAX(top, target->level);
    QL_EACH (ql_target, target, &x->targets)
        target->level = target->tensor == QL_NONE ? top : target->level - 1;
    ql_diagrams *d = &out->diagrams;
    ql_hand_over_products(x, d);
    out->pairings = x->pairings;
    bool *has_quark = QL_NEW(x->result, bool, x->job->quark_count);
    for (size_t quark = 0; quark < x->job->quark_count; quark++)
        has_quark[quark] = x->flavours[quark].is_probed;
    out->has_quark = has_quark;
    out->has_open_loops = x->has_open_loop;
    d->times = x->job->times;
    d->entries = x->job->entries;
    d->keys = x->keys.keys.items;
    d->key_count = x->keys.keys.count;
    d->tensors = x->tensors.items;
    d->tensor_count = x->tensors.count;
    d->targets = x->targets.items;
    d->target_count = x->targets.count;
}

static void warn_of_zeros(const ql_job *job, const request_state *states, const ql_warnings *warnings)
{
    size_t count = 0;
    for (size_t i = 0; i < job->request_count; i++)
        if (!states[i].has_diagrams && !ql_is_one_point(job->requests[i].name) && count++ < MOST_WARNINGS)
            ql_warn(warnings, job->requests[i].place,
                    "`%s` is written as zeros, because in none of its terms can all quark fields pair",
                    job->requests[i].name);
    if (count > MOST_WARNINGS)
        ql_warn(warnings, (ql_place){job->files[0].name, 0, 0}, "so are %zu more correlators", count - MOST_WARNINGS);
}

/* A wrong flavour in one row would otherwise give zeros without a word. */
static void warn_of_rows(const ql_job *job, const request_state *states, const ql_warnings *warnings)
{
    size_t count = 0;
    for (size_t i = 0; i < job->request_count; i++) {
        const ql_request *request = &job->requests[i];
        if (!states[i].is_coupled || !states[i].has_diagrams || request->quantum_numbers ||
            ql_is_one_point(request->name))
            continue;
        for (size_t row = 0; row < request->rows.count; row++) {
            if (states[i].is_coupled[row] || count++ >= MOST_WARNINGS)
                continue;
            char position[24];
            snprintf(position, sizeof position, "%zu", row);
            ql_warn(warnings, ql_expr_place(job, request->rows.items[row].formula->root),
                    "row `%s` of `%s` couples to no column%s, because its quark fields cannot all pair with theirs",
                    request->rows.names ? request->rows.names[row] : position, request->name,
                    request->columns.count ? "" : " but its own adjoint");
        }
    }
    if (count > MOST_WARNINGS)
        ql_warn(warnings, (ql_place){job->files[0].name, 0, 0}, "nor do %zu more rows", count - MOST_WARNINGS);
}

typedef struct call {
    const ql_job *job;
    const ql_source *source;
    const ql_warnings *warnings;
    bool seeks_open_loops;
    uint32_t sampled; /* A symbol to expand in place of the correlators, or QL_NONE. */
    ql_expansion *out;
} call;

static ql_status attempt(ql_expander *x, const call *c)
{
    ql_expansion *out = c->out;
    ql_key_table_init(&x->keys, x->result, x->job);
    x->t = ql_key_time(&x->keys, 1, 1);
    x->t0 = ql_key_time(&x->keys, 1, 0);
    x->dt = ql_key_time(&x->keys, 0, 1);
    x->flavours = QL_NEW(x->scratch, ql_flavour, x->job->quark_count);
    x->body_terms = ql_arena_child(x->scratch);
    x->form_counts = ql_arena_child(x->scratch);
    ql_terms_init(x);
    request_state *states = QL_NEW(x->scratch, request_state, x->job->request_count);
    QL_TRY(c->sampled == QL_NONE ? add_requests(x, states, out)
                                 : ql_add_sample(x, c->sampled, &out->diagrams.value_count));
    QL_TRY(complete(x, out));
    ql_status status = require_shapes(x, out);
    hand_over(x, out);
    if (status == QL_OK) {
        warn_of_zeros(x->job, states, c->warnings);
        warn_of_rows(x->job, states, c->warnings);
    }
    return status;
}

typedef struct attempting {
    ql_expander *expander;
    const call *call;
} attempting;

static ql_status attempt_in_arena(ql_arena *arena, void *context, ql_error *err)
{
    (void)arena, (void)err;
    const attempting *a = context;
    return attempt(a->expander, a->call);
}

static ql_status contract(ql_arena *arena, void *context, ql_error *err)
{
    const call *c = context;
    ql_wick_findings findings = {.entries = QL_NEW(arena, struct ql_entry_shape, c->job->entry_count)};
    findings.field_lengths = ql_arena_alloc(arena, c->job->quark_count, sizeof *findings.field_lengths);
    for (;;) {
        ql_expander x = {c->job, c->source, err, &findings, c->seeks_open_loops, .result = ql_arena_child(arena)};
        x.scratch = ql_arena_child(arena);
        *c->out = (ql_expansion){0};
        bool kept_optional = findings.keeps_optional;
        ql_status status = ql_arena_run(arena, attempt_in_arena, &(attempting){&x, c}, err);
        if (status == QL_ERR_MEMORY && x.name)
            ql_error_record(err, status, x.place, "cannot expand `%s`: %s", x.name, err->message);
        ql_arena_destroy(x.scratch);
        if (status != QL_STOPPED || !(x.has_late_shape || findings.keeps_optional != kept_optional))
            return status;
        ql_arena_destroy(x.result);
    }
}

ql_status ql_wick_contract(ql_arena *arena, const ql_job *job, const ql_source *source, const ql_warnings *warnings,
                           ql_expansion *out, ql_error *err)
{
    *out = (ql_expansion){0};
    return ql_arena_run(arena, contract, &(call){job, source, warnings, false, QL_NONE, out}, err);
}

ql_status ql_wick_open_loops(ql_arena *arena, const ql_job *job, const ql_source *source, ql_expansion *out,
                             ql_error *err)
{
    *out = (ql_expansion){0};
    return ql_arena_run(arena, contract, &(call){job, source, NULL, true, QL_NONE, out}, err);
}

ql_status ql_wick_sample(ql_arena *arena, const ql_job *job, const ql_source *source, uint32_t symbol,
                         ql_expansion *out, ql_error *err)
{
    *out = (ql_expansion){0};
    return ql_arena_run(arena, contract, &(call){job, source, NULL, false, symbol, out}, err);
}
