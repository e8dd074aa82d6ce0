#include "operators/hadrons/catalog.h"

#include "base/text.h"
#include "operators/hadrons/baryons.h"
#include "operators/hadrons/mesons.h"

#include <string.h>

/* `serial` tells apart the baryons of one spin and number of derivatives, and the formulas. */
static uint32_t add_multiplet(ql_hadron_catalog *catalog, const ql_multiplet *m, int serial)
{
    const int identity[] = {(int)m->entry->kind, m->flavours[0], m->flavours[1], m->flavours[2],
                            m->spin.j2,          m->spin.parity, m->gamma,       m->orbital.derivatives,
                            m->orbital.k2,       m->orbital.l2,  serial};
    uint32_t number = ql_intern(catalog->arena, &catalog->identities, identity, sizeof identity);
    if (number == catalog->multiplets.count)
        QL_PUSH(catalog->arena, &catalog->multiplets, *m);
    return number;
}

uint32_t ql_multiplet_g_image(ql_hadron_catalog *catalog, uint32_t multiplet, int *sign)
{
    ql_multiplet m = catalog->multiplets.items[multiplet];
    if (m.entry->kind == QL_FORMULA_HADRON) {
        *sign = m.entry->i2 / 2 % 2 ? -m.c : m.c;
        return multiplet;
    }
    size_t known = catalog->multiplets.count;
    *sign = ql_meson_g_image(&catalog->multiplets.items[multiplet], m.flavours);
    uint32_t image = add_multiplet(catalog, &m, 0);
    if (image == known)
        catalog->multiplets.items[image].label = ql_arena_printf(catalog->arena, "anti_%s", m.label);
    return image;
}

const char *ql_net_flavour_text(const ql_hadron_catalog *catalog, const int *net, ql_quark_flavour first)
{
    const char *text = "";
    for (ql_quark_flavour f = first; (size_t)f < catalog->flavour_count; f++)
        if (net[f])
            text = ql_arena_printf(catalog->arena, "%s%s%s=%d", text, *text ? " " : "",
                                   ql_flavour_name(catalog->job, f), net[f]);
    return text;
}

ql_status ql_check_formula_flavour(const ql_hadron_catalog *catalog, ql_arena *scratch, const ql_hadron *hadron,
                                   const ql_written_terms *terms, ql_error *err)
{
    const int *first = catalog->contents[hadron - catalog->hadrons].net;
    int *net = QL_NEW(scratch, int, catalog->flavour_count);
    QL_EACH (const ql_written_term, term, terms) {
        memset(net, 0, catalog->flavour_count * sizeof *net);
        ql_count_flavours(term, net);
        if (memcmp(net, first, catalog->flavour_count * sizeof *net) != 0)
            return ql_fail_at(
                err, ql_expr_place(catalog->job, hadron->formula->root),
                "the terms of the hadron `%s` differ in flavour: one has the net quarks [%s], and another "
                "[%s]",
                hadron->name, ql_net_flavour_text(catalog, first, 0), ql_net_flavour_text(catalog, net, 0));
    }
    return QL_OK;
}

/* Any member shows the flavour. A formula by cases of the momentum may lack the one at rest. */
static ql_status write_out_any(const ql_hadron_catalog *catalog, ql_arena *scratch, const ql_hadron *hadron,
                               ql_written_terms *terms, ql_error *err)
{
    enum { SIDE = 5 };
    static const int STEPS[SIDE] = {0, 1, -1, 2, -2};
    int component = hadron->spins->j2 == 2;
    ql_status status = ql_write_out_hadron(scratch, catalog->job, hadron, (ql_momentum){{0}}, component, terms, err);
    for (int i = 1; i < SIDE * SIDE * SIDE && status == QL_ERR_INPUT && strstr(err->message, "has no case"); i++) {
        ql_momentum p = {{STEPS[i / SIDE / SIDE], STEPS[i / SIDE % SIDE], STEPS[i % SIDE]}};
        if (ql_write_out_hadron(scratch, catalog->job, hadron, p, component, terms, &(ql_error){0}) == QL_OK)
            return QL_OK;
    }
    return status;
}

static ql_status check_labels(const ql_hadron_catalog *catalog, const ql_hadron *hadron, int quarks, ql_error *err)
{
    const int *net = catalog->contents[hadron - catalog->hadrons].net;
    if (quarks < 0 || quarks % 3)
        return ql_fail_at(err, hadron->place, "the hadron `%s` has the net quarks [%s], %s", hadron->name,
                          ql_net_flavour_text(catalog, net, 0),
                          quarks % 3 ? "which make no colour singlet" : "but there are no antibaryons");
    if (net[QL_UP] - net[QL_DOWN] != hadron->i2)
        return ql_fail_at(err, hadron->place,
                          "the formula of `%s` has I3 = %s, but must be the sink with I3 = I, and its `isospin` is %s",
                          hadron->name, ql_half_integer_text(net[QL_UP] - net[QL_DOWN]).text,
                          ql_half_integer_text(hadron->i2).text);
    if (quarks % 2 != hadron->spins->j2 % 2)
        return ql_fail_at(err, hadron->place,
                          "the hadron `%s` has an %s number of quark fields, so its `spin` cannot be %s", hadron->name,
                          quarks % 2 ? "odd" : "even", ql_half_integer_text(hadron->spins->j2).text);
    return QL_OK;
}

