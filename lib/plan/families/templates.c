/* Each contraction is merged twice. First with a placeholder of its own in every slot, which leaves few of its
 * pairings and spin components: then only those are merged again for each pair of arrangements. */
#include "plan/families/templates.h"

#include "base/text.h"
#include "plan/families/automorphisms.h"

#include <string.h>

enum { MOST_ARRANGED = 500000000 }; /* Merged pairings times the arrangements that each is tried with. */

/* A network with one entry of each of its choices, numbered in mixed radix. */
typedef struct pairing {
    ql_complex coefficient;
    double terms;
    uint32_t network, choice;
} pairing;

typedef QL_VEC(pairing) pairings;

/* One sum of the contraction in hand. */
typedef struct wanted_sum {
    ql_template_sum *sum;
    ql_exchanges exchanges[2];
} wanted_sum;

typedef struct merger {
    ql_templates *templates;
    ql_families *families;
    ql_error *err;
    ql_arena *arena, *scratch; /* For one contraction, and for one network. */
    ql_small_tensor_cache cache;
    double arranged, term_count; /* In all contractions so far. */

    const ql_contraction *contraction;
    uint32_t target;
    size_t slot_counts[2];
    uint32_t *examples, *atoms; /* For each slot: a tensor of its kind, and what is in it now. */
    QL_VEC(wanted_sum) wanted;
    ql_numbering keys; /* Of the terms: a wanted sum and a template. */
    QL_VEC(ql_template_term) terms;

    ql_reduced_network reduced;
    size_t choice_count, part_count;
    int64_t *components; /* Of the chosen indices. */
    ql_automorphisms *parts;
    uint32_t *words, *whole;
} merger;

uint32_t ql_template_sum_id(ql_templates *t, uint32_t left, uint32_t right, uint32_t interleaving, uint32_t target)
{
    uint64_t pair = ql_number(t->names.arena, &t->pairs, (uint64_t)left << 32 | right);
    uint32_t id = ql_number(t->names.arena, &t->keys, pair << 32 | interleaving);
    if (id == t->sums.count)
        QL_PUSH(t->names.arena, &t->sums, (ql_template_sum){{left, right}, interleaving, .target = target});
    return id;
}

static const ql_target *target_of(const merger *m)
{
    return &m->families->catalog->diagrams->targets[m->target];
}

static void take_parts(merger *m, const ql_components *parts)
{
    m->part_count = parts->count;
    m->parts = QL_NEW(m->scratch, ql_automorphisms, parts->count);
    for (size_t p = 0; p < parts->count; p++) {
        const ql_family *family = ql_family_of(m->families, parts->items[p].embeddings.topology, m->target);
        m->parts[p] = ql_automorphisms_create(m->scratch, m->families->catalog, &parts->items[p], family->precedence);
    }
    m->components = QL_NEW(m->scratch, int64_t, m->reduced.index_count);
    m->words = QL_NEW(m->scratch, uint32_t, 1 + m->reduced.vertices.count);
    m->whole = QL_NEW(m->scratch, uint32_t, parts->count);
    m->choice_count = 1;
    QL_EACH (const ql_choice, choice, &m->reduced.choices)
        m->choice_count *= choice->count;
}

/* A network that is zero has no choices to make. */
static ql_status take_network(merger *m, size_t network)
{
    ql_catalog *catalog = m->families->catalog;
    const ql_target *target = target_of(m);
    ql_arena_reset(m->scratch);
    m->choice_count = 0;
    if (!ql_reduce_network(catalog, m->scratch, &m->cache, &m->contraction->networks[network], m->examples,
                           target->shape, &m->reduced))
        return ql_fail_at(m->err, target->place,
                          "`%s` sums an index within one tensor, and its length passes the limit of %d", target->name,
                          QL_LONGEST_LOOSE_INDEX);
    if (m->reduced.coefficient == 0)
        return QL_OK;
    ql_components parts;
    if (!ql_find_components(catalog, &m->families->topologies, m->scratch, &m->reduced, &parts))
        return ql_fail_at(m->err, target->place,
                          "`%s` has a product of more than %d connected tensors, which is the limit", target->name,
                          QL_MOST_VERTICES);
    take_parts(m, &parts);
    return QL_OK;
}

