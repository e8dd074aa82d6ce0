/* Angular momentum and isospin, in Condon and Shortley's convention. No state.
 *
 * Spins are passed doubled: j2 = 2J. The components of a multiplet count from the top, so number k has m = J - k. */
#ifndef QL_OPERATORS_GROUP_SU2_H
#define QL_OPERATORS_GROUP_SU2_H

#include "base/number.h"

enum { QL_MAX_SPIN2 = 20, QL_MAX_COMPONENTS = QL_MAX_SPIN2 + 1 }; /* Of ql_wigner_d. */

/* (cos a/2, n sin a/2), for the right-handed turn by a about n. A turn by 2 pi is -1. */
typedef struct ql_quaternion {
    double w, x, y, z;
} ql_quaternion;

ql_quaternion ql_quaternion_product(ql_quaternion second, ql_quaternion first);
ql_quaternion ql_turn(double angle, double x, double y, double z); /* The axis need not be a unit vector. */

/* Rz(phi) Ry(theta), which takes the z axis to this direction. No turn for (0,0,0). */
ql_quaternion ql_turn_from_z(double x, double y, double z);

/* D = exp(-i a n.J), row-major with j2 + 1 rows. The turn takes |k> to sum_l |l> D[l][k]. */
void ql_wigner_d(int j2, ql_quaternion q, ql_complex *d);
void ql_wigner_column(int j2, ql_quaternion q, int k, ql_complex *column); /* D[l][k] for each l. */

/* J- |k> = ql_lowering(j2, k) |k + 1>. */
static inline double ql_lowering(int j2, int k)
{
    return sqrt((k + 1.0) * (j2 - k));
}

/* Whether the spins a and b couple to j. */
static inline bool ql_couples(int a2, int b2, int j2)
{
    return j2 <= a2 + b2 && a2 <= b2 + j2 && b2 <= j2 + a2 && (a2 + b2 + j2) % 2 == 0;
}

/* <a ma; b mb | j m>, with all six doubled. 0 if they do not couple. */
double ql_clebsch_gordan(int a2, int ma2, int b2, int mb2, int j2, int m2);

/* Component k of a spherical vector is sum_axis ql_spherical(k, axis) v[axis]: -(x + iy)/sqrt 2, z, (x - iy)/sqrt 2. */
ql_complex ql_spherical(int k, int axis);

#endif
