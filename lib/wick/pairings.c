/* Wick's theorem, up to exchanges of identical hadrons. While k of those have no field paired yet, they are still
 * interchangeable: a line goes only to the first, and counts k times. Since each line starts at a hadron that has been
 * reached already, n pions on each side have 2^(n-1) such pairings in place of n!^2. */
#include "wick/expander.h"

#include <string.h>

typedef struct pairer {
    ql_pairing_walk *walk;
    const ql_hadrons *hadrons[2];
    int right_shift; /* The position of the right form's first field. */
    uint64_t quarks, antiquarks;
} pairer;

/* The identical hadrons of which no field is paired. */
typedef struct untouched {
    uint64_t all, repeats;         /* Their fields; those of all but the first of each group. */
    uint8_t copies[QL_MAX_FIELDS]; /* At each field of a first one, how many there are. Elsewhere 0. */
} untouched;

static uint64_t bit(int position)
{
    return UINT64_C(1) << position;
}

static void add_untouched(const ql_hadron_group *group, int shift, uint64_t unpaired, untouched *u)
{
    uint64_t first = 0;
    uint8_t copies = 0;
    for (int h = 0; h < group->count; h++) {
        uint64_t fields = group->fields[h] << shift;
        if (fields & ~unpaired)
            continue;
        u->all |= fields;
        if (copies++)
            u->repeats |= fields;
        else
            first = fields;
    }
    for (; first; first &= first - 1)
        u->copies[__builtin_ctzll(first)] = copies;
}

static untouched find_untouched(const pairer *p, uint64_t unpaired)
{
    untouched u = {0};
    for (int side = 0; side < 2; side++)
        for (size_t g = 0; g < p->hadrons[side]->group_count; g++)
            add_untouched(&p->hadrons[side]->groups[g], side ? p->right_shift : 0, unpaired, &u);
    return u;
}

static ql_status refuse_two_currents(const ql_expander *x, const ql_field *a, const ql_field *b)
{
    return ql_fail_at(x->err, x->place,
                      "in `%s` a line joins the currents `%s` and `%s`, but a generalised perambulator holds only one "
                      "current",
                      x->name, x->uses.items[a->current]->symbol->name, x->uses.items[b->current]->symbol->name);
}

/* The next quark to pair, and the antiquarks that it may take. */
typedef struct step {
    int to;
    uint64_t partners;
    untouched others;
} step;

static step next_step(const pairer *p, uint64_t quarks, uint64_t antiquarks)
{
    uint64_t reached = quarks & ~find_untouched(p, quarks | antiquarks).all;
    step s = {.to = __builtin_ctzll(reached ? reached : quarks)};
    s.others = find_untouched(p, (quarks | antiquarks) & ~bit(s.to));
    const ql_field *fields = p->walk->fields;
    for (uint64_t left = antiquarks & ~s.others.repeats; left; left &= left - 1) {
        int from = __builtin_ctzll(left);
        if (fields[from].quark == fields[s.to].quark && (fields[s.to].current < 0 || from != s.to - 1))
            s.partners |= bit(from);
    }
    return s;
}

/* Pairs the fields that are left. Moving one to the front gives a sign for each that it passes. */
static ql_status pair_fields(const pairer *p, uint64_t quarks, uint64_t antiquarks, double weight)
{
    ql_pairing_walk *walk = p->walk;
    if (!quarks)
        return walk->visit(walk->context, weight);
    step s = next_step(p, quarks, antiquarks);
    uint64_t rest = (quarks | antiquarks) & ~bit(s.to);
    for (; s.partners; s.partners &= s.partners - 1) {
        int from = walk->partners[s.to] = __builtin_ctzll(s.partners);
        if (walk->fields[s.to].current >= 0 && walk->fields[from].current >= 0)
            return refuse_two_currents(walk->x, &walk->fields[s.to], &walk->fields[from]);
        int passed = __builtin_parityll(rest & (bit(s.to) - 1)) ^ __builtin_parityll(rest & (bit(from) - 1));
        QL_TRY(pair_fields(p, quarks & ~bit(s.to), antiquarks & ~bit(from),
                           (passed ? -weight : weight) * QL_MAX(s.others.copies[from], 1)));
    }
    return QL_OK;
}

