#include "operators/group/su2.h"

#include <stdlib.h>

ql_quaternion ql_quaternion_product(ql_quaternion second, ql_quaternion first)
{
    ql_quaternion a = second, b = first;
    return (ql_quaternion){a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z, a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
                           a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z,
                           a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x};
}

ql_quaternion ql_turn(double angle, double x, double y, double z)
{
    double scale = sin(angle / 2) / sqrt(x * x + y * y + z * z);
    return (ql_quaternion){cos(angle / 2), scale * x, scale * y, scale * z};
}

ql_quaternion ql_turn_from_z(double x, double y, double z)
{
    return ql_quaternion_product(ql_turn(atan2(y, x), 0, 0, 1), ql_turn(atan2(hypot(x, y), z), 0, 1, 0));
}

static double factorial(int n)
{
    double product = 1;
    while (n > 1)
        product *= n--;
    return product;
}

/* |k> is up^(j2 - k) down^k / sqrt((j2 - k)! k!). The turn replaces each of the two spinors by a sum of both, and
 * column k of D holds the coefficients of the resulting polynomial. */
void ql_wigner_column(int j2, ql_quaternion q, int k, ql_complex *column)
{
    const ql_complex images[2][2] = {{ql_complex_of(q.w, -q.z), ql_complex_of(q.y, -q.x)},
                                     {ql_complex_of(-q.y, -q.x), ql_complex_of(q.w, q.z)}};
    column[0] = 1;
    for (int factor = 0; factor < j2; factor++) {
        const ql_complex *image = images[factor < k];
        column[factor + 1] = 0;
        for (int l = factor + 1; l >= 0; l--)
            column[l] = column[l] * image[0] + (l ? column[l - 1] * image[1] : 0);
    }
    for (int l = 0; l <= j2; l++)
        column[l] *= sqrt(factorial(j2 - l) * factorial(l) / (factorial(j2 - k) * factorial(k)));
}

void ql_wigner_d(int j2, ql_quaternion q, ql_complex *d)
{
    for (int k = 0; k <= j2; k++) {
        ql_complex column[QL_MAX_COMPONENTS];
        ql_wigner_column(j2, q, k, column);
        for (int l = 0; l <= j2; l++)
            d[l * (j2 + 1) + k] = column[l];
    }
}

/* Racah's sum. */
double ql_clebsch_gordan(int a2, int ma2, int b2, int mb2, int j2, int m2)
{
    if (!ql_couples(a2, b2, j2) || ma2 + mb2 != m2 || abs(ma2) > a2 || abs(mb2) > b2 || abs(m2) > j2 ||
        (a2 + ma2) % 2 || (b2 + mb2) % 2)
        return 0;
    int excess = (a2 + b2 - j2) / 2, a_down = (a2 - ma2) / 2, b_up = (b2 + mb2) / 2;
    int first = (j2 - b2 + ma2) / 2, second = (j2 - a2 - mb2) / 2;
    double sum = 0;
    for (int k = QL_MAX(0, -QL_MIN(first, second)); k <= excess && k <= a_down && k <= b_up; k++)
        sum += (k % 2 ? -1 : 1) / (factorial(k) * factorial(excess - k) * factorial(a_down - k) * factorial(b_up - k) *
                                   factorial(first + k) * factorial(second + k));
    double triangle = factorial(excess) * factorial(a2 - excess) * factorial(b2 - excess) / factorial(j2 + excess + 1);
    return sum * sqrt((j2 + 1) * triangle * factorial((j2 + m2) / 2) * factorial((j2 - m2) / 2) * factorial(a_down) *
                      factorial(a2 - a_down) * factorial(b_up) * factorial(b2 - b_up));
}

ql_complex ql_spherical(int k, int axis)
{
    if (k == 1 || axis == 2)
        return k == 1 && axis == 2;
    return axis == 0 ? (k - 1) * sqrt(0.5) : ql_complex_of(0, -sqrt(0.5));
}
