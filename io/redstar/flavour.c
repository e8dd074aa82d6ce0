#include "io/redstar/flavour.h"

#include "operators/group/su2.h"

#include <stdlib.h>
#include <string.h>

enum { U, D, S, LIGHT, OCTET = 8, PAIRS = OCTET * OCTET };

static const ql_redstar_flavour MEMBERS[OCTET] = {{2, 0, 2}, {2, 0, 0},  {2, 0, -2}, {0, 0, 0},
                                                  {1, 3, 1}, {1, 3, -1}, {1, -3, 1}, {1, -3, -1}};

ql_redstar_content ql_redstar_octet_content(ql_redstar_flavour member)
{
    ql_redstar_content content = {{{0}}};
    if (member.three_y > 0) {
        content.at[member.two_iz > 0 ? U : D][S] = 1;
    } else if (member.three_y < 0) {
        content.at[S][member.two_iz > 0 ? D : U] = -member.two_iz;
    } else if (member.two_iz) {
        content.at[member.two_iz > 0 ? U : D][member.two_iz > 0 ? D : U] = member.two_iz > 0 ? -1 : 1;
    } else if (member.two_i) {
        content.at[U][U] = sqrt(0.5);
        content.at[D][D] = -sqrt(0.5);
    } else {
        content.at[U][U] = content.at[D][D] = 1 / sqrt(6);
        content.at[S][S] = -2 / sqrt(6);
    }
    return content;
}

bool ql_redstar_has_flavour(const ql_redstar_flavours *multiplet, ql_redstar_flavour flavour)
{
    if (abs(flavour.two_iz) > flavour.two_i || (flavour.two_i + flavour.two_iz) % 2)
        return false;
    if (multiplet->su3 <= 1)
        return flavour.two_i == multiplet->two_i && flavour.three_y == multiplet->three_y;
    /* The irrep (p, p) has 2I = |Y|, |Y| + 2, ..., 2p - |Y|. */
    int p = multiplet->su3 == OCTET ? 1 : 2, y = abs(flavour.three_y / 3);
    return flavour.three_y % 3 == 0 && flavour.two_i >= y && flavour.two_i <= 2 * p - y && (flavour.two_i + y) % 2 == 0;
}

static const char *couple_in_su3(int left, int right, int dimension, int embedding)
{
    if (!left || !right)
        return "it couples a multiplet of SU(3) to one of isospin alone";
    if (left == 1 || right == 1)
        return dimension == left * right && embedding == 1 ? NULL : "a singlet leaves the other multiplet as it is";
    if (left != OCTET || right != OCTET)
        return "SU(3) multiplets beyond the octet are not coupled further";
    bool is_known = dimension == OCTET ? embedding <= 2 : (dimension == 1 || dimension == 27) && embedding == 1;
    return is_known ? NULL : "two octets are coupled only to `1`, `8,1`, `8,2` and `27`";
}

const char *ql_redstar_couple_flavours(const ql_redstar_flavours *left, const ql_redstar_flavours *right,
                                       const char *label, ql_redstar_flavours *out)
{
    char *end;
    long dimension = strtol(label, &end, 10), embedding = *end == ',' ? strtol(end + 1, &end, 10) : 1;
    if (*end || label[strspn(label, "0123456789,")] || dimension < 1 || dimension > 1000 || embedding < 1 ||
        embedding > 1000)
        return "it must be a dimension with an optional embedding, such as `3` or `8,2`";
    *out = (ql_redstar_flavours){.embedding = (int)embedding,
                                 .baryons = left->baryons + right->baryons,
                                 .charm = {left->charm[0] + right->charm[0], left->charm[1] + right->charm[1]}};
    if (left->su3 > 1 || right->su3 > 1 || (left->su3 && right->su3)) {
        out->su3 = (int)dimension;
        return couple_in_su3(left->su3, right->su3, out->su3, out->embedding);
    }
    out->two_i = (int)dimension - 1;
    out->three_y = left->three_y + right->three_y;
    if (!ql_couples(left->two_i, right->two_i, out->two_i))
        return "the two isospins do not couple to that dimension, which is 2I + 1";
    return embedding == 1 ? NULL : "an isospin occurs only once in a product";
}

static void normalise(double *pairs)
{
    double square = 0;
    for (int i = 0; i < PAIRS; i++)
        square += pairs[i] * pairs[i];
    for (int i = 0; i < PAIRS; i++)
        pairs[i] = square > 1e-12 ? pairs[i] / sqrt(square) : 0;
}

