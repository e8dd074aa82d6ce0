#include "operators/sinks/members.h"

#include "operators/hadrons/baryons.h"
#include "operators/sinks/coefficients.h"

enum { QUARKS = 3, MOST_SPIN_ELEMENTS = QL_DIRAC_SIZE * QL_DIRAC_SIZE * QL_DIRAC_SIZE };

/* One component of a multiplet, while it is being defined. */
typedef struct member {
    ql_member_writer *w;
    ql_arena *arena;
    ql_error *err;
    ql_one_hadron hadron;
    const ql_multiplet *multiplet;
    const ql_hadron *entry;
    ql_formula_terms terms;
} member;

typedef enum text_kind { SINK_FACTOR, MEMBER_NAME, VERTEX_FACTOR } text_kind;

/* Where the writer keeps a text, which is NULL at first. */
static uint32_t slot_of(const member *m, text_kind kind)
{
    ql_one_hadron h = m->hadron;
    const int *p = kind == SINK_FACTOR ? h.momentum.n : (const int[3]){0};
    const int64_t key[] = {kind, h.multiplet, h.spin, kind == VERTEX_FACTOR ? 0 : h.charge, p[0], p[1], p[2]};
    uint32_t slot = ql_intern(m->arena, &m->w->written, key, sizeof key);
    if (slot == m->w->texts.count)
        QL_PUSH(m->arena, &m->w->texts, NULL);
    return slot;
}

/* "_Jz1", "_Iz-1h" for -1/2; nothing for a singlet. */
static const char *component_text(ql_arena *arena, char letter, int j2, int k)
{
    int m2 = j2 - 2 * k;
    return j2 ? ql_arena_printf(arena, "_%cz%d%s", letter, j2 % 2 ? m2 : m2 / 2, j2 % 2 ? "h" : "") : "";
}

static const char *member_label(const member *m)
{
    return ql_arena_printf(m->arena, "%s%s%s", m->multiplet->label,
                           component_text(m->arena, 'J', m->multiplet->spin.j2, m->hadron.spin),
                           component_text(m->arena, 'I', m->entry->i2, m->hadron.charge));
}

static void add_term(member *m, ql_complex coefficient, const char *factors)
{
    QL_PUSH(m->arena, &m->terms, ql_term_text(m->arena, coefficient, factors));
}

/* Of the terms so far. */
static void define(member *m, const char *head)
{
    QL_PUSH(m->arena, &m->w->out->definitions,
            (ql_written_definition){head, m->entry->place, QL_COPY(m->arena, &m->terms, 1), 0});
    m->terms = (ql_formula_terms){0};
}

static ql_status find_spinors(const member *m)
{
    return m->w->spinors.size ? QL_OK : ql_find_spinors(m->w->out->draft, m->w->basis, m->entry, &m->w->spinors);
}

static ql_status require_four_components(const member *m)
{
    if (m->w->spinors.size == QL_DIRAC_SIZE)
        return QL_OK;
    return ql_fail_at(m->err, m->entry->place,
                      "the hadron `%s` needs four spin components, but the job's `g4` is 2 x 2, which serves only "
                      "formulas and baryons with `upper: true`",
                      m->entry->name);
}

/* Lowering the isospin may need a `d` where the hadron names only `u`. */
static ql_status field_name(const member *m, ql_quark_flavour flavour, const char **name)
{
    const ql_job *job = m->w->catalog->job;
    *name = ql_flavour_name(job, flavour);
    for (uint32_t quark = 0; quark < job->quark_count; quark++)
        if (ql_flavour_of_quark(job, quark) == flavour)
            return QL_OK;
    return ql_fail_at(m->err, m->entry->place,
                      "the isospin partners of the hadron `%s` need the quark `%s`, which `quarks` does not declare",
                      m->entry->name, *name);
}

static const char *key_names(const member *m)
{
    return ql_elemental_key_names(m->arena, m->w->finders[m->entry->kind].elemental);
}

/* "meson_elemental(3,x,y,z,t)" */
static const char *elemental_text(const member *m, uint32_t d)
{
    ql_hadron_kind kind = m->entry->kind;
    const char *first = m->w->finders[kind].elemental->uses_d ? ql_arena_printf(m->arena, "%u,", d) : "";
    return ql_arena_printf(m->arena, "%s(%s%s)", m->w->elemental_names[kind], first, key_names(m));
}

