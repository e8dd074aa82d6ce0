#include "operators/algebra/polynomial.h"

#include <string.h>

static const double LEAST_NORM = 1e-7;

const ql_variable *ql_ring_monomial(const ql_ring *ring, uint32_t monomial, int *degree)
{
    const struct ql_interned *variables = &ring->monomials.strings.items[monomial];
    *degree = (int)(variables->size / sizeof(ql_variable));
    return variables->bytes;
}

static void add_term(ql_ring *ring, uint32_t monomial, ql_complex coefficient)
{
    struct ql_ring_entry *entry = &ring->entries.items[monomial];
    if (!entry->is_touched)
        QL_PUSH(ring->arena, &ring->touched, monomial);
    entry->is_touched = true;
    entry->sum += coefficient;
}

void ql_ring_add_product(ql_ring *ring, ql_complex weight, const ql_variable *variables, int degree)
{
    ql_variable sorted[QL_MAX_DEGREE] = {0};
    double square_norm = 1;
    for (int i = 0; i < degree; i++) {
        int at = i, repeats = 1;
        for (; at > 0 && sorted[at - 1] >= variables[i]; at--) {
            sorted[at] = sorted[at - 1];
            repeats += sorted[at] == variables[i];
            weight = sorted[at] & variables[i] & QL_ANTICOMMUTES ? -weight : weight;
        }
        if (repeats > 1 && variables[i] & QL_ANTICOMMUTES)
            return;
        sorted[at] = variables[i];
        square_norm *= repeats;
    }
    uint32_t monomial = ql_intern(ring->arena, &ring->monomials, sorted, (size_t)degree * sizeof *sorted);
    if (monomial == ring->entries.count)
        QL_PUSH(ring->arena, &ring->entries, (struct ql_ring_entry){.square_norm = square_norm});
    add_term(ring, monomial, weight);
}

void ql_ring_add(ql_ring *ring, ql_complex weight, ql_polynomial p)
{
    if (cabs(weight) < QL_NEGLIGIBLE)
        return;
    QL_EACH (const ql_polynomial_term, term, &p)
        add_term(ring, term->monomial, weight * term->coefficient);
}

/* Multiplies out the forms from `position` on. */
static void add_choices(ql_ring *ring, ql_complex weight, const ql_linear_form *forms, ql_variable *chosen,
                        int position, int degree)
{
    if (position == degree) {
        ql_ring_add_product(ring, weight, chosen, degree);
        return;
    }
    for (int i = 0; i < forms[position].count; i++) {
        chosen[position] = forms[position].variables[i];
        add_choices(ring, weight * forms[position].weights[i], forms, chosen, position + 1, degree);
    }
}

void ql_ring_add_image(ql_ring *ring, ql_complex weight, ql_polynomial p, ql_linear_map map)
{
    QL_EACH (const ql_polynomial_term, term, &p) {
        int degree;
        const ql_variable *variables = ql_ring_monomial(ring, term->monomial, &degree);
        ql_linear_form forms[QL_MAX_DEGREE];
        for (int i = 0; i < degree; i++) {
            forms[i].count = 0;
            map.apply(map.context, variables[i], &forms[i]);
        }
        add_choices(ring, weight * term->coefficient, forms, (ql_variable[QL_MAX_DEGREE]){0}, 0, degree);
    }
}

void ql_ring_add_leibniz(ql_ring *ring, ql_complex weight, ql_polynomial p, ql_linear_map map)
{
    QL_EACH (const ql_polynomial_term, term, &p) {
        int degree;
        const ql_variable *variables = ql_ring_monomial(ring, term->monomial, &degree);
        for (int i = 0; i < degree; i++) {
            ql_variable changed[QL_MAX_DEGREE];
            ql_linear_form image = {0};
            memcpy(changed, variables, (size_t)degree * sizeof *changed);
            map.apply(map.context, variables[i], &image);
            for (int k = 0; k < image.count; k++) {
                changed[i] = image.variables[k];
                ql_ring_add_product(ring, weight * term->coefficient * image.weights[k], changed, degree);
            }
        }
    }
}

static int compare_ids(const void *a, const void *b)
{
    return QL_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static double without_noise(double part)
{
    return fabs(part) < QL_NEGLIGIBLE ? 0 : part;
}

static ql_polynomial take_scaled(ql_ring *ring, ql_arena *arena, double scale)
{
    size_t count = 0;
    QL_EACH (uint32_t, monomial, &ring->touched) {
        struct ql_ring_entry *entry = &ring->entries.items[*monomial];
        entry->is_touched = false;
        entry->sum = scale * ql_complex_of(without_noise(creal(entry->sum)), without_noise(cimag(entry->sum)));
        if (entry->sum != 0)
            ring->touched.items[count++] = *monomial;
    }
    ql_sort(ring->touched.items, count, sizeof(uint32_t), compare_ids);
    ql_polynomial_term *terms = QL_NEW(arena, ql_polynomial_term, count);
    for (size_t i = 0; i < count; i++) {
        ql_complex *sum = &ring->entries.items[ring->touched.items[i]].sum;
        terms[i] = (ql_polynomial_term){ring->touched.items[i], *sum};
        *sum = 0;
    }
    ring->touched.count = 0;
    return (ql_polynomial){terms, count};
}

ql_polynomial ql_ring_take(ql_ring *ring, ql_arena *arena)
{
    return take_scaled(ring, arena, 1);
}

ql_polynomial ql_ring_lower(ql_ring *ring, ql_arena *arena, ql_polynomial top, int j2, int steps, ql_linear_map lower)
{
    for (int k = 0; k < steps; k++) {
        ql_ring_add_leibniz(ring, 1 / ql_lowering(j2, k), top, lower);
        top = ql_ring_take(ring, arena);
    }
    return top;
}

/* <p|sum> */
static ql_complex overlap(const ql_ring *ring, ql_polynomial p)
{
    ql_complex total = 0;
    QL_EACH (const ql_polynomial_term, term, &p) {
        const struct ql_ring_entry *entry = &ring->entries.items[term->monomial];
        total += conj(term->coefficient) * entry->sum * entry->square_norm;
    }
    return total;
}

static double norm_of_sum(const ql_ring *ring)
{
    double square = 0;
    QL_EACH (const uint32_t, monomial, &ring->touched) {
        const struct ql_ring_entry *entry = &ring->entries.items[*monomial];
        square += creal(conj(entry->sum) * entry->sum) * entry->square_norm;
    }
    return sqrt(square);
}

/* The second pass removes what rounding left in the first. */
ql_polynomial ql_ring_take_orthonormal(ql_ring *ring, ql_arena *arena, const ql_polynomials *basis)
{
    double norm = norm_of_sum(ring);
    for (int pass = 0; pass < 2 && norm > LEAST_NORM; pass++) {
        QL_EACH (const ql_polynomial, earlier, basis)
            ql_ring_add(ring, -overlap(ring, *earlier), *earlier);
        norm = norm_of_sum(ring);
    }
    return take_scaled(ring, arena, norm > LEAST_NORM ? 1 / norm : 0);
}
