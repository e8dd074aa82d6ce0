#include "analysis/spectrum/gevp.h"

#include "analysis/spectrum/lapack.h"
#include "base/vec.h"

#include <string.h>

typedef struct solver {
    const ql_hermitian *matrix;
    const ql_complex *basis;
    size_t order, count, configurations;
    ql_hermitian_slice at_t0, now;
    ql_complex *reference; /* The eigenvectors at the reference time, in the basis. */
    ql_principal *states;
    ql_arena *scratch;
} solver;

/* At one separation. */
typedef struct eigensystem {
    double *values;
    ql_complex *in_basis, *vectors; /* [state][count] and [state][order] */
} eigensystem;

/* V^H H V for `count` vectors. Leaves H V in `applied`. */
static void sandwich(const solver *s, const ql_complex *h, const ql_complex *vectors, ql_complex *applied,
                     ql_complex *out)
{
    ql_matrix_product((ql_product_shape){s->order, s->count, s->order}, h, vectors, applied);
    ql_adjoint_product((ql_product_shape){s->count, s->count, s->order}, vectors, applied, out);
}

typedef struct pairing {
    double overlap;
    size_t found, state;
} pairing;

static int by_falling_overlap(const void *left, const void *right)
{
    const pairing *a = left, *b = right;
    if (a->overlap != b->overlap)
        return QL_COMPARE(b->overlap, a->overlap);
    return a->state != b->state ? QL_COMPARE(a->state, b->state) : QL_COMPARE(a->found, b->found);
}

/* Gives each state the eigenvector that is most like its reference, the clearest cases first, and the same phase. */
static void follow_states(const solver *s, const ql_complex *found, const double *values, eigensystem *e)
{
    size_t k = s->count;
    ql_complex *overlaps = QL_NEW(s->scratch, ql_complex, k * k);
    ql_adjoint_product((ql_product_shape){k, k, k}, found, s->reference, overlaps);
    pairing *pairs = QL_NEW(s->scratch, pairing, k * k);
    for (size_t i = 0; i < k * k; i++)
        pairs[i] = (pairing){cabs(overlaps[i]), i % k, i / k};
    ql_sort(pairs, k * k, sizeof *pairs, by_falling_overlap);
    bool *is_given = QL_NEW(s->scratch, bool, k), *has_vector = QL_NEW(s->scratch, bool, k);
    for (const pairing *p = pairs; p < pairs + k * k; p++) {
        if (is_given[p->found] || has_vector[p->state])
            continue;
        is_given[p->found] = has_vector[p->state] = true;
        ql_complex phase = p->overlap > 0 ? overlaps[p->state * k + p->found] / p->overlap : 1;
        e->values[p->state] = values[p->found];
        for (size_t i = 0; i < k; i++)
            e->in_basis[p->state * k + i] = phase * found[p->found * k + i];
    }
}

/* Makes the largest component of each eigenvector real and positive, so that no result depends on LAPACK's choice. */
static void set_reference(solver *s, const ql_complex *found)
{
    ql_complex *vectors = QL_NEW(s->scratch, ql_complex, s->order * s->count);
    ql_matrix_product((ql_product_shape){s->order, s->count, s->count}, s->basis, found, vectors);
    for (size_t n = 0; n < s->count; n++) {
        ql_complex largest = 0;
        for (const ql_complex *v = vectors + n * s->order; v < vectors + (n + 1) * s->order; v++)
            largest = cabs(*v) > cabs(largest) ? *v : largest;
        for (size_t i = n * s->count; i < (n + 1) * s->count; i++)
            s->reference[i] = found[i] * conj(largest) / cabs(largest);
    }
}

static ql_status solve_means(solver *s, size_t at, bool is_reference, eigensystem *e, ql_error *err)
{
    size_t k = s->count;
    ql_arena_reset(s->scratch);
    ql_slice_fill(&s->now, s->matrix, at);
    *e = (eigensystem){QL_NEW(s->scratch, double, k), QL_NEW(s->scratch, ql_complex, k * k),
                       QL_NEW(s->scratch, ql_complex, k * s->order)};
    ql_complex *found = QL_NEW(s->scratch, ql_complex, k * k);
    double *values = QL_NEW(s->scratch, double, k);
    sandwich(s, s->now.mean, s->basis, e->vectors, found);
    QL_TRY(ql_diagonalise(s->scratch, k, found, values, err));
    if (is_reference)
        set_reference(s, found);
    follow_states(s, found, values, e);
    ql_matrix_product((ql_product_shape){s->order, k, k}, s->basis, e->in_basis, e->vectors);
    return QL_OK;
}

/* The deviations of one configuration, between the states. */
typedef struct perturbation {
    ql_complex *h, *applied_at_t0; /* dH(t0) V is left in the second. */
    ql_complex *at_t0, *mixing;    /* [n][m]: v_m^H dH(t0) v_n and v_m^H (dH(t) - lambda_n dH(t0)) v_n */
} perturbation;

static perturbation new_perturbation(const solver *s)
{
    size_t size = s->order * s->order;
    ql_complex *room = QL_NEW(s->scratch, ql_complex, 4 * size);
    return (perturbation){room, room + size, room + 2 * size, room + 3 * size};
}

