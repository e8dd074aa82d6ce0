#include "plan/families/components.h"

#include "base/sets.h"

#include <string.h>

typedef struct splitter {
    ql_catalog *catalog;
    ql_topologies *topologies;
    ql_arena *arena;
    const ql_reduced_network *reduced;
    uint32_t *number; /* Of each index of the reduced network in its part's topology, or QL_NONE. */
    int8_t *open;     /* For the topology being made. */
    size_t index_count;
} splitter;

/* A square matrix of one time, such as a meson's elemental. Its adjoint takes the same place in a topology, and only
 * the label tells the two apart. So a job that writes phi(-p) as phi(p)^H has the families of one that stores both. */
static bool is_elemental(const ql_vertex_type *type)
{
    return type->atom_rank == 2 && type->port_count == 2 && type->length[0] == type->length[1] && !type->is_real &&
           !type->is_gamma && type->dependence != QL_ON_PAIR;
}

/* Gives a conjugated elemental the type and the ports of the matrix whose adjoint it is. */
static void read_as_adjoint(ql_vertex *vertex, ql_vertex_type *type, ql_topology_vertex *ports)
{
    uint32_t first = ports->index[0];
    ports->index[0] = ports->index[1];
    ports->index[1] = first;
    vertex->joints[0] = 1;
    vertex->joints[1] = 0;
    type->conjugated = false;
}

static int64_t vote_of(const ql_vertex_type *type)
{
    if (type->is_real)
        return 0;
    uint64_t hash = ql_hash_step(type->atom_rank * 256U + type->port_count, type->dependence);
    int64_t weight = (int64_t)(hash >> 24);
    return type->conjugated ? -weight : weight;
}

int64_t ql_conjugation_vote(const ql_vertex_type *type)
{
    return is_elemental(type) ? 0 : vote_of(type);
}

/* The lowest vertex of each vertex's part. */
static uint32_t *find_parts(const splitter *s)
{
    const ql_reduced_network *reduced = s->reduced;
    uint32_t *parent = ql_sets_create(s->arena, reduced->vertices.count);
    uint32_t *holder_plus_one = QL_NEW(s->arena, uint32_t, reduced->index_count);
    for (uint32_t v = 0; v < reduced->vertices.count; v++) {
        const ql_vertex *vertex = &reduced->vertices.items[v];
        for (int axis = (int)ql_atom_form(s->catalog, vertex->atom)->rank; axis-- > 0;) {
            ql_joint index = vertex->joints[axis];
            if (index < 0 || reduced->is_chosen[index])
                continue;
            if (holder_plus_one[index])
                ql_sets_join(parent, v, holder_plus_one[index] - 1);
            holder_plus_one[index] = v + 1;
        }
    }
    for (uint32_t v = 0; v < reduced->vertices.count; v++)
        parent[v] = ql_sets_find(parent, v);
    return parent;
}

/* Interchangeable are the two ports of a gamma matrix, those of a declared symmetry, and three of one length: the
 * diagrams of a baryon differ mostly in which quark goes where. */
static void classify_ports(ql_vertex_type *type, const int8_t *group)
{
    for (int port = 0; port < type->port_count; port++) {
        int alike = 0, first = 0;
        for (int other = 0; other < type->port_count; other++)
            alike += type->length[other] == type->length[port];
        bool by_length = alike == 3 || type->is_gamma;
        while (first < port &&
               !(by_length ? type->length[first] == type->length[port] : group[port] && group[first] == group[port]))
            first++;
        type->port_class[port] = (uint8_t)first;
    }
}

static uint32_t number_index(splitter *s, ql_joint index)
{
    if (s->number[index] == QL_NONE) {
        s->open[s->index_count] = (int8_t)((size_t)index < s->reduced->open_count ? index : -1);
        s->number[index] = (uint32_t)s->index_count++;
    }
    return s->number[index];
}

/* A fixed matrix at the end of a line stands where an elemental would, as the unit matrix does for phi(0). It gets the
 * time of that end, so that its diagrams join the family of the others. */
static ql_dependence time_of_place(const splitter *s, const ql_vertex *vertex)
{
    const ql_atom *atom = &s->catalog->atoms.items[vertex->atom];
    if (atom->dependence != QL_ON_NOTHING || ql_atom_form(s->catalog, vertex->atom)->rank != 2 || atom->is_gamma ||
        vertex->joints[0] < 0 || s->reduced->is_chosen[vertex->joints[0]])
        return atom->dependence;
    QL_EACH (const ql_vertex, line, &s->reduced->vertices) {
        ql_dependence dependence = s->catalog->atoms.items[line->atom].dependence;
        for (int axis = 2; axis < 4 && ql_atom_form(s->catalog, line->atom)->rank == 4; axis++)
            if (line->joints[axis] == vertex->joints[0])
                return dependence != QL_ON_PAIR ? dependence : axis == 2 ? QL_ON_SINK : QL_ON_SOURCE;
    }
    return QL_ON_NOTHING;
}

