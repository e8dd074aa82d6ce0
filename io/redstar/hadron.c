#include "io/redstar/hadron.h"

#include <string.h>

static const ql_redstar_gamma GAMMAS[] = {
    {"a0", 0, 1, 1, "", "", false},  {"pion", 0, -1, -1, "5", "", true}, {"pion_2", 0, -1, 1, "45", "", false},
    {"b0", 0, 1, 1, "4", "", true},  {"rho", 2, -1, 1, "", "", true},    {"rho_2", 2, -1, 1, "", "4", false},
    {"a1", 2, 1, 1, "5", "", false}, {"b1", 2, 1, 1, "45", "", false},
};

/* The hypercharges of charmed mesons are those of their light quarks. */
static const struct family {
    const char *names, *quarks;
    ql_redstar_flavours flavours;
    bool is_confirmed;
} FAMILIES[] = {
    {"pion rho a b", "ll", {.two_i = 2}, true},
    {"etal omegal fl hl", "ll", {0}, false},
    {"etas omegas fs hs", "ss", {0}, false},
    {"etac psi chic hc", "cc", {.su3 = 1}, false},
    {"etace psice chice hce", "ce", {.su3 = 1, .charm = {1, -1}}, true},
    {"eta8 omega8 f8 h8", "**", {.su3 = 8}, true},
    {"eta1 omega1 f1 h1", "**", {.su3 = 1}, false},
    {"Kneg Kpos", "ls", {.two_i = 1, .three_y = 3}, false},
    {"Kbarneg Kbarpos", "sl", {.two_i = 1, .three_y = -3}, false},
    {"Dneg Dpos", "cl", {.two_i = 1, .three_y = -1, .charm = {1, 0}}, false},
    {"Dbarneg Dbarpos", "lc", {.two_i = 1, .three_y = 1, .charm = {-1, 0}}, false},
    {"Dsneg Dspos", "cs", {.three_y = 2, .charm = {1, 0}}, false},
    {"Dsbarneg Dsbarpos", "sc", {.three_y = -2, .charm = {-1, 0}}, false},
    {"Eneg Epos", "el", {.two_i = 1, .three_y = -1, .charm = {0, 1}}, false},
    {"Ebarneg Ebarpos", "le", {.two_i = 1, .three_y = 1, .charm = {0, -1}}, false},
    {"Esneg Espos", "es", {.three_y = 2, .charm = {0, 1}}, false},
    {"Esbarneg Esbarpos", "se", {.three_y = -2, .charm = {0, -1}}, false},
};

static const struct family *family_named(const char *name, size_t length)
{
    for (const struct family *family = FAMILIES; family < FAMILIES + QL_COUNT(FAMILIES); family++)
        for (const char *word = family->names; *word; word += strcspn(word, " "), word += *word == ' ')
            if (strcspn(word, " ") == length && strncmp(word, name, length) == 0)
                return family;
    return NULL;
}

/* Passes over `pattern` if the text begins with it. A `#` there stands for a digit, whose double goes to *twice. */
static bool take(const char **at, const char *pattern, int *twice)
{
    size_t length = strlen(pattern);
    for (size_t i = 0; i < length; i++)
        if (pattern[i] == '#' ? (*at)[i] < '0' || (*at)[i] > '9' : (*at)[i] != pattern[i])
            return false;
    if (twice)
        *twice = 2 * ((*at)[strcspn(pattern, "#")] - '0');
    *at += length;
    return true;
}

/* What a name says about its subduction. */
typedef struct subduction {
    int j2, parity, h2;
    const char *irrep;
} subduction;

static bool derivatives_couple(const ql_redstar_hadron *h)
{
    if (h->derivatives < 2)
        return h->derivative_j2 == 2 * h->derivatives;
    if (h->derivatives == 2)
        return ql_couples(2, 2, h->derivative_j2);
    return ql_couples(2, 2, h->outer_j2) && ql_couples(h->outer_j2, 2, h->derivative_j2);
}

/* FLAVOUR_GAMMAxDn[_J13k]_Jd__Jj_[Hh]IRREP */
static const char *parse_meson(const struct family *family, const char *at, ql_redstar_hadron *h, subduction *s)
{
    for (const ql_redstar_gamma *gamma = GAMMAS; gamma < GAMMAS + QL_COUNT(GAMMAS); gamma++)
        if (strlen(gamma->name) == strcspn(at, "x") && strncmp(at, gamma->name, strlen(gamma->name)) == 0)
            h->gamma = gamma;
    if (!h->gamma)
        return "its gamma matrix is none of a0, pion, pion_2, b0, rho, rho_2, a1 and b1";
    at += strlen(h->gamma->name);
    int twice = 0;
    bool has_count = take(&at, "xD#", &twice);
    h->derivatives = twice / 2;
    if (h->derivatives > QL_REDSTAR_MAX_DERIVATIVES)
        return "it has more than three derivatives";
    if (!has_count || (h->derivatives == 3 && !take(&at, "_J13#", &h->outer_j2)) ||
        !take(&at, "_J#__", &h->derivative_j2) || !take(&at, "J#_", &s->j2))
        return "a meson is named like rho_rhoxD2_J1__J1_T1 or pion_a0xD3_J131_J1__J1_H0D4A1";
    if (!derivatives_couple(h) || !ql_couples(h->gamma->j2, h->derivative_j2, s->j2))
        return "its gamma matrix and derivatives do not couple to those spins";
    take(&at, "H#", &s->h2);
    s->irrep = at;
    s->parity = h->derivatives % 2 ? -h->gamma->parity : h->gamma->parity;
    h->flavours = family->flavours;
    h->quarks = family->quarks;
    h->is_confirmed = family->is_confirmed && h->gamma->is_confirmed && !h->derivatives &&
                      (s->h2 < 0 || strcmp(h->gamma->name, "pion") == 0);
    return NULL;
}