static void perturb(const solver *s, const eigensystem *e, size_t configuration, const perturbation *p)
{
    ql_slice_unpack(&s->now, configuration, p->h);
    sandwich(s, p->h, e->vectors, p->applied_at_t0, p->mixing);
    ql_slice_unpack(&s->at_t0, configuration, p->h);
    sandwich(s, p->h, e->vectors, p->applied_at_t0, p->at_t0);
    for (size_t i = 0; i < s->count * s->count; i++)
        p->mixing[i] -= e->values[i / s->count] * p->at_t0[i];
}

static void record(const solver *s, const eigensystem *e, size_t at)
{
    size_t configurations = s->configurations;
    const double *now = ql_slice_project(s->scratch, &s->now, e->vectors, s->count);
    const double *at_t0 = ql_slice_project(s->scratch, &s->at_t0, e->vectors, s->count);
    for (size_t n = 0; n < s->count; n++) {
        ql_principal *state = &s->states[n];
        const ql_complex *v = e->vectors + n * s->order;
        state->values[at] = e->values[n];
        state->rounding[at] = ql_slice_rounding(&s->now, v);
        memcpy(state->vectors + at * s->order, v, s->order * sizeof *v);
        for (size_t c = 0; c < configurations; c++)
            state->deviations[at * configurations + c] =
                now[n * configurations + c] - e->values[n] * at_t0[n * configurations + c];
    }
}

/* d(H v_n) = dH v_n + H dv_n at t0, with dv_n = sum_m v_m mixing_mn / (lambda_n - lambda_m) - v_n (v_n^H dH v_n) / 2 */
static void record_couplings(const solver *s, const eigensystem *e)
{
    size_t k = s->count, order = s->order;
    const ql_product_shape shape = {order, k, k};
    ql_complex *couplings = QL_NEW(s->scratch, ql_complex, k * order),
               *turned = QL_NEW(s->scratch, ql_complex, k * order);
    ql_complex *directions = QL_NEW(s->scratch, ql_complex, k * order);
    ql_matrix_product((ql_product_shape){order, k, order}, s->at_t0.mean, e->vectors, couplings);
    for (size_t i = 0; i < k * order; i++) {
        s->states[i / order].coupling[i % order] = couplings[i];
        directions[i] = couplings[i] != 0 ? conj(couplings[i]) / cabs(couplings[i]) : 1;
    }
    perturbation p = new_perturbation(s);
    for (size_t c = 0; c < s->configurations; c++) {
        perturb(s, e, c, &p);
        for (size_t n = 0; n < k; n++) {
            s->states[n].norm_deviations[c] = creal(p.at_t0[n * k + n]);
            for (size_t m = 0; m < k; m++)
                p.mixing[n * k + m] *= e->values[n] != e->values[m] ? 1 / (e->values[n] - e->values[m]) : 0;
            p.mixing[n * k + n] = -p.at_t0[n * k + n] / 2;
        }
        ql_matrix_product(shape, couplings, p.mixing, turned);
        for (size_t n = 0; n < k; n++)
            for (size_t i = 0, at = n * order; i < order; i++, at++)
                s->states[n].coupling_deviations[i * s->configurations + c] =
                    creal(directions[at] * (p.applied_at_t0[at] + turned[at]));
    }
}

static ql_principal new_state(ql_arena *arena, const ql_matrix_samples *m)
{
    return (ql_principal){.values = QL_NEW(arena, double, m->count),
                          .deviations = QL_NEW(arena, double, m->count * m->configurations),
                          .rounding = QL_NEW(arena, double, m->count),
                          .vectors = QL_NEW(arena, ql_complex, m->count * m->order),
                          .norm_deviations = QL_NEW(arena, double, m->configurations),
                          .coupling = QL_NEW(arena, ql_complex, m->order),
                          .coupling_deviations = QL_NEW(arena, double, m->order * m->configurations)};
}

ql_status ql_solve_gevp(ql_arena *arena, const ql_hermitian *matrix, const ql_operator_basis *basis, size_t t0,
                        size_t reference, ql_principal **out, ql_error *err)
{
    const ql_matrix_samples *m = matrix->samples;
    ql_arena *own = ql_arena_child(arena);
    solver s = {.matrix = matrix,
                .basis = basis->vectors,
                .order = m->order,
                .count = basis->count,
                .configurations = m->configurations,
                .at_t0 = ql_slice_create(own, m),
                .now = ql_slice_create(own, m),
                .reference = QL_NEW(own, ql_complex, basis->count * basis->count),
                .states = QL_NEW(arena, ql_principal, basis->count),
                .scratch = ql_arena_child(own)};
    for (size_t n = 0; n < s.count; n++)
        s.states[n] = new_state(arena, m);
    ql_slice_fill(&s.at_t0, matrix, t0);
    eigensystem e;
    QL_TRY(solve_means(&s, reference, true, &e, err));
    record_couplings(&s, &e);
    for (size_t n = 0; n < s.count; n++) { /* At t0 any vector is a solution. */
        s.states[n].values[t0] = 1;
        memcpy(s.states[n].vectors + t0 * s.order, e.vectors + n * s.order, s.order * sizeof *e.vectors);
    }
    for (size_t at = 0; at < m->count; at++) {
        if (at == t0)
            continue;
        QL_TRY(solve_means(&s, at, false, &e, err));
        record(&s, &e, at);
    }
    ql_arena_destroy(own);
    *out = s.states;
    return QL_OK;
}
