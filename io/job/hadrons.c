/* The section `hadrons`. */
#include "io/job/spectroscopy.h"
#include "operators/hadrons/mesons.h"

#include <string.h>

enum { QUARKS, FORMULA, ISOSPIN, SPIN, DERIVATIVES, GAMMA, C, UPPER, PHASE, FIELD_COUNT };
static const char *const FIELDS[] = {"quarks", "formula", "isospin", "spin", "derivatives",
                                     "gamma",  "C",       "upper",   "phase"};

typedef struct hadron_reader {
    ql_job_reader *r;
    const ql_yaml *key, *fields[FIELD_COUNT];
    ql_hadron *hadron;
} hadron_reader;

static const char *field_text(const hadron_reader *h, int field)
{
    return ql_arena_printf(h->r->scratch, "`%s` of the hadron `%s`", FIELDS[field], h->hadron->name);
}

static ql_status scan_field(const hadron_reader *h, ql_scanner *scanner, ql_symbol *field)
{
    ql_draft *draft = &h->r->draft;
    ql_place place = ql_scanner_place(scanner);
    uint32_t name;
    if (ql_scan_name(scanner, "a quark field's name, as in `dbar u` or `u u d`", &name) != QL_OK)
        return ql_wrap(draft->err, "in %s", field_text(h, QUARKS));
    uint32_t symbol = draft->meanings.items[name].symbol;
    *field = symbol != QL_NONE ? draft->symbols.items[symbol] : (ql_symbol){.kind = QL_SYMBOL_ENTRY};
    if (field->kind == QL_SYMBOL_FIELD || field->kind == QL_SYMBOL_ANTIFIELD)
        return QL_OK;
    return ql_fail_at(draft->err, place,
                      "the hadron `%s` has the field `%s`, which the job's `quarks` do not declare; write the fields "
                      "with spaces between, as in `dbar u`",
                      h->hadron->name, ql_draft_text(draft, name));
}

static ql_status read_quarks(const hadron_reader *h)
{
    ql_job_reader *r = h->r;
    ql_hadron *hadron = h->hadron;
    ql_place place = ql_yaml_place(r, h->fields[QUARKS]);
    ql_text text;
    QL_TRY(ql_read_text(r, h->fields[QUARKS], field_text(h, QUARKS), &text));
    ql_scanner scanner = ql_scan(&r->draft, &text);
    int count = 0, bars = 0; /* A bit for each antiquark. */
    for (; count < 3 && ql_peek(&scanner); count++) {
        ql_symbol field = {0};
        QL_TRY(scan_field(h, &scanner, &field));
        bool is_bar = field.kind == QL_SYMBOL_ANTIFIELD;
        hadron->flavours[count] = ql_flavour_of_quark(r->draft.job, field.number);
        hadron->i2 += (is_bar ? -1 : 1) * ql_flavour_twice_i3(hadron->flavours[count]);
        bars |= is_bar << count;
    }
    if (ql_peek(&scanner) || (count == 2 ? bars != 1 : count != 3 || bars))
        return ql_fail_at(r->err, place, "%s must be an antiquark and then a quark, or three quarks, not `%.100s`%s",
                          field_text(h, QUARKS), text.chars, bars == 7 ? "; there are no antibaryons" : "");
    hadron->kind = count == 2 ? QL_MESON : QL_BARYON;
    if (hadron->i2 < 0)
        return ql_fail_at(r->err, place,
                          "%s has I3 = %s, but must be the member with I3 = I, as in `dbar u`, `sbar u` or `u u d`; a "
                          "channel's `I3` chooses the charge",
                          field_text(h, QUARKS), ql_half_integer_text(hadron->i2).text);
    return QL_OK;
}

static ql_status check_fields(const hadron_reader *h)
{
    enum { BUILT_IN = 1 << QUARKS | 1 << ISOSPIN | 1 << SPIN | 1 << DERIVATIVES };
    static const struct {
        const char *name;
        unsigned fields;
    } KINDS[] = {[QL_MESON] = {"a meson", BUILT_IN | 1 << GAMMA | 1 << C},
                 [QL_BARYON] = {"a baryon", BUILT_IN | 1 << UPPER},
                 [QL_FORMULA_HADRON] = {"a formula", 1 << FORMULA | 1 << ISOSPIN | 1 << SPIN | 1 << C | 1 << PHASE}};
    for (int field = 0; field < FIELD_COUNT; field++)
        if (h->fields[field] && !(KINDS[h->hadron->kind].fields >> field & 1))
            return ql_fail_at(h->r->err, ql_yaml_place(h->r, h->fields[field] - 1),
                              "the hadron `%s` is %s, so it cannot have `%s`", h->hadron->name,
                              KINDS[h->hadron->kind].name, FIELDS[field]);
    return QL_OK;
}

