#include "operators/channels/orbits.h"

#include "base/text.h"
#include "operators/channels/checks.h"

#include <string.h>

enum { MOST_STEPS = 1 << 24 }; /* In one frame: momenta and shells tried, and images of orbits. */

typedef QL_VEC(ql_momentum) momenta;

typedef struct search {
    ql_arena *arena, *scratch;
    ql_state_space *space;
    const ql_channel *channel;
    const ql_little_group *little;
    ql_orbits *orbits;
    ql_interner seen;                 /* Every image of the orbits so far, as sorted variables. */
    momenta shells[QL_MAX_SHELL + 1]; /* The momenta of each p^2, once `items` is set. */
    int64_t steps;

    const ql_hadron_product *product;
    ql_shell shell;
    ql_one_hadron hadrons[QL_MAX_DEGREE];
    momenta shares; /* Of the frame's momentum on this shell: [share][hadron]. */
} search;

static const momenta *momenta_of(search *s, int p2)
{
    momenta *list = &s->shells[p2];
    if (list->items)
        return list;
    QL_RESERVE(s->scratch, list, 1);
    int most = (int)sqrt(p2);
    for (int x = most; x >= -most; x--)
        for (int y = most; y >= -most; y--)
            for (int z = most; z >= -most; z--)
                if (x * x + y * y + z * z == p2)
                    QL_PUSH(s->scratch, list, (ql_momentum){{x, y, z}});
    return list;
}

/* The last hadron before `at` from the same entry, or -1. Exchanging two such gives nothing new, since every choice of
 * multiplets is tried. */
static int earlier_twin(const search *s, int at)
{
    int twin = at - 1;
    while (twin >= 0 && s->product->hadrons[twin] != s->product->hadrons[at])
        twin--;
    return twin;
}

/* Shares out `rest` among the hadrons from `at` on. */
static void list_shares(search *s, int at, ql_momentum rest, ql_momentum *chosen)
{
    double reach = 1e-9;
    for (int i = at; i < s->shell.count; i++)
        reach += sqrt(s->shell.p2[i]);
    if (++s->steps > MOST_STEPS || sqrt(ql_momentum_square(rest)) > reach)
        return;
    bool is_last = at == s->shell.count - 1;
    const momenta *candidates = is_last ? &(momenta){&rest, 1, 1} : momenta_of(s, s->shell.p2[at]);
    int twin = earlier_twin(s, at);
    QL_EACH (const ql_momentum, p, candidates) {
        if (ql_momentum_square(*p) != s->shell.p2[at] ||
            (twin >= 0 && s->shell.p2[twin] == s->shell.p2[at] && ql_momentum_compare(*p, chosen[twin]) > 0))
            continue;
        chosen[at] = *p;
        for (int i = 0; is_last && i <= at; i++)
            QL_PUSH(s->scratch, &s->shares, chosen[i]);
        if (!is_last)
            list_shares(s, at + 1, (ql_momentum){{rest.n[0] - p->n[0], rest.n[1] - p->n[1], rest.n[2] - p->n[2]}},
                        chosen);
    }
}

static int compare_variables(const void *a, const void *b)
{
    return QL_COMPARE(*(const ql_variable *)a, *(const ql_variable *)b);
}

/* Returns whether the image is new. */
static bool mark_image(search *s, const ql_cubic_element *g, bool under_g_parity)
{
    ql_variable variables[QL_MAX_DEGREE];
    size_t count = (size_t)s->product->count, known = s->seen.strings.count;
    for (size_t i = 0; i < count; i++) {
        ql_one_hadron hadron = s->hadrons[i];
        hadron.momentum = ql_cubic_move(g, hadron.momentum);
        if (under_g_parity)
            hadron.multiplet = ql_multiplet_g_image(s->space->catalog, hadron.multiplet, &(int){0});
        variables[i] = ql_hadron_variable(s->space, hadron);
    }
    ql_sort(variables, count, sizeof *variables, compare_variables);
    s->steps++;
    return ql_intern(s->scratch, &s->seen, variables, count * sizeof *variables) == known;
}

