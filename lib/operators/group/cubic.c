#include "operators/group/cubic.h"

#include "base/vec.h"

static ql_cubic_element element_of(ql_quaternion q, int sign)
{
    ql_cubic_element g = {q, sign, {{0}}};
    for (int axis = 0; axis < 3; axis++) {
        ql_quaternion turned = ql_quaternion_product(q, (ql_quaternion){0, axis == 0, axis == 1, axis == 2});
        turned = ql_quaternion_product(turned, (ql_quaternion){q.w, -q.x, -q.y, -q.z});
        g.matrix[0][axis] = sign * (int)lround(turned.x);
        g.matrix[1][axis] = sign * (int)lround(turned.y);
        g.matrix[2][axis] = sign * (int)lround(turned.z);
    }
    return g;
}

/* The 48 quaternions have one part of size 1, two of size 1/sqrt 2, or four of size 1/2. */
void ql_cubic_group_init(ql_cubic_group *group)
{
    enum { PARTS = 7 };
    static const int QUARTERS[PARTS] = {4, 2, 1, 0, -1, -2, -4}; /* A part's square times 4, with its sign. */
    ql_cubic_element *next = group->elements;
    for (int code = 0; code < PARTS * PARTS * PARTS * PARTS; code++) {
        double parts[4];
        int norm = 0, sizes = 0;
        for (int i = 3, rest = code; i >= 0; i--, rest /= PARTS) {
            int quarters = QUARTERS[rest % PARTS];
            parts[i] = copysign(sqrt(abs(quarters) / 4.0), quarters);
            norm += abs(quarters);
            sizes |= abs(quarters);
        }
        if (norm != 4 || sizes == 3)
            continue;
        ql_quaternion q = {parts[0], parts[1], parts[2], parts[3]};
        next[QL_CUBIC_ORDER / 2] = element_of(q, -1);
        *next++ = element_of(q, 1);
    }
}

ql_momentum ql_cubic_move(const ql_cubic_element *g, ql_momentum p)
{
    ql_momentum moved;
    for (int i = 0; i < 3; i++)
        moved.n[i] = g->matrix[i][0] * p.n[0] + g->matrix[i][1] * p.n[1] + g->matrix[i][2] * p.n[2];
    return moved;
}

void ql_cubic_spin_matrix(const ql_cubic_element *g, int j2, int parity, ql_complex *d)
{
    ql_wigner_d(j2, g->turn, d);
    for (int i = 0; g->sign < 0 && i < (j2 + 1) * (j2 + 1); i++)
        d[i] *= parity;
}

ql_momentum ql_reference_frame(ql_momentum p)
{
    int x = abs(p.n[0]), y = abs(p.n[1]), z = abs(p.n[2]);
    int least = QL_MIN(x, QL_MIN(y, z)), most = QL_MAX(x, QL_MAX(y, z)), middle = x + y + z - least - most;
    return least > 0 && middle == most ? (ql_momentum){{most, most, least}} : (ql_momentum){{least, middle, most}};
}

const ql_cubic_element *ql_cubic_carrier(const ql_cubic_group *group, ql_momentum p)
{
    ql_momentum reference = ql_reference_frame(p);
    const ql_cubic_element *g = group->elements;
    while (ql_momentum_compare(ql_cubic_move(g, reference), p))
        g++;
    return g;
}

static int compare_falling(const void *a, const void *b)
{
    return ql_momentum_compare(*(const ql_momentum *)b, *(const ql_momentum *)a);
}

int ql_cubic_star(const ql_cubic_group *group, ql_momentum p, ql_momentum star[QL_MAX_STAR])
{
    ql_momentum images[QL_CUBIC_ORDER];
    for (int g = 0; g < QL_CUBIC_ORDER; g++)
        images[g] = ql_cubic_move(&group->elements[g], p);
    ql_sort(images, QL_CUBIC_ORDER, sizeof *images, compare_falling);
    int count = 0;
    for (int g = 0; g < QL_CUBIC_ORDER; g++)
        if (!g || ql_momentum_compare(images[g], images[g - 1]))
            star[count++] = images[g];
    return count;
}
