#include "operators/channels/checks.h"

#include <string.h>

static ql_channel_operators flavour_of(const ql_hadron_catalog *catalog, const ql_hadron_product *product)
{
    ql_channel_operators total = {0};
    int *net = QL_NEW(catalog->arena, int, catalog->flavour_count);
    for (int i = 0; i < product->count; i++) {
        const ql_hadron_content *content = &catalog->contents[product->hadrons[i]];
        total.baryon_number += content->baryon_number;
        for (size_t f = 0; f < catalog->flavour_count; f++)
            net[f] += content->net[f];
    }
    total.flavour = ql_net_flavour_text(catalog, net, QL_OTHER_FLAVOURS);
    return total;
}

static const char *flavour_text(ql_arena *arena, ql_channel_operators total)
{
    return ql_arena_printf(arena, "the baryon number %d and %s%s", total.baryon_number,
                           *total.flavour ? "the net quarks " : "no net quarks but u and d", total.flavour);
}

/* Why G is not defined on a hadron, or NULL. */
static const char *lack_of_g(const ql_hadron_catalog *catalog, uint32_t hadron)
{
    const ql_hadron_content *content = &catalog->contents[hadron];
    if (content->baryon_number)
        return "is a baryon";
    if (catalog->hadrons[hadron].kind != QL_FORMULA_HADRON)
        return NULL;
    if (*ql_net_flavour_text(catalog, content->net, QL_OTHER_FLAVOURS))
        return "is a formula with a net flavour";
    return catalog->hadrons[hadron].c ? NULL : "is a formula without a `C`";
}

static ql_status check_g(const ql_hadron_catalog *catalog, const ql_channel *channel, const ql_hadron_product *product,
                         const char *flavour, ql_error *err)
{
    for (int i = 0; i < product->count; i++) {
        const char *cause = lack_of_g(catalog, product->hadrons[i]);
        if (cause)
            return ql_fail_at(err, channel->g_place, "`G` is not defined in the channel `%s`: `%s` %s", channel->name,
                              catalog->hadrons[product->hadrons[i]].name, cause);
    }
    if (*flavour)
        return ql_fail_at(err, channel->g_place, "`G` is not defined in the channel `%s`: `%s` has the net quarks %s",
                          channel->name, product->text, flavour);
    return QL_OK;
}

ql_status ql_check_channel_flavour(const ql_hadron_catalog *catalog, const ql_channel *channel,
                                   ql_channel_operators *out, ql_error *err)
{
    const ql_hadron_product *first = channel->products, *end = first + channel->product_count;
    *out = flavour_of(catalog, first);
    for (const ql_hadron_product *product = first; product < end; product++) {
        ql_channel_operators own = flavour_of(catalog, product);
        if (own.baryon_number != out->baryon_number || strcmp(own.flavour, out->flavour) != 0)
            return ql_fail_at(err, product->place,
                              "the hadrons of the channel `%s` disagree in flavour: `%s` has %s, but `%s` has %s",
                              channel->name, first->text, flavour_text(catalog->arena, *out), product->text,
                              flavour_text(catalog->arena, own));
    }
    for (const ql_hadron_product *product = first; channel->g_parity && product < end; product++)
        QL_TRY(check_g(catalog, channel, product, out->flavour, err));
    return QL_OK;
}

ql_status ql_check_irrep_names(ql_arena *arena, const ql_channel *channel, const ql_little_group *const *littles,
                               ql_error *err)
{
    for (size_t i = 0; i < channel->irrep_count; i++) {
        const ql_irrep_choice *choice = &channel->irreps[i];
        bool is_known = !choice->name;
        for (size_t f = 0; f < channel->frame_count && !is_known; f++)
            is_known = ql_irrep_named(littles[f], choice->name);
        if (is_known)
            continue;
        const char *names = "";
        for (size_t f = 0; f < channel->frame_count; f++)
            for (int k = 0; k < littles[f]->irrep_count; k++) {
                const char *item = ql_arena_printf(arena, " %s,", littles[f]->irreps[k].name);
                names = strstr(names, item) ? names : ql_arena_printf(arena, "%s%s", names, item);
            }
        return ql_fail_at(err, choice->place, "no frame of the channel `%s` has the irrep `%.100s`; they have%.*s",
                          channel->name, choice->name, (int)strlen(names) - 1, names);
    }
    return QL_OK;
}

ql_spin_chain ql_product_isospins(const ql_hadron_catalog *catalog, const ql_hadron_product *product)
{
    ql_spin_chain chain = {.count = product->count};
    for (int i = 0; i < chain.count; i++)
        chain.spins[i] = catalog->hadrons[product->hadrons[i]].i2;
    return chain;
}

ql_status ql_check_isospin_reached(const ql_hadron_catalog *catalog, const ql_channel *channel, ql_error *err)
{
    const char *reached = "";
    for (size_t i = 0; i < channel->product_count; i++) {
        ql_spin_chain chain = ql_product_isospins(catalog, &channel->products[i]);
        if (ql_spin_chain_first(&chain, channel->i2))
            return QL_OK;
        const char *separator =
            ql_arena_printf(catalog->arena, "%s `%s` has ", i ? ";" : "", channel->products[i].text);
        for (int i2 = 0; i2 <= QL_MAX_DEGREE * QL_MAX_SPIN2 && strlen(reached) < QL_MESSAGE_SIZE; i2++) {
            if (!ql_spin_chain_first(&chain, i2))
                continue;
            reached = ql_arena_printf(catalog->arena, "%s%s%s", reached, separator, ql_half_integer_text(i2).text);
            separator = ", ";
        }
    }
    return ql_fail_at(err, channel->place, "the channel `%s` is empty: none of its hadrons reach the isospin %s:%s",
                      channel->name, ql_half_integer_text(channel->i2).text, reached);
}