/* FLAVOUR SPINxDERIVATIVES_Jjo2_ and then Hho2IRREP, or IRREP with its parity and embedding. */
static const char *parse_baryon(ql_arena *arena, const char *at, ql_redstar_hadron *h, subduction *s)
{
    int two_i = take(&at, "NucleonM", NULL) ? 1 : take(&at, "DeltaS", NULL) ? 3 : 0;
    h->quark_j2 = take(&at, "G1g1M", NULL) ? 1 : take(&at, "Hg1S", NULL) ? 3 : 0;
    h->derivatives = take(&at, "xD0J0S", NULL) ? 0 : take(&at, "xD1J1M", NULL) ? 1 : -1;
    if (!two_i || !h->quark_j2 || h->derivatives < 0 || !take(&at, "_J#o2_", &s->j2))
        return "the only baryons whose coefficients are known are NucleonM and DeltaS, with G1g1M or Hg1S, and with "
               "D0J0S or D1J1M";
    s->j2 /= 2;
    s->parity = h->derivatives ? -1 : 1;
    h->derivative_j2 = 2 * h->derivatives;
    h->flavours = (ql_redstar_flavours){.two_i = two_i, .three_y = 3, .baryons = 1};
    if (h->derivatives ? two_i + h->quark_j2 == 6 : two_i != h->quark_j2)
        return "its flavour, spin and derivatives have no totally symmetric product";
    if (!ql_couples(h->quark_j2, h->derivative_j2, s->j2))
        return "its quarks and derivatives do not couple to that spin";
    if (take(&at, "H#o2", &s->h2)) {
        s->h2 /= 2;
        s->irrep = at;
        return NULL;
    }
    size_t length = strcspn(at, "gu");
    if (strcmp(at + length, s->parity > 0 ? "g1" : "u1") != 0)
        return s->parity > 0 ? "its irrep must end in g1" : "its irrep must end in u1";
    s->irrep = ql_arena_printf(arena, "%.*s", (int)length, at);
    h->is_confirmed = h->derivatives ? s->j2 <= 3 : two_i == 1;
    return NULL;
}

static const char *parse(ql_arena *arena, const char *name, ql_redstar_hadron *h, subduction *s)
{
    if (strstr(name, "_proj"))
        return "it is a projected operator, whose weights depend on Redstar's relative phases, which are not public";
    size_t length = strcspn(name, "_");
    const struct family *family = name[length] ? family_named(name, length) : NULL;
    if (family)
        return parse_meson(family, name + length + 1, h, s);
    if (strstr(name, "o2_"))
        return parse_baryon(arena, name, h, s);
    return "its name begins with no known flavour of a meson; glueballs and tetraquarks are not supported";
}

const char *ql_redstar_hadron_named(ql_arena *arena, const ql_cubic_group *group, const char *name, ql_momentum p,
                                    ql_redstar_hadron *out)
{
    *out = (ql_redstar_hadron){.name = name};
    subduction s = {.h2 = -1};
    const char *fault = parse(arena, name, out, &s);
    return fault ? fault : ql_redstar_subduce(arena, group, s.irrep, s.j2, s.parity, s.h2, p, &out->irrep);
}

static int field_number(char field)
{
    return (int)(strchr(QL_REDSTAR_FIELDS, field) - QL_REDSTAR_FIELDS);
}

ql_redstar_content ql_redstar_meson_content(const ql_redstar_hadron *meson, ql_redstar_flavour member)
{
    if (meson->flavours.su3 > 1 || member.two_i == 2)
        return ql_redstar_octet_content(member);
    ql_redstar_content content = {{{0}}};
    const char *quarks = meson->quarks;
    if (quarks[0] == quarks[1] && strchr("l*", quarks[0])) {
        for (int f = 0, count = quarks[0] == 'l' ? 2 : 3; f < count; f++)
            content.at[f][f] = sqrt(1.0 / count);
    } else if (quarks[0] == 'l') {
        content.at[member.two_iz < 0][field_number(quarks[1])] = 1;
    } else if (quarks[1] == 'l') {
        content.at[field_number(quarks[0])][member.two_iz > 0] = -member.two_iz;
    } else {
        content.at[field_number(quarks[0])][field_number(quarks[1])] = 1;
    }
    return content;
}