static ql_status read_isospin(const hadron_reader *h)
{
    ql_hadron *hadron = h->hadron;
    int i2;
    QL_TRY(ql_read_half_integer(h->r, h->fields[ISOSPIN], field_text(h, ISOSPIN), 0, &i2));
    if (hadron->kind != QL_FORMULA_HADRON && i2 != hadron->i2)
        return ql_fail_at(h->r->err, ql_yaml_place(h->r, h->fields[ISOSPIN]),
                          "%s is %s, but its `quarks` must be the member with I3 = I, and have I3 = %s",
                          field_text(h, ISOSPIN), ql_half_integer_text(i2).text, ql_half_integer_text(hadron->i2).text);
    hadron->i2 = i2;
    return QL_OK;
}

static ql_status read_spins(const hadron_reader *h)
{
    ql_yaml list;
    QL_TRY(ql_read_one_or_more(h->r, h->fields[SPIN], field_text(h, SPIN), &list));
    ql_spin_parity *spins = QL_NEW(h->r->draft.arena, ql_spin_parity, list.count);
    for (size_t i = 0; i < list.count; i++)
        QL_TRY(ql_read_spin(h->r, &list.items[i], field_text(h, SPIN), &spins[i]));
    h->hadron->spins = spins;
    h->hadron->spin_count = list.count;
    return QL_OK;
}

static ql_status read_derivatives(const hadron_reader *h)
{
    ql_tuples counts;
    QL_TRY(ql_read_values(h->r, h->fields[DERIVATIVES], field_text(h, DERIVATIVES), &counts));
    bool is_meson = h->hadron->kind == QL_MESON;
    int most = is_meson ? QL_MAX_MESON_DERIVATIVES : QL_MAX_BARYON_DERIVATIVES;
    h->hadron->derivatives = 0;
    for (size_t i = 0; i < counts.count; i++) {
        if (counts.values[i] < 0 || counts.values[i] > most)
            return ql_fail_at(h->r->err, ql_yaml_place(h->r, h->fields[DERIVATIVES]), "%s must lie in 0..%d for a %s",
                              field_text(h, DERIVATIVES), most, is_meson ? "meson" : "baryon");
        h->hadron->derivatives |= 1U << counts.values[i];
    }
    return QL_OK;
}

static ql_status read_gammas(const hadron_reader *h)
{
    const char *names[QL_GAMMA_FAMILIES];
    for (int i = 0; i < QL_GAMMA_FAMILIES; i++)
        names[i] = ql_gamma_families[i].name;
    ql_yaml list;
    QL_TRY(ql_read_one_or_more(h->r, h->fields[GAMMA], field_text(h, GAMMA), &list));
    h->hadron->gammas = 0;
    QL_EACH_ITEM (item, &list) {
        int family;
        QL_TRY(ql_read_word(h->r, item, field_text(h, GAMMA), names, QL_GAMMA_FAMILIES, &family));
        h->hadron->gammas |= 1U << family;
    }
    return QL_OK;
}

static ql_status read_formula(const hadron_reader *h)
{
    ql_job_reader *r = h->r;
    ql_hadron *hadron = h->hadron;
    if (hadron->spin_count != 1 || !h->fields[ISOSPIN])
        return ql_fail_at(r->err, hadron->place,
                          "the hadron `%s` is a formula, so it needs one `spin` and an `isospin`", hadron->name);
    int j2 = hadron->spins->j2;
    const char *component = j2 < 2 ? "" : j2 == 2 ? ",mu" : ",m";
    QL_TRY(ql_read_formula_of(r, h->key, h->fields[FORMULA],
                              ql_arena_printf(r->scratch, "(t,x,y,z%s)%s", component, j2 == 1 ? "[s]" : ""),
                              &hadron->formula));
    if (*component && !ql_formula_uses_key(&r->draft.job->vocabulary, hadron->formula, QL_SINK_COMPONENT))
        return ql_fail_at(r->err, ql_yaml_place(r, h->fields[FORMULA]),
                          "the hadron `%s` has the spin %s, so its formula must use the key `%s` for the component",
                          hadron->name, ql_half_integer_text(j2).text, component + 1);
    return QL_OK;
}

