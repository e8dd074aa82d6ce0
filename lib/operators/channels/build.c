#include "operators/channels/build.h"

#include "base/text.h"
#include "operators/channels/checks.h"
#include "operators/channels/project.h"

#include <string.h>

enum { MOST_WORK = 200000000, MOST_TERMS = 1 << 20 };

typedef struct builder {
    ql_arena *arena;
    ql_projection projection;
    size_t *terms;
    ql_error *err;
    double work;
    size_t orbit_count;
    ql_irrep_operators irreps[QL_MAX_IRREPS]; /* Of the present frame. */
    ql_interner names;                        /* Of its rows, each with its irrep and without its count. */
    ql_ids name_counts;
} builder;

static bool is_chosen(const ql_channel *channel, const ql_little_group *little, const ql_irrep *irrep)
{
    for (size_t i = 0; i < channel->irrep_count; i++) {
        const ql_irrep_choice *choice = &channel->irreps[i];
        if (choice->name ? !strcmp(choice->name, irrep->name)
                         : ql_subduction_count(little, irrep, choice->spin.j2, choice->spin.parity) > 0)
            return true;
    }
    return !channel->irrep_count;
}

static ql_irrep_operators with_partners(const builder *b, ql_momentum frame, const ql_irrep *irrep)
{
    ql_momentum star[QL_MAX_STAR + 1] = {frame};
    bool only_first = b->projection.channel->partners == QL_PARTNERS_FIRST;
    int count = only_first ? 0 : ql_cubic_star(b->projection.group, frame, star + 1);
    QL_VEC(ql_irrep_partner) partners = {0};
    for (int i = 0; i <= count; i++)
        for (int row = 0; row < (only_first ? 1 : irrep->dimension) && (!i || ql_momentum_compare(star[i], frame));
             row++)
            QL_PUSH(b->arena, &partners, (ql_irrep_partner){star[i], row});
    return (ql_irrep_operators){frame, irrep, partners.items, .partner_count = partners.count};
}

static ql_channel_operator named_operator(builder *b, const ql_orbit *orbit, const ql_irrep *irrep)
{
    size_t count = (size_t)orbit->product->count;
    ql_hadron_shell *hadrons = QL_NEW(b->arena, ql_hadron_shell, count);
    const char *name = "";
    for (size_t i = 0; i < count; i++) {
        int p2 = ql_momentum_square(orbit->hadrons[i].momentum);
        hadrons[i] = (ql_hadron_shell){b->projection.space->catalog->hadrons[orbit->product->hadrons[i]].name, p2};
        name = ql_arena_printf(b->arena, "%s%s%s(%d)", name, i ? "." : "", hadrons[i].hadron, p2);
    }
    const char *key = ql_arena_printf(b->arena, "%s %s", irrep->name, name);
    uint32_t number = ql_intern(b->arena, &b->names, key, strlen(key));
    if (number == b->name_counts.count)
        QL_PUSH(b->arena, &b->name_counts, 0);
    return (ql_channel_operator){ql_arena_printf(b->arena, "%s#%u", name, ++b->name_counts.items[number]),
                                 .hadrons = {hadrons, count}};
}

static ql_status too_large(const builder *b, const ql_orbit *orbit, int64_t limit, const char *what)
{
    return ql_fail_at(b->err, orbit->product->place,
                      "the channel `%s` is too large: with `%s` it passes the limit of %s %s; lower `p2`, choose "
                      "`irreps`, or narrow the hadrons' filters",
                      b->projection.channel->name, orbit->product->text, ql_count_text(limit).text, what);
}

static ql_status add_orbit(builder *b, const ql_orbit *orbit)
{
    const ql_projection *p = &b->projection;
    ql_arena *scratch = ql_arena_child(b->arena);
    ql_polynomials bases[QL_MAX_IRREPS] = {0};
    ql_project_orbit(p, scratch, orbit, bases);
    for (int i = 0; i < p->irrep_count; i++) {
        QL_EACH (ql_polynomial, state, &bases[i]) {
            ql_channel_operator made = named_operator(b, orbit, p->irreps[i]);
            made.states = ql_make_partners(p, b->arena, &b->irreps[i], *state);
            QL_PUSH(b->arena, &b->irreps[i].operators, made);
            for (size_t partner = 0; partner < b->irreps[i].partner_count; partner++)
                *b->terms += made.states[partner].count;
            if (*b->terms > MOST_TERMS)
                return too_large(b, orbit, MOST_TERMS, "terms in all of a job's operators");
        }
    }
    ql_arena_destroy(scratch);
    return QL_OK;
}