/* Returns the network's coefficient with these entries. */
static ql_complex choose(merger *m, size_t number)
{
    ql_complex coefficient = m->reduced.coefficient;
    for (size_t c = m->reduced.choices.count; c-- > 0;) {
        const ql_choice *choice = &m->reduced.choices.items[c];
        size_t entry = number % choice->count;
        number /= choice->count;
        for (int k = 0; k < choice->rank; k++)
            m->components[choice->index[k]] = choice->components[entry * (size_t)choice->rank + (size_t)k];
        coefficient *= choice->weights[entry];
    }
    for (size_t p = 0; p < m->part_count; p++)
        ql_automorphisms_choose(&m->parts[p], m->components);
    return coefficient;
}

/* The template that the network in hand is *sign times, with what is in its slots now. Void if that is 0. */
static uint32_t name_template(merger *m, ql_template_names *names, int *sign)
{
    *sign = 1;
    for (size_t p = 0; p < m->part_count; p++) {
        const ql_component *part = m->parts[p].part;
        m->words[0] = part->embeddings.topology;
        *sign *= ql_automorphisms_label(&m->parts[p], m->atoms, m->words + 1);
        if (!*sign)
            return QL_NONE;
        uint32_t id = ql_intern(names->arena, &names->parts, m->words, (1 + part->vertex_count) * sizeof *m->words);
        uint32_t use = 2 * id + part->conjugated;
        size_t at = p;
        for (; at > 0 && m->whole[at - 1] > use; at--)
            m->whole[at] = m->whole[at - 1];
        m->whole[at] = use;
    }
    return ql_intern(names->arena, &names->wholes, m->whole, m->part_count * sizeof *m->whole);
}

/* A network stands for its mean over exchanges of identical hadrons. Where those just permute slots, and cost no sign,
 * networks that differ by one are equal: so those slots share a placeholder. */
static void use_own_placeholders(merger *m)
{
    for (size_t side = 0, first = 0; side < 2; first += m->slot_counts[side++]) {
        const ql_term_form *form = &m->families->catalog->diagrams->forms[m->contraction->forms[side]];
        for (size_t slot = first; slot < first + form->slot_count; slot++)
            m->atoms[slot] = ql_placeholder(slot);
        for (size_t g = 0; g < form->identical_count; g++) {
            const ql_identical_hadrons *group = &form->identical[g];
            for (size_t h = 1; h < group->count && group->width == 1 && !group->anticommute; h++)
                m->atoms[first + group->slots[h]] = m->atoms[first + group->slots[0]];
        }
    }
}

static ql_status check_count(const merger *m, size_t count)
{
    return m->term_count + (double)count > QL_MOST_DIAGRAMS ? ql_too_many_diagrams(target_of(m), m->err) : QL_OK;
}

/* The first pairing of each template takes the weight of all. */
static ql_status merge_pairings(merger *m, pairings *merged)
{
    ql_template_names names = {.arena = ql_arena_child(m->arena)};
    QL_VEC(int) signs = {0};
    use_own_placeholders(m);
    for (uint32_t network = 0; network < m->contraction->network_count; network++) {
        QL_TRY(take_network(m, network));
        for (uint32_t choice = 0; choice < m->choice_count; choice++) {
            int sign;
            ql_complex coefficient = choose(m, choice);
            uint32_t id = name_template(m, &names, &sign);
            if (!sign)
                continue;
            if (id == signs.count) {
                QL_PUSH(names.arena, &signs, sign);
                QL_PUSH(m->arena, merged, (pairing){.network = network, .choice = choice});
            }
            merged->items[id].coefficient += sign * signs.items[id] * coefficient;
            merged->items[id].terms += ql_magnitude(coefficient);
        }
        QL_TRY(check_count(m, merged->count));
    }
    ql_arena_destroy(names.arena);
    size_t kept = 0;
    QL_EACH (const pairing, p, merged)
        if (!ql_cancels(p->coefficient, p->terms))
            merged->items[kept++] = *p;
    merged->count = kept;
    return QL_OK;
}

