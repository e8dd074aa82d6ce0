/* Polynomials in variables that commute or anticommute: a baryon in its quarks, an operator in its hadrons.
 *
 * A ring numbers the monomials and holds one running sum. The ql_ring_add calls add to that sum, and ql_ring_take
 * empties it into a polynomial. Call them under ql_arena_run; one thread at a time may use a ring. */
#ifndef QL_OPERATORS_ALGEBRA_POLYNOMIAL_H
#define QL_OPERATORS_ALGEBRA_POLYNOMIAL_H

#include "base/hash.h"
#include "operators/group/su2.h"

enum { QL_MAX_DEGREE = 16 };

/* Coefficients are of order 1, and one below this is rounding error. */
#define QL_NEGLIGIBLE 1e-13

/* Any code of its user's. A monomial is its variables in rising order. */
typedef uint64_t ql_variable;
#define QL_ANTICOMMUTES (UINT64_C(1) << 63)

typedef struct ql_polynomial_term {
    uint32_t monomial;
    ql_complex coefficient;
} ql_polynomial_term;

typedef struct ql_polynomial {
    const ql_polynomial_term *items; /* By rising monomial. */
    size_t count;
} ql_polynomial;

typedef QL_VEC(ql_polynomial) ql_polynomials;

/* Zeroed but for its arena, it is ready. */
typedef struct ql_ring {
    ql_arena *arena;
    ql_interner monomials;
    QL_VEC(struct ql_ring_entry {
        ql_complex sum;
        double square_norm; /* The product of n! over the variables that the monomial has n times. */
        bool is_touched;
    })
    entries;
    ql_ids touched;
} ql_ring;

typedef struct ql_linear_form {
    int count;
    ql_variable variables[QL_MAX_COMPONENTS];
    ql_complex weights[QL_MAX_COMPONENTS];
} ql_linear_form;

static inline void ql_linear_form_add(ql_linear_form *form, ql_complex weight, ql_variable variable)
{
    if (fabs(creal(weight)) + fabs(cimag(weight)) < QL_NEGLIGIBLE)
        return;
    form->variables[form->count] = variable;
    form->weights[form->count++] = weight;
}

/* `apply` adds a variable's image to an empty form. */
typedef struct ql_linear_map {
    void (*apply)(void *context, ql_variable variable, ql_linear_form *image);
    void *context;
} ql_linear_map;

const ql_variable *ql_ring_monomial(const ql_ring *ring, uint32_t monomial, int *degree);

/* The variables may come in any order: sorting them gives a sign for each exchange of two that anticommute. */
void ql_ring_add_product(ql_ring *ring, ql_complex weight, const ql_variable *variables, int degree);
void ql_ring_add(ql_ring *ring, ql_complex weight, ql_polynomial p);
void ql_ring_add_image(ql_ring *ring, ql_complex weight, ql_polynomial p, ql_linear_map map);   /* xy to f(x) f(y) */
void ql_ring_add_leibniz(ql_ring *ring, ql_complex weight, ql_polynomial p, ql_linear_map map); /* f(x) y + x f(y) */

ql_polynomial ql_ring_take(ql_ring *ring, ql_arena *arena);

/* Takes the component `steps` below `top`, in a multiplet of spin j2/2 whose lowering operator is `lower`. */
ql_polynomial ql_ring_lower(ql_ring *ring, ql_arena *arena, ql_polynomial top, int j2, int steps, ql_linear_map lower);

/* One step of Gram-Schmidt, in the inner product of Fock space: takes the sum, less its parts along the orthonormal
 * `basis`, with norm 1. Gives no terms if the sum vanishes or depends on the basis. */
ql_polynomial ql_ring_take_orthonormal(ql_ring *ring, ql_arena *arena, const ql_polynomials *basis);

#endif