static ql_status add_frame(builder *b, ql_momentum frame, const ql_little_group *little, ql_channel_operators *out)
{
    ql_projection *p = &b->projection;
    p->little = little;
    p->irrep_count = 0;
    b->names = (ql_interner){0};
    b->name_counts.count = 0;
    for (const ql_irrep *irrep = little->irreps; irrep < little->irreps + little->irrep_count; irrep++) {
        if (irrep->is_spinorial != out->baryon_number % 2 || !is_chosen(p->channel, little, irrep))
            continue;
        b->irreps[p->irrep_count] = with_partners(b, frame, irrep);
        p->irreps[p->irrep_count++] = irrep;
    }
    if (!p->irrep_count)
        return QL_OK;
    ql_orbits orbits;
    QL_TRY(ql_list_orbits(b->arena, p->space, p->channel, little, &orbits, b->err));
    b->orbit_count += orbits.count;
    QL_EACH (ql_orbit, orbit, &orbits)
        if ((b->work += ql_projection_work(p, orbit)) > MOST_WORK)
            return too_large(b, orbit, MOST_WORK, "products of hadrons to project");
    QL_EACH (ql_orbit, orbit, &orbits)
        QL_TRY(add_orbit(b, orbit));
    for (int i = 0; i < p->irrep_count; i++)
        if (b->irreps[i].operators.count)
            QL_PUSH(b->arena, &out->irreps, b->irreps[i]);
    return QL_OK;
}

static ql_status build(ql_arena *arena, ql_state_space *space, const ql_channel *channel, size_t *terms,
                       ql_channel_operators *out, size_t *orbit_count, ql_error *err)
{
    ql_cubic_group *group = QL_NEW(arena, ql_cubic_group, 1);
    ql_cubic_group_init(group);
    const ql_little_group **littles = QL_NEW(arena, const ql_little_group *, channel->frame_count);
    for (size_t i = 0; i < channel->frame_count; i++)
        littles[i] = ql_little_group_of(arena, group, channel->frames[i]);
    QL_TRY(ql_check_irrep_names(arena, channel, littles, err));
    builder b = {arena, {space, channel, .group = group}, .err = err};
    b.terms = terms;
    for (size_t i = 0; i < channel->frame_count; i++)
        QL_TRY(add_frame(&b, channel->frames[i], littles[i], out));
    *orbit_count = b.orbit_count;
    return QL_OK;
}

/* Finds the cause by dropping the channel's conditions, one after another, until it has an operator. */
static ql_status explain_emptiness(ql_arena *arena, ql_state_space *space, const ql_channel *channel,
                                   ql_channel_operators *out, ql_error *err)
{
    QL_TRY(ql_check_isospin_reached(space->catalog, channel, err));
    ql_channel wider = *channel;
    size_t orbit_count = 1;
    wider.partners = QL_PARTNERS_FIRST;
    wider.irrep_count = 0;
    if (build(arena, space, &wider, &(size_t){0}, out, &orbit_count, err) != QL_OK && !out->irreps.count)
        return ql_fail_at(err, channel->place, "the channel `%s` is empty: its operators lie in none of its `irreps`",
                          channel->name);
    const char *cause = "";
    QL_EACH (ql_irrep_operators, found, &out->irreps) {
        const int *p = found->frame.n;
        bool starts_frame = found == out->irreps.items || ql_momentum_compare(found->frame, found[-1].frame);
        cause = starts_frame ? ql_arena_printf(arena, "%s%s [%d,%d,%d] has %s", cause,
                                               *cause ? ";" : "its operators lie in none of its `irreps`: the frame",
                                               p[0], p[1], p[2], found->irrep->name)
                             : ql_arena_printf(arena, "%s, %s", cause, found->irrep->name);
    }
    wider.g_parity = 0;
    if (!orbit_count)
        cause = "no momenta that its `p2` allows add up to one of its `frames`";
    else if (!*cause && channel->g_parity &&
             build(arena, space, &wider, &(size_t){0}, out, &orbit_count, err) == QL_OK && out->irreps.count)
        cause = ql_arena_printf(arena, "at the isospin %s, its operators all have the G-parity %+d",
                                ql_half_integer_text(channel->i2).text, -channel->g_parity);
    else if (!*cause)
        cause = ql_arena_printf(arena,
                                "Bose or Fermi symmetry forbids its identical hadrons the isospin %s, with these "
                                "`frames` and this `p2`",
                                ql_half_integer_text(channel->i2).text);
    return ql_fail_at(err, channel->place, "the channel `%s` is empty: %s", channel->name, cause);
}

ql_status ql_build_channel(ql_arena *arena, ql_state_space *space, const ql_channel *channel, size_t *terms,
                           ql_channel_operators *out, ql_error *err)
{
    *out = (ql_channel_operators){0};
    QL_TRY(ql_check_channel_flavour(space->catalog, channel, out, err));
    QL_TRY(build(arena, space, channel, terms, out, &(size_t){0}, err));
    return out->irreps.count ? QL_OK : explain_emptiness(arena, space, channel, out, err);
}