static void add_orbits(search *s)
{
    const ql_cubic_element *elements = s->little->elements;
    size_t count = (size_t)s->product->count;
    for (size_t first = 0; first < s->shares.count && s->steps <= MOST_STEPS; first += count) {
        for (size_t i = 0; i < count; i++)
            s->hadrons[i].momentum = s->shares.items[first + i];
        if (!mark_image(s, elements, false))
            continue;
        QL_PUSH(s->arena, s->orbits, (ql_orbit){s->product, QL_COPY(s->arena, s->hadrons, count)});
        for (int g = 0; g < s->little->order; g++)
            for (int under_g_parity = 0; under_g_parity <= abs(s->channel->g_parity); under_g_parity++)
                mark_image(s, &elements[g], under_g_parity);
    }
}

static void choose_multiplets(search *s, int at)
{
    if (at == s->product->count) {
        add_orbits(s);
        return;
    }
    const ql_ids *multiplets = &s->space->catalog->contents[s->product->hadrons[at]].multiplets;
    for (size_t i = 0; i < multiplets->count && s->steps <= MOST_STEPS; i++) {
        s->hadrons[at].multiplet = multiplets->items[i];
        choose_multiplets(s, at + 1);
    }
}

static void search_shell(search *s)
{
    s->shares.count = 0;
    list_shares(s, 0, s->little->frame, (ql_momentum[QL_MAX_DEGREE]){0});
    if (s->shares.count)
        choose_multiplets(s, 0);
}

/* The shells within the limits whose p^2 from `at` on add up to `rest`. Those of one entry fall. */
static void choose_shell(search *s, int at, int rest)
{
    if (at == s->shell.count) {
        search_shell(s);
        return;
    }
    int twin = earlier_twin(s, at), each = s->channel->most_each;
    int most = QL_MIN(rest, twin >= 0 ? s->shell.p2[twin] : each);
    for (int p2 = QL_MAX(0, rest - each * (s->shell.count - 1 - at)); p2 <= most && ++s->steps <= MOST_STEPS; p2++) {
        s->shell.p2[at] = p2;
        choose_shell(s, at + 1, rest - p2);
    }
}

static int sum_of(const ql_shell *shell)
{
    int sum = 0;
    for (int i = 0; i < shell->count; i++)
        sum += shell->p2[i];
    return sum;
}

/* Equal sums keep the order of the list. */
static int compare_shells(const void *a, const void *b)
{
    const ql_shell *left = *(const ql_shell *const *)a, *right = *(const ql_shell *const *)b;
    return sum_of(left) != sum_of(right) ? sum_of(left) - sum_of(right) : QL_COMPARE(left, right);
}

static void search_listed_shells(search *s)
{
    const ql_channel *channel = s->channel;
    QL_VEC(const ql_shell *) shells = {0};
    for (size_t i = 0; i < channel->shell_count; i++)
        if (channel->shells[i].count == s->product->count)
            QL_PUSH(s->scratch, &shells, &channel->shells[i]);
    QL_SORT(&shells, compare_shells);
    QL_EACH (const ql_shell *, shell, &shells) {
        s->shell = **shell;
        search_shell(s);
    }
}

static void search_product(search *s)
{
    const ql_channel *channel = s->channel;
    int count = s->product->count;
    ql_spin_chain isospins = ql_product_isospins(s->space->catalog, s->product);
    if (!ql_spin_chain_first(&isospins, channel->i2))
        return;
    s->shell = (ql_shell){count, {ql_momentum_square(s->little->frame)}};
    if (count == 1)
        search_shell(s);
    else if (channel->shells)
        search_listed_shells(s);
    else
        for (int sum = 0; sum <= QL_MIN(channel->most_sum, count * channel->most_each); sum++)
            choose_shell(s, 0, sum);
}

ql_status ql_list_orbits(ql_arena *arena, ql_state_space *space, const ql_channel *channel,
                         const ql_little_group *little, ql_orbits *orbits, ql_error *err)
{
    ql_arena *scratch = ql_arena_child(arena);
    search *s = QL_NEW(scratch, search, 1);
    *s = (search){arena, scratch, space, channel, little, .orbits = orbits};
    *orbits = (ql_orbits){0};
    for (s->product = channel->products; s->product < channel->products + channel->product_count; s->product++) {
        search_product(s);
        if (s->steps > MOST_STEPS)
            return ql_fail_at(err, s->product->place,
                              "the channel `%s` is too large: `%s` passes the limit of %s choices of momenta and "
                              "multiplets in one frame; lower `p2`, or narrow the hadrons' filters",
                              channel->name, s->product->text, ql_count_text(MOST_STEPS).text);
    }
    ql_arena_destroy(scratch);
    return QL_OK;
}