static ql_status add_formula(ql_hadron_catalog *catalog, const ql_hadron *hadron, int *net, ql_error *err)
{
    ql_hadron_content *content = &catalog->contents[hadron - catalog->hadrons];
    ql_arena *scratch = ql_arena_child(catalog->arena);
    ql_written_terms terms;
    QL_TRY(write_out_any(catalog, scratch, hadron, &terms, err));
    ql_count_flavours(terms.items, net);
    QL_TRY(ql_check_formula_flavour(catalog, scratch, hadron, &terms, err));
    ql_arena_destroy(scratch);
    int quarks = 0;
    for (size_t f = 0; f < catalog->flavour_count; f++)
        quarks += net[f];
    content->baryon_number = quarks / 3;
    ql_multiplet m = {hadron, hadron->name, *hadron->spins, .c = hadron->c};
    QL_PUSH(catalog->arena, &content->multiplets, add_multiplet(catalog, &m, (int)(hadron - catalog->hadrons)));
    return check_labels(catalog, hadron, quarks, err);
}

static ql_multiplets list_multiplets(ql_hadron_catalog *catalog, const ql_hadron *hadron)
{
    ql_multiplets list = {0};
    if (hadron->kind == QL_MESON)
        ql_list_mesons(catalog->arena, hadron, &list);
    else
        ql_list_baryons(&catalog->quarks, hadron, &list);
    return list;
}

static ql_status no_multiplet(ql_hadron_catalog *catalog, const ql_hadron *hadron, ql_error *err)
{
    ql_hadron any = *hadron;
    any.spin_count = 0;
    any.c = 0;
    ql_multiplets list = list_multiplets(catalog, &any);
    const char *spins = "";
    QL_EACH (ql_multiplet, m, &list) {
        const char *item = ql_arena_printf(catalog->arena, " %s%s%s,", ql_half_integer_text(m->spin.j2).text,
                                           m->spin.parity < 0 ? "-" : "+",
                                           m->c < 0 ? "-"
                                           : m->c   ? "+"
                                                    : "");
        spins = strstr(spins, item) ? spins : ql_arena_printf(catalog->arena, "%s%s", spins, item);
    }
    return ql_fail_at(err, hadron->place,
                      "no multiplet passes the filters of the hadron `%s`: its %s give only J^P%s =%.*s", hadron->name,
                      hadron->kind == QL_MESON ? "`gamma` and `derivatives`" : "`quarks`, `derivatives` and `upper`",
                      hadron->kind == QL_MESON ? "C" : "", (int)strlen(spins) - 1, spins);
}

static ql_status add_built_in(ql_hadron_catalog *catalog, const ql_hadron *hadron, int *net, ql_error *err)
{
    ql_hadron_content *content = &catalog->contents[hadron - catalog->hadrons];
    content->baryon_number = hadron->kind == QL_BARYON;
    for (int q = 0; q < 2 + content->baryon_number; q++)
        net[hadron->flavours[q]] += q || content->baryon_number ? 1 : -1;
    ql_multiplets list = list_multiplets(catalog, hadron);
    int serial = 0;
    QL_EACH (ql_multiplet, m, &list) {
        bool follows_its_like = hadron->kind == QL_BARYON && m > list.items && m->spin.j2 == m[-1].spin.j2 &&
                                m->spin.parity == m[-1].spin.parity &&
                                m->orbital.derivatives == m[-1].orbital.derivatives;
        serial = follows_its_like ? serial + 1 : 0;
        QL_PUSH(catalog->arena, &content->multiplets, add_multiplet(catalog, m, serial));
    }
    return list.count ? QL_OK : no_multiplet(catalog, hadron, err);
}

ql_status ql_hadron_catalog_fill(ql_arena *arena, const ql_job *job, const ql_hadron *hadrons, size_t count,
                                 ql_hadron_catalog *catalog, ql_error *err)
{
    *catalog = (ql_hadron_catalog){arena,
                                   job,
                                   hadrons,
                                   QL_NEW(arena, ql_hadron_content, count),
                                   QL_OTHER_FLAVOURS + job->quark_count,
                                   .quarks = {.arena = arena}};
    for (size_t i = 0; i < count; i++) {
        int *net = QL_NEW(arena, int, catalog->flavour_count);
        catalog->contents[i].net = net;
        QL_TRY(hadrons[i].kind == QL_FORMULA_HADRON ? add_formula(catalog, &hadrons[i], net, err)
                                                    : add_built_in(catalog, &hadrons[i], net, err));
        if (catalog->multiplets.count > QL_MAX_MULTIPLETS / 2) /* G may add as many again. */
            return ql_fail_at(err, hadrons[i].place, "with `%s` the hadrons pass the limit of %s multiplets",
                              hadrons[i].name, ql_count_text(QL_MAX_MULTIPLETS / 2).text);
    }
    return QL_OK;
}