static ql_status name_elemental(const member *m)
{
    ql_member_writer *w = m->w;
    ql_hadron_kind kind = m->entry->kind;
    const ql_elemental *elemental = w->finders[kind].elemental;
    const char *word = kind == QL_MESON ? "meson" : "baryon", *indices = kind == QL_MESON ? "i,j" : "i,j,k";
    if (!elemental->place.file)
        return ql_fail_at(m->err, m->entry->place,
                          "the hadron `%s` needs to know where the elementals are, as in `elementals: {%s: "
                          "\"phi(x,y,z,t)[%s]\"}`",
                          m->entry->name, word, indices);
    if (w->elemental_names[kind])
        return QL_OK;
    w->elemental_names[kind] = ql_take_name(w->out, ql_arena_printf(m->arena, "%s_elemental", word));
    w->out->elemental_heads[kind] = ql_arena_printf(m->arena, "%s(%s%s)[%s]", w->elemental_names[kind],
                                                    elemental->uses_d ? "d," : "", key_names(m), indices);
    return QL_OK;
}

static bool is_negligible(const ql_complex *values, int count)
{
    for (int i = 0; i < count; i++)
        if (cabs(values[i]) >= QL_NEGLIGIBLE)
            return false;
    return true;
}

/* The term of a meson's vertex [a,b,i,j] that has these derivatives, if there is one. */
static void add_vertex_term(member *m, ql_derivative_axes directions)
{
    enum { N = QL_DIRAC_SIZE };
    const ql_gamma_family *family = &ql_gamma_families[m->multiplet->gamma];
    ql_complex spin[N * N] = {0}, factor;
    for (int axis = 0; axis < (family->is_vector ? 3 : 1); axis++) {
        ql_dirac_matrix gamma = ql_family_matrix(&m->w->spinors, family, axis);
        ql_complex weight = conj(ql_meson_weight(m->multiplet, m->hadron.spin, axis, directions));
        for (int i = 0; i < N * N; i++)
            spin[i] += weight * gamma.at[i / N][i % N];
    }
    if (is_negligible(spin, N * N))
        return;
    const char *constant = ql_add_constant(m->w->out, m->entry->place, 2, N, spin, &factor);
    uint32_t d = ql_find_derivatives(&m->w->finders[QL_MESON], (ql_derivative_pattern){{directions}}).d;
    add_term(m, factor, ql_arena_printf(m->arena, "%s[a,b] %s[i,j]", constant, elemental_text(m, d)));
}

/* All charges share it. */
static const char *vertex_of(member *m)
{
    uint32_t slot = slot_of(m, VERTEX_FACTOR);
    if (m->w->texts.items[slot])
        return m->w->texts.items[slot];
    int derivatives = m->multiplet->orbital.derivatives;
    for (int i = 0; i < ql_directions_count(derivatives); i++)
        add_vertex_term(m, ql_directions_at(derivatives, i));
    const char *wish = ql_arena_printf(m->arena, "%s%s_vertex", m->multiplet->label,
                                       component_text(m->arena, 'J', m->multiplet->spin.j2, m->hadron.spin));
    const char *head = ql_arena_printf(m->arena, "%s(%s)[a,b,i,j]", ql_take_name(m->w->out, wish), key_names(m));
    define(m, head);
    return m->w->texts.items[slot] = head;
}

static ql_status add_meson_terms(member *m)
{
    QL_TRY(require_four_components(m));
    const char *vertex = vertex_of(m), *antiquark, *quark;
    ql_bilinear flavours[2];
    int count = ql_meson_flavours(m->multiplet, m->hadron.charge, flavours);
    for (int i = 0; i < count; i++) {
        QL_TRY(field_name(m, flavours[i].antiquark, &antiquark));
        QL_TRY(field_name(m, flavours[i].quark, &quark));
        add_term(m, flavours[i].weight,
                 ql_arena_printf(m->arena, "%sbar(t)[a,i] %s %s(t)[b,j]", antiquark, vertex, quark));
    }
    return QL_OK;
}