static ql_status read_labels(const hadron_reader *h)
{
    ql_job_reader *r = h->r;
    const ql_yaml *const *fields = h->fields;
    int is_upper = 0;
    if (fields[ISOSPIN])
        QL_TRY(read_isospin(h));
    if (fields[SPIN])
        QL_TRY(read_spins(h));
    if (fields[DERIVATIVES])
        QL_TRY(read_derivatives(h));
    if (fields[GAMMA])
        QL_TRY(read_gammas(h));
    if (fields[C])
        QL_TRY(ql_read_sign(r, fields[C], field_text(h, C), &h->hadron->c));
    if (fields[PHASE])
        QL_TRY(ql_read_sign(r, fields[PHASE], field_text(h, PHASE), &h->hadron->phase));
    if (fields[UPPER])
        QL_TRY(ql_read_choice(r, fields[UPPER], field_text(h, UPPER), (const char *[]){"false", "true"}, &is_upper));
    h->hadron->is_upper = is_upper;
    return QL_OK;
}

static ql_status read_hadron(ql_job_reader *r, const ql_yaml *key, ql_hadron *hadron)
{
    *hadron =
        (ql_hadron){key->text, ql_yaml_place(r, key), QL_FORMULA_HADRON, .derivatives = 1, .gammas = ~0U, .phase = 1};
    if (!key->count || ql_name_length(key->text) != key->count)
        return ql_fail_at(
            r->err, hadron->place,
            "`%.200s` cannot name a hadron: a name is letters, digits and `_`, and starts with no digit%s", key->text,
            strchr(key->text, ':') ? "; YAML needs a space after a key's `:`" : "");
    hadron_reader h = {r, key, .hadron = hadron};
    QL_TRY(ql_read_fields(r, key + 1, ql_arena_printf(r->scratch, "the hadron `%s`", key->text), FIELDS, FIELD_COUNT,
                          h.fields));
    if (!h.fields[QUARKS] && !h.fields[FORMULA])
        return ql_fail_at(r->err, hadron->place, "the hadron `%s` needs `quarks` or a `formula`", hadron->name);
    if (!h.fields[FORMULA])
        QL_TRY(read_quarks(&h));
    QL_TRY(check_fields(&h));
    QL_TRY(read_labels(&h));
    return h.fields[FORMULA] ? read_formula(&h) : QL_OK;
}

/* Isospin is a symmetry only if the two are alike. */
static ql_status check_light_quarks(ql_job_reader *r, const ql_hadron *hadron)
{
    const ql_job *job = r->draft.job;
    bool is_light = hadron->kind == QL_FORMULA_HADRON;
    for (int q = 0; q < (hadron->kind == QL_MESON ? 2 : 3); q++)
        is_light |= hadron->flavours[q] < QL_OTHER_FLAVOURS;
    const ql_quark *light[QL_OTHER_FLAVOURS] = {NULL};
    for (uint32_t quark = 0; quark < job->quark_count; quark++)
        if (ql_flavour_of_quark(job, quark) < QL_OTHER_FLAVOURS)
            light[ql_flavour_of_quark(job, quark)] = &job->quarks[quark];
    if (!is_light || !light[QL_UP] || !light[QL_DOWN] ||
        !memcmp(&light[QL_UP]->lines, &light[QL_DOWN]->lines, sizeof(ql_lines)))
        return QL_OK;
    return ql_fail_at(r->err, hadron->place,
                      "the hadron `%s` needs isospin symmetry, but the quarks `u` and `d` (at %s:%u) have different "
                      "tensors",
                      hadron->name, light[QL_DOWN]->place.file, light[QL_DOWN]->place.line);
}

ql_status ql_read_hadrons(ql_job_reader *r, ql_interner *names, ql_operator_sections *sections)
{
    const ql_yaml_nodes *keys = &r->sections[QL_SECTION_HADRONS];
    ql_hadron *hadrons = QL_NEW(r->draft.arena, ql_hadron, keys->count);
    for (size_t i = 0; i < keys->count; i++) {
        QL_TRY(read_hadron(r, keys->items[i], &hadrons[i]));
        QL_TRY(check_light_quarks(r, &hadrons[i]));
        const ql_hadron *first = &hadrons[ql_intern(r->scratch, names, hadrons[i].name, strlen(hadrons[i].name))];
        if (first != &hadrons[i])
            return ql_fail_at(r->err, hadrons[i].place, "the hadron `%s` is declared twice: it is also at %s:%u",
                              first->name, first->place.file, first->place.line);
    }
    sections->hadrons = hadrons;
    sections->hadron_count = keys->count;
    return QL_OK;
}