static pairer pairer_for(ql_pairing_walk *walk, const uint32_t forms[2])
{
    ql_expander *x = walk->x;
    pairer p = {.walk = walk,
                .hadrons = {ql_hadrons_of(x, forms[0]), ql_hadrons_of(x, forms[1])},
                .right_shift = (int)x->forms.items[forms[0]].field_count};
    for (int i = 0; i < walk->field_count; i++)
        *(walk->fields[i].is_bar ? &p.antiquarks : &p.quarks) |= bit(i);
    return p;
}

ql_status ql_visit_pairings(ql_pairing_walk *walk, const uint32_t forms[2])
{
    const pairer p = pairer_for(walk, forms);
    return pair_fields(&p, p.quarks, p.antiquarks, 1);
}

/* How many pairings pair_fields visits, for each set of unpaired fields met so far. */
typedef struct counts {
    ql_arena *arena;
    ql_numbering unpaired;
    QL_VEC(double) visited;
} counts;

/* It stops once past the limit. */
static double count_visited(const pairer *p, counts *c, uint64_t quarks, uint64_t antiquarks)
{
    if (!quarks)
        return 1;
    uint32_t id = ql_number(c->arena, &c->unpaired, quarks | antiquarks);
    if (id < c->visited.count)
        return c->visited.items[id];
    QL_PUSH(c->arena, &c->visited, 0);
    double count = 0;
    for (step s = next_step(p, quarks, antiquarks); s.partners && count <= QL_MAX_NETWORKS;
         s.partners &= s.partners - 1)
        count += count_visited(p, c, quarks & ~bit(s.to), antiquarks & ~bit(__builtin_ctzll(s.partners)));
    return c->visited.items[id] = count;
}

static int count_like(const ql_field *fields, int count, int64_t quark, bool is_bar)
{
    int found = 0;
    for (int i = 0; i < count; i++)
        found += fields[i].quark == quark && fields[i].is_bar == is_bar;
    return found;
}

/* With no symmetry used. *alternatives is the number of terms that each has if its lines are multiplied in. */
static double count_all(const ql_pairing_walk *walk, double *alternatives)
{
    const ql_field *fields = walk->fields;
    double pairings = 1;
    for (int i = 0; i < walk->field_count; i++) {
        const ql_field *field = &fields[i];
        int partners = count_like(fields, walk->field_count, field->quark, !field->is_bar);
        if (partners != count_like(fields, walk->field_count, field->quark, field->is_bar))
            return 0;
        if (field->is_bar)
            continue;
        pairings *= partners - count_like(fields, i, field->quark, false);
        if (field->current < 0)
            *alternatives *= walk->x->flavours[field->quark].alternatives;
        else if (i > 0 && field[-1].quark == field->quark) /* A current does not pair with itself. */
            pairings = pairings * (partners - 1) / partners;
    }
    return pairings;
}

ql_status ql_count_pairings(ql_expander *x, ql_open_contraction *contraction)
{
    const uint32_t *forms = contraction->forms;
    const ql_wick_form *left = &x->forms.items[forms[0]], *right = &x->forms.items[forms[1]];
    if (left->field_count + right->field_count > QL_MAX_FIELDS)
        return ql_too_large(x, "quark fields in one term", QL_MAX_FIELDS);
    double alternatives = 1;
    ql_pairing_walk walk = {.x = x, .field_count = (int)(left->field_count + right->field_count)};
    memcpy(walk.fields, left->fields, left->field_count * sizeof *walk.fields);
    memcpy(walk.fields + left->field_count, right->fields, right->field_count * sizeof *walk.fields);
    double pairings = count_all(&walk, &alternatives);
    if (pairings == 0)
        return QL_OK;

    const pairer p = pairer_for(&walk, forms);
    double listed = pairings;
    if (p.hadrons[0]->group_count || p.hadrons[1]->group_count) {
        counts c = {.arena = ql_arena_child(x->scratch)};
        listed = count_visited(&p, &c, p.quarks, p.antiquarks);
        ql_arena_destroy(c.arena);
    }
    contraction->opens_lines = alternatives > 1 && alternatives <= QL_OPENING_GROWTH && !x->findings->keeps_optional;
    alternatives = contraction->opens_lines ? alternatives : 1;
    contraction->pairings = pairings * alternatives;
    contraction->expected_networks = (size_t)QL_MIN(listed * alternatives, 2.0 * QL_MAX_NETWORKS);
    x->opened_terms += contraction->opens_lines;
    return QL_OK;
}
