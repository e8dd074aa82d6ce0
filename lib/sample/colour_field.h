/* The sample's tensors that feel the links, in the constant colour field U_j = exp(theta L_j), (L_j)_ab = eps_jab, with
 * U_4 = 1. A colour rotation undoes a spatial one and the links are real, so rotations and charge conjugation stay
 * exact. Parity takes theta to -theta. Derivatives do not commute unless theta is 0, which is the free field.
 *
 * The basis is that of free_field.h at any theta. No state. */
#ifndef QL_SAMPLE_COLOUR_FIELD_H
#define QL_SAMPLE_COLOUR_FIELD_H

#include "operators/hadrons/derivatives.h"
#include "sample/free_field.h"

/* [4][4][N][N], as ql_free_perambulator. */
void ql_colour_perambulator(const ql_free_field *field, int to, int from, ql_complex *out);

/* [N][N]: V^H D_j1 D_j2 ... exp(i p x) V, where D is the symmetric difference to the left minus that to the right. */
void ql_derivative_meson(const ql_free_field *field, ql_momentum p, ql_derivative_axes axes, int t, ql_complex *out);

/* [N][N][N]: as ql_free_baryon, with these symmetric differences on each of the three vectors. */
void ql_derivative_baryon(const ql_free_field *field, ql_momentum p, const ql_derivative_axes axes[3], int t,
                          ql_complex *out);

#endif
