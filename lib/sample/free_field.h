/* Distillation tensors of free Wilson quarks, antiperiodic in time, in the DeGrand-Rossi basis.
 *
 * The Laplacian's eigenvectors W are the lowest plane waves exp(i k x) / L^(3/2), in three colours each. On time slice
 * t the basis is V(t) = W U(t) with a random unitary U(t): the tensors are dense, and no correlator depends on U.
 *
 * The arena that a field was made in owns it. Read-only once made, so threads may share it. */
#ifndef QL_SAMPLE_FREE_FIELD_H
#define QL_SAMPLE_FREE_FIELD_H

#include "base/arena.h"
#include "operators/group/cubic.h"

enum { QL_SPINS = 4, QL_COLOURS = 3, QL_MOST_SAMPLE_VECTORS = 192 };

typedef struct ql_lattice {
    int length, extent; /* L and T. */
    int vectors;
    double mass;
    int64_t seed;
    double theta; /* Of the links in colour_field.h. The tensors here take no notice of it. */
} ql_lattice;

typedef struct ql_free_field {
    ql_lattice lattice;
    int wave_count;
    const ql_momentum *waves;
    const ql_complex *unitaries; /* [t][3 wave + colour][vector] */
} ql_free_field;

ql_status ql_lattice_check(const ql_lattice *lattice, ql_error *err);

/* The lattice has passed its check. Call it under ql_arena_run. */
ql_free_field ql_free_field_make(ql_arena *arena, const ql_lattice *lattice);

/* The wave whose momentum is that of `wave` plus `sign` p, or -1 if it is not in the basis or `wave` is -1. */
int ql_wave_shifted(const ql_free_field *field, int wave, int sign, ql_momentum p);

/* The wave that makes p and the momenta of two others add up to zero, or -1. */
int ql_wave_balancing(const ql_free_field *field, int first, int second, ql_momentum p);

/* [colour][vector]: the three rows of U(t) that belong to a wave. */
const ql_complex *ql_wave_rows(const ql_free_field *field, int t, int wave);

ql_complex ql_sample_gamma(int mu, int row, int column); /* mu is 0..3 for g1 to g4. */

/* Times are in 0..T-1. S is the inverse of the Dirac operator, and N the number of vectors. */

/* [4][4][N][N]: V(to)^H S(to, from) V(from) */
void ql_free_perambulator(const ql_free_field *field, int to, int from, ql_complex *out);

/* [4][4][N][N]: V(to)^H S(to, t) g4 exp(i p x) S(t, from) V(from) */
void ql_free_generalised(const ql_free_field *field, ql_momentum p, int to, int t, int from, ql_complex *out);

/* [N][N]: V(t)^H exp(i p x) V(t) */
void ql_free_meson(const ql_free_field *field, ql_momentum p, int t, ql_complex *out);

/* [N][N][N]: the sum over x of exp(i p x) eps_abc V(t)_ai V(t)_bj V(t)_ck, exactly antisymmetric. */
void ql_free_baryon(const ql_free_field *field, ql_momentum p, int t, ql_complex *out);

/* A random factor of mean 1 for the mesons of one time slice and one shell of momenta. It leaves every level of an
 * ensemble where it is, since the factors at two times are independent. */
double ql_free_fluctuation(const ql_free_field *field, int shell, int t);

/* [N][4]: fourth roots of unity. */
void ql_free_noise(const ql_free_field *field, int number, int t, ql_complex *out);

/* [4][N][4][classes]: a perambulator applied to that noise, diluted in spin and in the vector's number modulo
 * `classes`. */
void ql_free_solution(const ql_free_field *field, const ql_complex *perambulator, const ql_complex *noise, int classes,
                      ql_complex *out);

#endif