/* The products of a baryon's quarks that differ only in their spins. */
typedef struct baryon_term {
    struct {
        ql_derivative_pattern derivatives;
        ql_quark_flavour flavours[QUARKS];
    } quarks;
    ql_complex spin[MOST_SPIN_ELEMENTS];
} baryon_term;

static ql_status add_baryon_term(member *m, const baryon_term *term)
{
    const char *fields[QUARKS];
    for (int q = 0; q < QUARKS; q++)
        QL_TRY(field_name(m, term->quarks.flavours[q], &fields[q]));
    ql_complex factor;
    const char *constant = ql_add_constant(m->w->out, m->entry->place, QUARKS, m->w->spinors.size, term->spin, &factor);
    ql_stored_derivatives stored = ql_find_derivatives(&m->w->finders[QL_BARYON], term->quarks.derivatives);
    add_term(m, stored.sign * factor,
             ql_arena_printf(m->arena, "%s[a,b,c] %s[%c,%c,%c] %s(t)[a,i] %s(t)[b,j] %s(t)[c,k]", constant,
                             elemental_text(m, stored.d), 'i' + stored.order[0], 'i' + stored.order[1],
                             'i' + stored.order[2], fields[0], fields[1], fields[2]));
    return QL_OK;
}

static ql_status add_baryon_terms(member *m)
{
    ql_arena *scratch = ql_arena_child(m->arena);
    ql_ring *ring = &m->w->catalog->quarks;
    ql_polynomial state = ql_baryon_member(ring, scratch, m->multiplet, m->hadron.spin, m->hadron.charge);
    ql_interner seen = {0};
    QL_VEC(baryon_term) terms = {0};
    QL_RESERVE(scratch, &terms, state.count);
    int n = m->w->spinors.size;
    QL_EACH (const ql_polynomial_term, product, &state) {
        const ql_variable *variables = ql_ring_monomial(ring, product->monomial, &(int){0});
        baryon_term term = {0};
        const ql_complex *chi[QUARKS];
        for (int q = 0; q < QUARKS; q++) {
            ql_valence_quark quark = ql_valence_quark_of(variables[q]);
            if (quark.is_lower)
                QL_TRY(require_four_components(m));
            term.quarks.derivatives.on[q] = quark.directions;
            term.quarks.flavours[q] = quark.flavour;
            chi[q] = m->w->spinors.chi[quark.is_lower][quark.is_down];
        }
        uint32_t at = ql_intern(scratch, &seen, &term.quarks, sizeof term.quarks);
        if (at == terms.count)
            QL_PUSH(scratch, &terms, term);
        for (int i = 0; i < n * n * n; i++)
            terms.items[at].spin[i] +=
                conj(product->coefficient * chi[0][i / n / n] * chi[1][i / n % n] * chi[2][i % n]);
    }
    QL_EACH (baryon_term, term, &terms)
        QL_TRY(add_baryon_term(m, term));
    ql_arena_destroy(scratch);
    return QL_OK;
}

/* A built-in hadron is defined once, with keys for its momentum. */
static ql_status write_built_in(member *m, const char **factor)
{
    ql_member_writer *w = m->w;
    uint32_t slot = slot_of(m, MEMBER_NAME);
    if (!w->texts.items[slot]) {
        QL_TRY(name_elemental(m));
        QL_TRY(find_spinors(m));
        QL_TRY(m->entry->kind == QL_MESON ? add_meson_terms(m) : add_baryon_terms(m));
        w->texts.items[slot] = ql_take_name(w->out, member_label(m));
        define(m, ql_arena_printf(m->arena, "%s(%s)", w->texts.items[slot], key_names(m)));
    }
    *factor = ql_arena_printf(m->arena, "%s(%s)", w->texts.items[slot],
                              ql_find_momentum(&w->finders[m->entry->kind], m->arena, m->hadron.momentum));
    return QL_OK;
}