static void add_term(merger *m, uint64_t wanted, ql_complex coefficient, double terms)
{
    int sign;
    uint32_t template_id = name_template(m, &m->templates->names, &sign);
    if (!sign)
        return;
    uint32_t id = ql_number(m->arena, &m->keys, wanted << 32 | template_id);
    if (id == m->terms.count)
        QL_PUSH(m->arena, &m->terms, (ql_template_term){.template_id = template_id});
    m->terms.items[id].coefficient += sign * coefficient;
    m->terms.items[id].terms += terms;
}

/* Adds the pairing in hand to every wanted sum. */
static ql_status add_pairing(merger *m, ql_complex coefficient, double terms)
{
    const size_t *slots = m->slot_counts;
    for (size_t w = 0; w < m->wanted.count; w++) {
        const ql_exchanges *left = &m->wanted.items[w].exchanges[0], *right = left + 1;
        for (size_t l = 0; l < left->signs.count; l++) {
            memcpy(m->atoms, left->atoms.items + l * slots[0], slots[0] * sizeof *m->atoms);
            for (size_t r = 0; r < right->signs.count; r++) {
                memcpy(m->atoms + slots[0], right->atoms.items + r * slots[1], slots[1] * sizeof *m->atoms);
                add_term(m, w, left->signs.items[l] * right->signs.items[r] * coefficient, terms);
            }
            QL_TRY(check_count(m, m->terms.count));
        }
    }
    return QL_OK;
}

static void list_exchanges(merger *m)
{
    QL_EACH (wanted_sum, w, &m->wanted)
        for (int side = 0; side < 2; side++)
            w->exchanges[side] = ql_list_exchanges(m->arena, &m->templates->arrangements, w->sum->arrangements[side],
                                                   w->sum->interleaving, side);
}

/* With a single arrangement, a first merge would save nothing. */
static ql_status add_all_pairings(merger *m)
{
    list_exchanges(m);
    for (size_t network = 0; network < m->contraction->network_count; network++) {
        QL_TRY(take_network(m, network));
        for (size_t choice = 0; choice < m->choice_count; choice++) {
            ql_complex coefficient = choose(m, choice);
            QL_TRY(add_pairing(m, coefficient, ql_magnitude(coefficient)));
        }
    }
    return QL_OK;
}

static ql_status add_merged_pairings(merger *m, double arrangements)
{
    pairings merged = {0};
    QL_TRY(merge_pairings(m, &merged));
    if (!merged.count)
        return QL_OK;
    m->arranged += arrangements * (double)merged.count;
    if (m->arranged > MOST_ARRANGED)
        return ql_fail_at(m->err, target_of(m)->place,
                          "with `%s` the job passes the limit of %s Wick pairings, counting their spin components and "
                          "the orders of their tensors",
                          target_of(m)->name, ql_count_text(MOST_ARRANGED).text);
    list_exchanges(m);
    QL_EACH (const pairing, p, &merged) {
        if (p == merged.items || p->network != p[-1].network)
            QL_TRY(take_network(m, p->network));
        choose(m, p->choice);
        QL_TRY(add_pairing(m, p->coefficient, p->terms));
    }
    return QL_OK;
}