int ql_redstar_path_count(int derivatives)
{
    return derivatives ? 3 * ql_redstar_path_count(derivatives - 1) : 1;
}

/* Redstar's V(m) is i times the usual spherical component. A scalar has only m = 0. */
static ql_complex circular(int j2, int m2, int axis)
{
    return j2 ? ql_complex_of(0, 1) * ql_spherical((2 - m2) / 2, axis) : 1;
}

/* <1 m1, 1 m2 | j m> V(m1) V(m2), along two axes. */
static ql_complex pair_coefficient(int j2, int m2, int left, int right)
{
    ql_complex sum = 0;
    for (int first = QL_MAX(-2, m2 - 2); first <= QL_MIN(2, m2 + 2); first += 2)
        sum += ql_clebsch_gordan(2, first, 2, m2 - first, j2, m2) * circular(2, first, left) *
               circular(2, m2 - first, right);
    return sum;
}

/* D(m1) D(m2) D(m3) couples its outer two first, and its rightmost derivative acts first. */
static ql_complex derivative_coefficient(const ql_redstar_hadron *h, int m2, int path)
{
    if (h->derivatives < 2)
        return circular(h->derivative_j2, m2, path);
    if (h->derivatives == 2)
        return pair_coefficient(h->derivative_j2, m2, path % 3, path / 3);
    ql_complex sum = 0;
    for (int middle = -2; middle <= 2; middle += 2)
        sum += ql_clebsch_gordan(h->outer_j2, m2 - middle, 2, middle, h->derivative_j2, m2) *
               pair_coefficient(h->outer_j2, m2 - middle, path % 3, path / 9) * circular(2, middle, path / 3 % 3);
    return sum;
}

/* The coefficient of the quarks' spin component `m2`, once it is coupled with the derivatives to the given row. */
static ql_complex spin_coefficient(const ql_redstar_hadron *h, const ql_complex *components, int j2, int m2, int path)
{
    const int total = h->irrep.j2;
    ql_complex sum = 0;
    for (int k = 0; k <= total; k++) {
        int rest = total - 2 * k - m2;
        double coupling = ql_clebsch_gordan(j2, m2, h->derivative_j2, rest, total, total - 2 * k);
        if (coupling != 0)
            sum += components[k] * coupling * derivative_coefficient(h, rest, path);
    }
    return sum;
}

ql_complex ql_redstar_meson_coefficient(const ql_redstar_hadron *meson, const ql_complex *components, int axis,
                                        int path)
{
    const int j2 = meson->gamma->j2;
    ql_complex sum = 0;
    for (int m2 = -j2; m2 <= j2; m2 += 2)
        sum += circular(j2, m2, axis) * spin_coefficient(meson, components, j2, m2, path);
    return meson->gamma->sign * sum;
}

/* Three doublets coupled to |j m>, symmetric in the two other than quark `last`. `bits` says which are down. */
static double doublets(int j2, int m2, int bits, int last)
{
    int m[3];
    for (int i = 0; i < 3; i++)
        m[i] = bits >> (2 - (last + 1 + i) % 3) & 1 ? -1 : 1;
    return ql_clebsch_gordan(1, m[0], 1, m[1], 2, m[0] + m[1]) * ql_clebsch_gordan(2, m[0] + m[1], 1, m[2], j2, m2);
}

/* Flavour times spin times the place of the derivative, summed over the orders of the quarks. Each of the three is
 * symmetric in two quarks, so only the third's choice matters. The mixed derivative is (-1, -1, 2). */
static double symmetrised(const ql_redstar_hadron *h, int two_iz, int downs, int m2, int spins)
{
    double sum = 0;
    for (int last = 0; last < 3; last++)
        sum += doublets(h->flavours.two_i, two_iz, downs, last) * doublets(h->quark_j2, m2, spins, last) *
               (!h->derivatives ? 1
                : last == 2     ? 2
                                : -1);
    return sum;
}

ql_complex ql_redstar_baryon_coefficient(const ql_redstar_hadron *baryon, ql_redstar_flavour member,
                                         const ql_complex *components, int downs, int spins, int path)
{
    const int m2 = 3 - 2 * __builtin_popcount((unsigned)spins), j2 = baryon->quark_j2;
    double square = 0; /* The same for all members of both multiplets. */
    for (int i = 0; i < 64; i++)
        square += pow(symmetrised(baryon, member.two_iz, i / 8, j2, i % 8), 2);
    /* A derivative's three places contribute alike, so one of them takes sqrt 3. The 1 / sqrt 2 beside it is not
     * derived: it makes three of Redstar's numbers agree. */
    const double norm = sqrt((baryon->derivatives ? 1.5 : 1) / square);
    return norm * symmetrised(baryon, member.two_iz, downs, m2, spins) *
           spin_coefficient(baryon, components, j2, m2, path);
}