/* `first` is a factor to go in front, or empty. */
static ql_status add_written_term(member *m, ql_arena *scratch, ql_complex weight, const char *first,
                                  const ql_written_term *term)
{
    const char *text = first;
    QL_EACH (const ql_written_factor, factor, term) {
        const char *name = factor->name;
        if (!name)
            QL_TRY(field_name(m, factor->flavour, &name));
        const char *use = ql_arena_printf(scratch, "%s%s%s", name, factor->is_bar ? "bar" : "", factor->arguments);
        for (int i = 0; i < factor->adjoints; i++)
            use = ql_arena_printf(scratch, "adj(%s)", use);
        text = ql_arena_printf(scratch, "%s%s%s", text, *text ? " " : "", use);
    }
    add_term(m, weight * term->coefficient, text);
    return QL_OK;
}

/* Adds the formula with this value of `mu` or `m`, lowered to the member's I3. */
static ql_status add_formula_terms(member *m, ql_complex weight, const char *first, int component)
{
    ql_arena *scratch = ql_arena_child(m->arena);
    const ql_hadron_catalog *catalog = m->w->catalog;
    ql_momentum stored;
    for (int axis = 0; axis < 3; axis++)
        stored.n[axis] = -m->entry->phase * m->hadron.momentum.n[axis];
    ql_written_terms terms;
    QL_TRY(ql_write_out_hadron(scratch, catalog->job, m->entry, stored, component, &terms, m->err));
    QL_TRY(ql_check_formula_flavour(catalog, scratch, m->entry, &terms, m->err));
    for (int k = 0; k < m->hadron.charge; k++)
        QL_TRY(ql_lower_written(scratch, m->entry, 1 / ql_lowering(m->entry->i2, k), &terms, m->err));
    QL_EACH (ql_written_term, term, &terms)
        QL_TRY(add_written_term(m, scratch, weight, first, term));
    ql_arena_destroy(scratch);
    return QL_OK;
}

static ql_status add_formula_components(member *m)
{
    int j2 = m->multiplet->spin.j2, k = m->hadron.spin;
    if (j2 == 1) {
        QL_TRY(find_spinors(m));
        ql_complex spinor[QL_DIRAC_SIZE], factor;
        for (int a = 0; a < QL_DIRAC_SIZE; a++)
            spinor[a] = conj(m->w->spinors.chi[0][k][a]);
        const char *constant = ql_add_constant(m->w->out, m->entry->place, 1, m->w->spinors.size, spinor, &factor);
        return add_formula_terms(m, factor, ql_arena_printf(m->arena, "%s[s]", constant), 0);
    }
    if (j2 != 2)
        return add_formula_terms(m, 1, "", k);
    for (int axis = 0; axis < 3; axis++)
        if (ql_spherical(k, axis) != 0)
            QL_TRY(add_formula_terms(m, conj(ql_spherical(k, axis)), "", axis + 1));
    return QL_OK;
}

/* A formula may go by cases of its momentum, so it is defined for each one. */
static ql_status write_formula(member *m, const char **factor)
{
    const int *p = m->hadron.momentum.n;
    for (int axis = 0; axis < 3; axis++)
        if (p[axis] && !ql_formula_uses_key(&m->w->catalog->job->vocabulary, m->entry->formula, QL_SINK_X + axis))
            return ql_fail_at(
                m->err, m->entry->place,
                "the hadron `%s` is needed with the momentum [%d,%d,%d], but its formula does not use the "
                "key `%c`",
                m->entry->name, p[0], p[1], p[2], 'x' + axis);
    QL_TRY(add_formula_components(m));
    const char *wish = ql_arena_printf(m->arena, "%s_p%d_%d_%d", member_label(m), p[0], p[1], p[2]);
    *factor = ql_arena_printf(m->arena, "%s(t)", ql_take_name(m->w->out, wish));
    define(m, *factor);
    return QL_OK;
}

ql_status ql_write_hadron_sink(ql_member_writer *w, ql_one_hadron hadron, const char **factor, ql_error *err)
{
    const ql_multiplet *multiplet = &w->catalog->multiplets.items[hadron.multiplet];
    member m = {w, w->out->draft->arena, err, hadron, multiplet, .entry = multiplet->entry};
    uint32_t slot = slot_of(&m, SINK_FACTOR);
    *factor = w->texts.items[slot];
    if (!*factor)
        QL_TRY(m.entry->kind == QL_FORMULA_HADRON ? write_formula(&m, factor) : write_built_in(&m, factor));
    w->texts.items[slot] = *factor;
    return QL_OK;
}
