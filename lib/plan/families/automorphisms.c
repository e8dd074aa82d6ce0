#include "plan/families/automorphisms.h"

#include <string.h>

/* Operators come before the lines between them, so that diagrams with the same operators get the same arrangement. */
static int precedence_of(const ql_vertex_type *type)
{
    static const int by_dependence[] = {[QL_ON_SINK] = 0, [QL_ON_SOURCE] = 1, [QL_ON_NOTHING] = 2, [QL_ON_PAIR] = 3};
    return type->is_gamma ? 8 : 2 * by_dependence[type->dependence] + (type->atom_rank > 3);
}

const uint32_t *ql_topology_precedence(ql_arena *arena, const ql_topology *topology)
{
    uint32_t *precedence = QL_NEW(arena, uint32_t, topology->vertex_count), *next = precedence;
    for (int turn = 0; next < precedence + topology->vertex_count; turn++)
        for (uint32_t v = 0; v < topology->vertex_count; v++)
            if (precedence_of(topology->vertices[v].type) == turn)
                *next++ = v;
    return precedence;
}

ql_automorphisms ql_automorphisms_create(ql_arena *arena, ql_catalog *catalog, const ql_component *part,
                                         const uint32_t *precedence)
{
    size_t count = part->vertex_count;
    ql_automorphisms of = {.catalog = catalog,
                           .part = part,
                           .precedence = precedence,
                           .patterns = memset(QL_NEW(arena, uint32_t, count), 0xff, count * sizeof(uint32_t)),
                           .atoms = QL_NEW(arena, uint32_t, count),
                           .has_changed = QL_NEW(arena, bool, count),
                           .origin_ids = QL_NEW(arena, uint32_t, count * part->embeddings.count)};
    for (size_t at = 0; at < count * part->embeddings.count; at++) {
        ql_origin origin = part->embeddings.origins[at];
        of.origin_ids[at] = ql_number(arena, &of.origins, (uint64_t)origin.order << 32 | origin.vertex);
    }
    of.rewired = QL_NEW(arena, ql_signed_pattern, of.origins.keys.count);
    return of;
}

/* Fills the components into a vertex's pattern, and says whether that has changed it. */
static bool update_pattern(ql_catalog *catalog, const ql_vertex *vertex, const int64_t *components, uint32_t *pattern)
{
    int rank = (int)ql_atom_form(catalog, vertex->atom)->rank;
    const ql_joint *old = *pattern == QL_NONE ? NULL : ql_pattern_of(catalog, *pattern);
    bool changed = !old;
    ql_joint joints[QL_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        ql_joint joint = vertex->joints[axis];
        joints[axis] = joint < QL_CHOSEN(0) ? joint : QL_COMPONENT(components[joint - QL_CHOSEN(0)]);
        changed = changed || joints[axis] != old[axis];
    }
    if (changed)
        *pattern = ql_pattern_id(catalog, joints, rank);
    return changed;
}

void ql_automorphisms_choose(ql_automorphisms *of, const int64_t *components)
{
    ql_catalog *catalog = of->catalog;
    const ql_component *part = of->part;
    size_t count = part->vertex_count;
    for (size_t v = 0; v < count; v++)
        of->has_changed[v] = update_pattern(catalog, &part->vertices[v], components, &of->patterns[v]);
    for (size_t id = 0; id < of->origins.keys.count; id++) {
        uint32_t vertex = (uint32_t)of->origins.keys.items[id], order = (uint32_t)(of->origins.keys.items[id] >> 32);
        if (of->has_changed[vertex])
            of->rewired[id] = ql_pattern_rewire(catalog, of->patterns[vertex], order,
                                                catalog->atoms.items[part->vertices[vertex].atom].form);
    }
}

static uint32_t pattern_at(const ql_automorphisms *of, size_t at)
{
    return of->rewired[of->origin_ids[at]].pattern;
}

static int sign_of(const ql_automorphisms *of, size_t embedding)
{
    int sign = 1;
    for (size_t v = 0, count = of->part->vertex_count; v < count; v++)
        sign *= of->rewired[of->origin_ids[embedding * count + v]].sign;
    return sign;
}

/* Fixed tensors rank before those in slots: a unit matrix for phi(0) is in more diagrams than any other elemental. */
static uint64_t rank_of(const ql_atom *atoms, uint32_t atom)
{
    return ql_is_placeholder(atom) ? (UINT64_C(1) << 32) + ql_placeholder_position(atom) : atoms[atom].label_rank;
}

static int compare_automorphisms(const ql_automorphisms *of, size_t a, size_t b)
{
    size_t count = of->part->vertex_count;
    const ql_origin *origins = of->part->embeddings.origins;
    const ql_atom *atoms = of->catalog->atoms.items;
    for (size_t turn = 0; turn < count; turn++) {
        size_t at_a = a * count + of->precedence[turn], at_b = b * count + of->precedence[turn];
        if (of->origin_ids[at_a] == of->origin_ids[at_b])
            continue;
        uint32_t atom_a = of->atoms[origins[at_a].vertex], atom_b = of->atoms[origins[at_b].vertex];
        if (atom_a != atom_b)
            return QL_COMPARE(rank_of(atoms, atom_a), rank_of(atoms, atom_b));
        const ql_vertex *x = &of->part->vertices[origins[at_a].vertex], *y = &of->part->vertices[origins[at_b].vertex];
        if (x->conjugated != y->conjugated)
            return QL_COMPARE(x->conjugated, y->conjugated);
        if (pattern_at(of, at_a) != pattern_at(of, at_b))
            return QL_COMPARE(pattern_at(of, at_a), pattern_at(of, at_b));
    }
    return 0;
}

/* The embedding with the least labels. A part that an automorphism turns into its own negative gets the sign 0. */
static size_t least_variant(const ql_automorphisms *of, int *sign)
{
    size_t least = 0;
    *sign = sign_of(of, 0);
    for (size_t e = 1; e < of->part->embeddings.count && *sign; e++) {
        int order = compare_automorphisms(of, e, least);
        if (order < 0)
            least = e, *sign = sign_of(of, e);
        else if (order == 0 && sign_of(of, e) != *sign)
            *sign = 0;
    }
    return least;
}

int ql_automorphisms_label(ql_automorphisms *of, const uint32_t *slots, uint32_t *labels)
{
    const ql_vertex *vertices = of->part->vertices;
    size_t count = of->part->vertex_count;
    for (size_t v = 0; v < count; v++)
        of->atoms[v] = vertices[v].slot == QL_NONE ? vertices[v].atom : slots[vertices[v].slot];
    int sign;
    size_t first = count * least_variant(of, &sign);
    for (size_t v = 0; sign && v < count; v++) {
        uint32_t from = of->part->embeddings.origins[first + v].vertex;
        ql_label label = {of->atoms[from], pattern_at(of, first + v), vertices[from].conjugated};
        labels[v] = ql_label_id(of->catalog, label);
    }
    return sign;
}