/* The mean over exchanges is taken last, so that whole numbers are added exactly. */
static void hand_over_terms(merger *m)
{
    size_t *ends = QL_NEW(m->arena, size_t, m->wanted.count), total = 0;
    for (size_t i = 0; i < m->terms.count; i++)
        if (!ql_cancels(m->terms.items[i].coefficient, m->terms.items[i].terms))
            m->wanted.items[m->keys.keys.items[i] >> 32].sum->count++;
    for (size_t w = 0; w < m->wanted.count; total += m->wanted.items[w++].sum->count)
        ends[w] = total;
    ql_template_term *kept = QL_NEW(m->templates->names.arena, ql_template_term, total);
    for (size_t w = 0; w < m->wanted.count; w++)
        m->wanted.items[w].sum->terms = kept + ends[w];
    for (size_t i = 0; i < m->terms.count; i++) {
        ql_template_term term = m->terms.items[i];
        size_t w = m->keys.keys.items[i] >> 32;
        const ql_exchanges *exchanges = m->wanted.items[w].exchanges;
        double count = (double)exchanges[0].signs.count * (double)exchanges[1].signs.count;
        if (!ql_cancels(term.coefficient, term.terms))
            kept[ends[w]++] = (ql_template_term){term.coefficient / count, term.terms / count, term.template_id};
    }
    m->term_count += (double)total;
}

static void take_slots(merger *m, const ql_template_sum *sum)
{
    const ql_arrangements *arrangements = &m->templates->arrangements;
    for (int side = 0; side < 2; side++)
        m->slot_counts[side] = m->families->catalog->diagrams->forms[m->contraction->forms[side]].slot_count;
    m->examples = QL_NEW(m->arena, uint32_t, m->slot_counts[0] + m->slot_counts[1]);
    m->atoms = QL_NEW(m->arena, uint32_t, m->slot_counts[0] + m->slot_counts[1]);
    for (size_t side = 0, at = 0; side < 2; side++)
        for (size_t slot = 0; slot < m->slot_counts[side]; slot++)
            m->examples[at++] = arrangements->examples.items[sum->arrangements[side]][slot];
}

static ql_status merge_contraction(merger *m, const ql_ids *sums)
{
    ql_arena_reset(m->arena);
    m->keys = (ql_numbering){0};
    memset(&m->wanted, 0, sizeof m->wanted);
    memset(&m->terms, 0, sizeof m->terms);
    QL_RESERVE(m->arena, &m->terms, 1);
    QL_RESERVE(m->arena, &m->keys.keys, 1);
    double arrangements = 0;
    QL_EACH (const uint32_t, id, sums) {
        ql_template_sum *sum = &m->templates->sums.items[*id];
        QL_PUSH(m->arena, &m->wanted, (wanted_sum){.sum = sum});
        arrangements += ql_count_exchanges(&m->templates->arrangements, sum->arrangements[0]) *
                        ql_count_exchanges(&m->templates->arrangements, sum->arrangements[1]);
    }
    m->cache = (ql_small_tensor_cache){.arena = m->arena};
    m->target = m->wanted.items->sum->target;
    take_slots(m, m->wanted.items->sum);
    QL_TRY(arrangements == 1 ? add_all_pairings(m) : add_merged_pairings(m, arrangements));
    hand_over_terms(m);
    return QL_OK;
}

ql_status ql_make_templates(ql_templates *templates, ql_families *families, ql_error *err)
{
    const ql_diagrams *diagrams = families->catalog->diagrams;
    ql_arena *arena = ql_arena_child(templates->names.arena);
    ql_numbering contractions = {0};
    QL_VEC(ql_ids) sums = {0}; /* Of each. */
    for (uint32_t id = 0; id < templates->sums.count; id++) {
        const uint32_t *sides = templates->sums.items[id].arrangements;
        const ql_contraction *contraction =
            ql_find_contraction(diagrams, ql_arrangement_of(&templates->arrangements, sides[0])->form,
                                ql_arrangement_of(&templates->arrangements, sides[1])->form);
        if (!contraction)
            continue;
        uint32_t number = ql_number(arena, &contractions, (uint64_t)(contraction - diagrams->contractions));
        if (number >= sums.count)
            QL_PUSH(arena, &sums, (ql_ids){0});
        QL_PUSH(arena, &sums.items[number], id);
    }
    merger m = {templates, families, err, ql_arena_child(arena), .scratch = ql_arena_child(arena)};
    for (size_t i = 0; i < sums.count; i++) {
        m.contraction = &diagrams->contractions[contractions.keys.items[i]];
        QL_TRY(merge_contraction(&m, &sums.items[i]));
    }
    ql_arena_destroy(arena);
    return QL_OK;
}
