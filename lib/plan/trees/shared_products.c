#include "plan/trees/shared_products.h"

#include "plan/families/components.h"

enum { MOST_FINGERPRINTS = 4096, MOST_SUMMANDS = 8192, MOST_INDICES = 64, MOST_VERTICES = 64 };

typedef struct subweb {
    const ql_catalog *catalog;
    const ql_topology *topology;
    uint32_t vertices[MOST_VERTICES];
    size_t count;
    bool is_conjugate;
} subweb;

ql_recipe ql_outline(const ql_topology *topology, uint64_t vertices, double elements)
{
    uint64_t outline = ql_hash_bytes(&elements, sizeof elements);
    int64_t votes = 0;
    for (; vertices; vertices &= vertices - 1) {
        const ql_vertex_type *type = topology->vertices[__builtin_ctzll(vertices)].type;
        outline += ql_hash_step(type->sliced * 256U + type->port_count, type->dependence);
        votes += ql_conjugation_vote(type);
    }
    return (ql_recipe){{outline + (uint64_t)votes, outline - (uint64_t)votes}, votes < 0};
}

/* A hash of a label, and of each of its ports, that does not depend on how the ports are numbered. */
static uint64_t hash_label(const subweb *s, uint32_t id, uint64_t ports[QL_MAX_RANK], int port_count)
{
    ql_label label = ql_label_of(s->catalog, id);
    const ql_form *form = ql_atom_form(s->catalog, label.atom);
    const ql_joint *joints = ql_pattern_of(s->catalog, label.pattern);
    bool conjugated = !s->catalog->atoms.items[label.atom].is_real && label.conjugated != s->is_conjugate;
    uint64_t hash = 2 * (uint64_t)label.atom + conjugated;
    for (int port = 0; port < port_count; port++)
        ports[port] = 0;
    for (int axis = 0; axis < form->rank; axis++) {
        hash = hash * 1000003 + (uint64_t)(joints[axis] < 0 ? -joints[axis] : 0);
        if (joints[axis] >= 0)
            ports[joints[axis]] += form->group[axis] ? (uint64_t)form->group[axis] << 20 : (uint64_t)1 << axis;
    }
    return ql_mix(hash);
}

/* Two rounds of colour refinement: each index hashes the ports on it, and each vertex then its indices. */
static uint64_t hash_tuple(const subweb *s, const uint32_t *labels)
{
    uint64_t colour[MOST_VERTICES], ports[MOST_VERTICES][QL_MAX_RANK], whole = 0;
    for (size_t v = 0; v < s->count; v++)
        colour[v] =
            hash_label(s, labels[s->vertices[v]], ports[v], s->topology->vertices[s->vertices[v]].type->port_count);
    for (int round = 0; round < 2; round++) {
        uint64_t on_index[MOST_INDICES] = {0};
        for (size_t v = 0; v < s->count; v++) {
            const ql_topology_vertex *vertex = &s->topology->vertices[s->vertices[v]];
            for (int port = 0; port < vertex->type->port_count; port++)
                on_index[vertex->index[port]] += ql_mix(colour[v] + ports[v][port]);
        }
        for (size_t v = 0; v < s->count; v++) {
            const ql_topology_vertex *vertex = &s->topology->vertices[s->vertices[v]];
            for (int port = 0; port < vertex->type->port_count; port++)
                colour[v] += ql_mix(on_index[vertex->index[port]] + ports[v][port]);
        }
    }
    for (size_t v = 0; v < s->count; v++)
        whole += colour[v];
    return whole;
}

/* Only whole tables are sure to show what they share, so they get more effort. */
static size_t effort_for(const ql_family_sample *table)
{
    return table->cast ? 1 : 10;
}

static ql_fingerprints print_tuples(ql_arena *arena, const subweb *s, const ql_family_sample *table,
                                    const ql_classes *classes)
{
    if (classes->tuple_count > effort_for(table) * MOST_SUMMANDS)
        return (ql_fingerprints){0};
    uint64_t *fingerprints = QL_NEW(arena, uint64_t, classes->tuple_count);
    for (size_t tuple = 0; tuple < classes->tuple_count; tuple++)
        fingerprints[tuple] = hash_tuple(s, table->labels[classes->examples[tuple]]);
    return (ql_fingerprints){.items = fingerprints, .count = classes->tuple_count};
}

static ql_fingerprints print_classes(ql_arena *arena, const subweb *s, const ql_family_sample *table,
                                     const ql_classes *classes)
{
    if (classes->count > effort_for(table) * MOST_FINGERPRINTS ||
        classes->summand_count > effort_for(table) * MOST_SUMMANDS)
        return (ql_fingerprints){0};
    ql_complex *projections = QL_NEW(arena, ql_complex, 2 * (size_t)classes->count);
    for (const uint32_t *row = classes->summands; row < classes->summands + classes->summand_count; row++)
        ql_project(projections + 2 * (size_t)classes->of_row[*row], hash_tuple(s, table->labels[*row]),
                   table->coefficients[*row]);
    uint64_t *fingerprints = QL_NEW(arena, uint64_t, classes->count);
    for (size_t id = 0; id < classes->count; id++)
        fingerprints[id] = ql_projections_hash(projections + 2 * id, true);
    return (ql_fingerprints){.items = fingerprints, .count = classes->count};
}

ql_fingerprints ql_fingerprints_of(ql_arena *arena, const ql_catalog *catalog, const ql_topology *topology,
                                   const ql_family_sample *table, uint64_t vertices, const ql_classes *classes,
                                   bool unsummed)
{
    subweb s = {.catalog = catalog, .topology = topology};
    int64_t votes = 0;
    for (; vertices; vertices &= vertices - 1) {
        s.vertices[s.count] = (uint32_t)__builtin_ctzll(vertices);
        votes += ql_conjugation_vote(topology->vertices[s.vertices[s.count++]].type);
    }
    s.is_conjugate = votes < 0;
    return unsummed ? print_tuples(arena, &s, table, classes) : print_classes(arena, &s, table, classes);
}

void ql_shared_products_enter(ql_shared_products *shared_products, ql_fingerprints fingerprints, int change)
{
    ql_number(shared_products->arena, &shared_products->recipes, fingerprints.recipe);
    for (size_t i = 0; i < fingerprints.count; i++) {
        uint32_t id = ql_number(shared_products->arena, &shared_products->fingerprints,
                                fingerprints.items[i] + fingerprints.recipe);
        if (id == shared_products->makers.count)
            QL_PUSH(shared_products->arena, &shared_products->makers, 0);
        shared_products->makers.items[id] += change;
    }
}

double ql_shared_products_unmade(const ql_shared_products *shared_products, ql_fingerprints fingerprints)
{
    size_t made = 0;
    for (size_t i = 0; i < fingerprints.count; i++) {
        uint32_t id = ql_number_find(&shared_products->fingerprints, fingerprints.items[i] + fingerprints.recipe);
        made += id != QL_NONE && shared_products->makers.items[id] > 0;
    }
    return made ? 1 - (double)made / (double)fingerprints.count : 1;
}

double ql_shared_products_share(const ql_shared_products *shared_products, ql_fingerprints fingerprints)
{
    double share = 0;
    for (size_t i = 0; i < fingerprints.count; i++)
        share += 1.0 / shared_products->makers.items[ql_number_find(&shared_products->fingerprints,
                                                                    fingerprints.items[i] + fingerprints.recipe)];
    return fingerprints.count ? share / (double)fingerprints.count : 1;
}
