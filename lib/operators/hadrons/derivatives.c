#include "operators/hadrons/derivatives.h"

#include "operators/group/su2.h"

#include <stdlib.h>

int ql_directions_count(int derivatives)
{
    return derivatives ? 3 * ql_directions_count(derivatives - 1) : 1;
}

ql_derivative_axes ql_directions_at(int derivatives, int position)
{
    return derivatives ? 10 * ql_directions_at(derivatives - 1, position / 3) + position % 3 + 1 : 0;
}

int ql_orbitals_of(int derivatives, ql_orbital orbitals[QL_MAX_ORBITALS])
{
    int count = 0, single = derivatives % 2 * 2;
    for (int k2 = 0; k2 <= (derivatives < 2 ? 0 : 4); k2 += 2)
        for (int l2 = abs(k2 - single); l2 <= k2 + single; l2 += 2)
            orbitals[count++] = (ql_orbital){derivatives, k2, l2};
    return count;
}

static ql_complex vector_weight(int m2, int direction)
{
    return abs(m2) <= 2 ? ql_spherical(1 - m2 / 2, direction - 1) : 0;
}

static ql_complex pair_weight(int k2, int m2, int first, int second)
{
    ql_complex sum = 0;
    for (int own = -2; own <= 2; own += 2)
        sum += ql_clebsch_gordan(2, m2 - own, 2, own, k2, m2) * vector_weight(m2 - own, first) *
               vector_weight(own, second);
    return sum;
}

ql_complex ql_orbital_weight(ql_orbital orbital, int m2, ql_derivative_axes directions)
{
    if (orbital.derivatives < 2)
        return orbital.derivatives ? vector_weight(m2, directions) : m2 == 0;
    if (orbital.derivatives == 2)
        return pair_weight(orbital.k2, m2, directions / 10, directions % 10);
    ql_complex sum = 0;
    for (int own = -2; own <= 2; own += 2)
        sum += ql_clebsch_gordan(orbital.k2, m2 - own, 2, own, orbital.l2, m2) *
               pair_weight(orbital.k2, m2 - own, directions / 100, directions % 10) *
               vector_weight(own, directions / 10 % 10);
    return sum;
}