/* Tr[(a b + sign b a)^T target] for the pairs (a, b) of the octet's members, normalised. */
static void octet_products(const ql_redstar_content *target, int sign, double pairs[PAIRS])
{
    for (int i = 0; i < PAIRS; i++) {
        const ql_redstar_content a = ql_redstar_octet_content(MEMBERS[i / OCTET]);
        const ql_redstar_content b = ql_redstar_octet_content(MEMBERS[i % OCTET]);
        pairs[i] = 0;
        for (int f = 0; f < LIGHT; f++)
            for (int g = 0; g < LIGHT; g++)
                for (int h = 0; h < LIGHT; h++)
                    pairs[i] += (a.at[f][g] * b.at[g][h] + sign * b.at[f][g] * a.at[g][h]) * target->at[f][h];
    }
    normalise(pairs);
}

static void remove_part(const double *part, double *pairs)
{
    double overlap = 0;
    for (int i = 0; i < PAIRS; i++)
        overlap += part[i] * pairs[i];
    for (int i = 0; i < PAIRS; i++)
        pairs[i] -= overlap * part[i];
}

static double isospin_coefficient(ql_redstar_flavour a, ql_redstar_flavour b, ql_redstar_flavour total)
{
    return ql_clebsch_gordan(a.two_i, a.two_iz, b.two_i, b.two_iz, total.two_i, total.two_iz);
}

static const ql_redstar_content UNIT = {{[U][U] = 1, [D][D] = 1, [S][S] = 1}};

/* The symmetric products are 1 + 8 + 27. So a member of the 27 is what remains of one with its isospin and
 * hypercharge, without the singlet's and the octet's parts. The seed is the first pair of isospins that has some. */
static void twenty_seven(ql_redstar_flavour member, double pairs[PAIRS])
{
    double singlet[PAIRS], octet[PAIRS] = {0};
    octet_products(&UNIT, 1, singlet);
    if (ql_redstar_has_flavour(&(ql_redstar_flavours){.su3 = OCTET}, member)) {
        const ql_redstar_content content = ql_redstar_octet_content(member);
        octet_products(&content, 1, octet);
    }
    bool found = false;
    for (int seed = 0; seed < PAIRS && !found; seed++) {
        const ql_redstar_flavour left = MEMBERS[seed / OCTET], right = MEMBERS[seed % OCTET];
        memset(pairs, 0, PAIRS * sizeof *pairs);
        for (int i = 0; i < PAIRS && left.three_y + right.three_y == member.three_y; i++) {
            const ql_redstar_flavour a = MEMBERS[i / OCTET], b = MEMBERS[i % OCTET];
            if (a.two_i != left.two_i || a.three_y != left.three_y || b.two_i != right.two_i ||
                b.three_y != right.three_y)
                continue;
            pairs[i] += isospin_coefficient(a, b, member);
            pairs[i % OCTET * OCTET + i / OCTET] += isospin_coefficient(a, b, member);
        }
        remove_part(singlet, pairs);
        remove_part(octet, pairs);
        normalise(pairs);
        for (int i = 0; i < PAIRS; i++)
            found |= pairs[i] != 0;
    }
}

static int octet_terms(const ql_redstar_flavours *target, ql_redstar_flavour member, ql_redstar_flavour_term *out)
{
    double pairs[PAIRS];
    const ql_redstar_content content = target->su3 == 1 ? UNIT : ql_redstar_octet_content(member);
    if (target->su3 > OCTET)
        twenty_seven(member, pairs);
    else /* That `8,2` is the symmetric octet was found from one of Redstar's numbers. */
        octet_products(&content, target->su3 == OCTET && target->embedding == 1 ? -1 : 1, pairs);
    int count = 0;
    for (int i = 0; i < PAIRS; i++)
        if (fabs(pairs[i]) > 1e-9)
            out[count++] = (ql_redstar_flavour_term){{MEMBERS[i / OCTET], MEMBERS[i % OCTET]}, pairs[i]};
    return count;
}

int ql_redstar_flavour_terms(const ql_redstar_flavours *left, const ql_redstar_flavours *right,
                             const ql_redstar_flavours *target, ql_redstar_flavour member,
                             ql_redstar_flavour_term out[QL_REDSTAR_MAX_FLAVOUR_TERMS])
{
    if (left->su3 > 1 && right->su3 > 1)
        return octet_terms(target, member, out);
    if (target->su3 > 1) { /* The other factor is a singlet. */
        out[0] = (ql_redstar_flavour_term){.coefficient = 1};
        out[0].factors[right->su3 > 1] = member;
        return 1;
    }
    int count = 0;
    for (int two_iz = left->two_i; two_iz >= -left->two_i; two_iz -= 2) {
        const ql_redstar_flavour a = {left->two_i, left->three_y, two_iz};
        const ql_redstar_flavour b = {right->two_i, right->three_y, member.two_iz - two_iz};
        out[count] = (ql_redstar_flavour_term){{a, b}, isospin_coefficient(a, b, member)};
        count += fabs(out[count].coefficient) > 1e-12;
    }
    return count;
}