/* Turns the vertex's indices into ports, and notes what is on them. */
static void describe_vertex(splitter *s, ql_vertex *vertex, ql_vertex_type *type, ql_topology_vertex *out)
{
    const ql_atom *atom = &s->catalog->atoms.items[vertex->atom];
    const ql_form *form = ql_atom_form(s->catalog, vertex->atom);
    int8_t group[QL_MAX_RANK] = {0};
    type->atom_rank = (uint8_t)form->rank;
    type->dependence = (uint8_t)time_of_place(s, vertex);
    type->is_real = atom->is_real;
    type->is_gamma = atom->is_gamma;
    type->conjugated = vertex->conjugated && !atom->is_real;
    for (int axis = 0; axis < form->rank; axis++) {
        ql_joint joint = vertex->joints[axis];
        if (joint < 0 || s->reduced->is_chosen[joint]) {
            type->sliced |= (uint16_t)(1U << axis);
            vertex->joints[axis] = joint < 0 ? joint : QL_CHOSEN(joint);
            continue;
        }
        uint32_t index = number_index(s, joint);
        int port = 0;
        while (port < type->port_count && out->index[port] != index)
            port++;
        if (port == type->port_count) {
            out->index[type->port_count++] = index;
            type->length[port] = form->length[axis];
            group[port] = form->group[axis];
        }
        vertex->joints[axis] = port;
    }
    classify_ports(type, group);
}

static ql_component make_part(splitter *s, ql_vertex *vertices, size_t count)
{
    ql_topology_vertex *topology_vertices = QL_NEW(s->arena, ql_topology_vertex, count);
    ql_vertex_type *types = QL_NEW(s->arena, ql_vertex_type, count);
    int64_t votes = 0;
    bool all_elementals = true;
    s->index_count = 0;
    for (size_t v = 0; v < count; v++) {
        describe_vertex(s, &vertices[v], &types[v], &topology_vertices[v]);
        all_elementals &= is_elemental(&types[v]);
    }
    for (size_t v = 0; v < count; v++)
        votes += all_elementals ? vote_of(&types[v]) : ql_conjugation_vote(&types[v]);
    for (size_t v = 0; v < count; v++) {
        types[v].conjugated ^= votes < 0 && !types[v].is_real;
        vertices[v].conjugated = types[v].conjugated;
        if (types[v].conjugated && is_elemental(&types[v]))
            read_as_adjoint(&vertices[v], &types[v], &topology_vertices[v]);
        ql_topologies_set_type(s->topologies, &types[v], &topology_vertices[v]);
    }
    const ql_topology topology = {
        .vertex_count = count, .index_count = s->index_count, .vertices = topology_vertices, .open = s->open};
    return (ql_component){count, vertices, votes < 0, ql_topologies_embed(s->topologies, s->arena, &topology)};
}

bool ql_find_components(ql_catalog *catalog, ql_topologies *topologies, ql_arena *scratch,
                        const ql_reduced_network *reduced, ql_components *parts)
{
    splitter s = {.catalog = catalog,
                  .topologies = topologies,
                  .arena = scratch,
                  .reduced = reduced,
                  .number = QL_NEW(scratch, uint32_t, reduced->index_count),
                  .open = QL_NEW(scratch, int8_t, reduced->index_count)};
    memset(s.number, 0xff, reduced->index_count * sizeof *s.number);
    const uint32_t *lowest = find_parts(&s);
    ql_vertex *sorted = QL_NEW(scratch, ql_vertex, reduced->vertices.count);
    *parts = (ql_components){0};
    for (uint32_t first = 0; first < reduced->vertices.count; first++) {
        if (lowest[first] != first)
            continue;
        size_t count = 0;
        for (uint32_t v = first; v < reduced->vertices.count; v++)
            if (lowest[v] == first)
                sorted[count++] = reduced->vertices.items[v];
        if (count > QL_MOST_VERTICES)
            return false;
        QL_PUSH(scratch, parts, make_part(&s, sorted, count));
        sorted += count;
    }
    return true;
}
