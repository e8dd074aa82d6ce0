/* Half the loops cost half the work only if those that are kept share their products. So loops are chosen in groups:
 * those of a family that are linked by having the same tensors at the sink, or at the source. In a moving frame a group
 * has one total momentum P and its reverse has -P, and the one that the job names first is kept. A group that is its
 * own reverse keeps half of its sinks: those that the job names first, and among equals those with the least labels. */
#include "plan/conjugates/conjugates.h"

#include "base/sets.h"
#include "plan/algebra/sparse.h"
#include "plan/conjugates/reversal.h"

typedef struct merger {
    ql_arena *arena;
    ql_families *families;
    ql_quark_loops loops;
    uint32_t *groups;  /* For each loop, the lowest of its group. */
    uint32_t *targets; /* For each of those, the first target of the group. */
    uint32_t *sinks;   /* For each loop, the lowest that has its tensors at the sink; without any, at the source. */
    uint32_t *sink_targets; /* For each of those, likewise. */
} merger;

/* A hash of the loop's tensors of one dependence, in any order; 0 if it has none. */
static uint64_t hash_side(const ql_families *families, const ql_quark_loop *loop, ql_dependence dependence)
{
    const ql_family *family = &families->all.items[loop->family];
    uint64_t hash = 0;
    for (size_t v = 0; v < family->topology->vertex_count; v++) {
        ql_label label = ql_label_of(families->catalog, ql_family_tuple(family, loop->tuple)[v]);
        if (family->topology->vertices[v].type->dependence == dependence)
            hash += ql_hash_step(loop->family, 2 * (uint64_t)label.atom + label.conjugated);
    }
    return hash;
}

static uint32_t *find_first_targets(const merger *m, const uint32_t *lowest)
{
    uint32_t *targets = QL_NEW(m->arena, uint32_t, m->loops.all.count);
    for (uint32_t id = 0; id < m->loops.all.count; id++) {
        uint32_t target = m->loops.all.items[id].target;
        targets[lowest[id]] = lowest[id] == id ? target : QL_MIN(targets[lowest[id]], target);
    }
    return targets;
}

static void find_groups(merger *m)
{
    size_t count = m->loops.all.count;
    ql_numbering sides = {0};
    ql_ids first_loops = {0};
    QL_RESERVE(m->arena, &first_loops, count + 1);
    m->groups = ql_sets_create(m->arena, count);
    m->sinks = ql_sets_create(m->arena, count);
    for (uint32_t id = 0; id < count; id++)
        for (ql_dependence dependence = QL_ON_SOURCE; dependence <= QL_ON_SINK; dependence++) {
            uint64_t hash = hash_side(m->families, &m->loops.all.items[id], dependence);
            if (!hash)
                continue;
            uint32_t side = ql_number(m->arena, &sides, hash);
            if (side == first_loops.count)
                QL_PUSH(m->arena, &first_loops, id);
            ql_sets_join(m->groups, id, first_loops.items[side]);
            m->sinks[id] = first_loops.items[side];
        }
    for (uint32_t id = 0; id < count; id++)
        m->groups[id] = ql_sets_find(m->groups, id);
    m->targets = find_first_targets(m, m->groups);
    m->sink_targets = find_first_targets(m, m->sinks);
}

static int compare_labels(const ql_catalog *catalog, const ql_family *family, uint32_t a, uint32_t b)
{
    for (size_t turn = 0; turn < family->topology->vertex_count; turn++) {
        ql_label x = ql_label_of(catalog, ql_family_tuple(family, a)[family->precedence[turn]]);
        ql_label y = ql_label_of(catalog, ql_family_tuple(family, b)[family->precedence[turn]]);
        if (x.atom != y.atom)
            return QL_COMPARE(catalog->atoms.items[x.atom].label_rank, catalog->atoms.items[y.atom].label_rank);
        if (x.conjugated != y.conjugated)
            return QL_COMPARE(x.conjugated, y.conjugated);
    }
    return QL_COMPARE(a, b);
}

/* A strict total order, since groups are numbered family after family. */
static bool is_preferred(const merger *m, uint32_t a, uint32_t b)
{
    uint32_t group_a = m->groups[a], group_b = m->groups[b];
    if (m->targets[group_a] != m->targets[group_b])
        return m->targets[group_a] < m->targets[group_b];
    if (group_a != group_b)
        return group_a < group_b;
    if (m->sink_targets[m->sinks[a]] != m->sink_targets[m->sinks[b]])
        return m->sink_targets[m->sinks[a]] < m->sink_targets[m->sinks[b]];
    const ql_quark_loop *loops = m->loops.all.items;
    return compare_labels(m->families->catalog, &m->families->all.items[loops[a].family], loops[a].tuple,
                          loops[b].tuple) < 0;
}

/* Leaves a reverse only to the loops that give way to theirs. Returns the most vertices of one, or 0. */
static size_t choose(merger *m)
{
    size_t longest = 0;
    for (uint32_t id = 0; id < m->loops.all.count; id++) {
        ql_quark_loop *loop = &m->loops.all.items[id];
        if (loop->reverse != QL_NONE && is_preferred(m, loop->reverse, id))
            longest = QL_MAX(longest, m->families->all.items[loop->family].topology->vertex_count);
        else
            loop->reverse = QL_NONE;
    }
    return longest;
}

static bool replace_part(const void *context, ql_component_use *part, ql_complex *coefficient)
{
    const ql_quark_loops *loops = context;
    const uint32_t *ids = loops->ids[part->family];
    if (!ids || loops->all.items[ids[part->tuple]].reverse == QL_NONE)
        return false;
    const ql_quark_loop *loop = &loops->all.items[ids[part->tuple]], *reverse = &loops->all.items[loop->reverse];
    *coefficient *= ql_conjugate_if(part->conjugated, loop->factor);
    *part = (ql_component_use){reverse->family, reverse->tuple, part->conjugated != loop->conjugated};
    return true;
}

size_t ql_merge_conjugates(ql_families *families)
{
    merger m = {.arena = ql_arena_child(families->arena), .families = families};
    m.loops = ql_find_reversed_loops(m.arena, families);
    find_groups(&m);
    size_t longest = choose(&m);
    if (longest)
        ql_families_replace(families, replace_part, &m.loops);
    ql_arena_destroy(m.arena);
    return longest;
}
