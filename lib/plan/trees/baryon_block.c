#include "plan/trees/baryon_block.h"

enum { BARYON_BLOCK_VERTICES = 1 + QL_BLOCK_AXES, BARYON_BLOCK_INDICES = 2 * QL_BLOCK_AXES };

/* Finds the one other vertex on a summed index, if it is a square matrix whose far index does not come back. */
static bool find_matrix(const ql_topology *topology, ql_baryon_block *baryon_block, int port)
{
    uint32_t index = topology->vertices[baryon_block->centre].index[port];
    int found = 0;
    for (uint32_t v = 0; v < topology->vertex_count; v++)
        for (uint8_t p = 0; v != baryon_block->centre && p < topology->vertices[v].type->port_count; p++)
            if (topology->vertices[v].index[p] == index)
                found++, baryon_block->matrix[port] = v, baryon_block->inner_port[port] = p;
    if (found != 1 || topology->open[index] >= 0)
        return false;
    const ql_vertex_type *type = topology->vertices[baryon_block->matrix[port]].type;
    return type->port_count == 2 && type->length[0] == type->length[1];
}

bool ql_baryon_block_around(const ql_topology *topology, uint32_t centre, ql_baryon_block *baryon_block)
{
    const ql_vertex_type *type = topology->vertices[centre].type;
    *baryon_block = (ql_baryon_block){.centre = centre};
    if (type->port_count != QL_BLOCK_AXES || type->atom_rank - __builtin_popcount(type->sliced) != QL_BLOCK_AXES ||
        type->length[0] != type->length[1] || type->length[0] != type->length[2])
        return false;
    uint32_t indices[BARYON_BLOCK_INDICES];
    for (int port = 0; port < QL_BLOCK_AXES; port++) {
        if (!find_matrix(topology, baryon_block, port))
            return false;
        indices[port] = topology->vertices[centre].index[port];
        indices[QL_BLOCK_AXES + port] =
            topology->vertices[baryon_block->matrix[port]].index[!baryon_block->inner_port[port]];
    }
    for (int i = 0; i < BARYON_BLOCK_INDICES; i++)
        for (int k = 0; k < i; k++)
            if (indices[i] == indices[k])
                return false;
    return true;
}

int ql_baryon_block_ports(const ql_catalog *catalog, const ql_baryon_block *baryon_block, const uint32_t *labels,
                          uint8_t port_of_axis[QL_BLOCK_AXES])
{
    ql_label centre = ql_label_of(catalog, labels[baryon_block->centre]);
    const ql_form *form = ql_atom_form(catalog, centre.atom);
    const ql_joint *joints = ql_pattern_of(catalog, centre.pattern);
    int64_t attached[QL_BLOCK_AXES] = {0};
    int8_t group[QL_BLOCK_AXES] = {0};
    for (int axis = 0, k = 0; axis < form->rank; axis++) {
        ql_joint port = joints[axis];
        if (port < 0)
            continue;
        group[k] = form->group[axis];
        attached[k++] = ((int64_t)labels[baryon_block->matrix[port]] * 2 + baryon_block->inner_port[port]) * 4 + port;
    }
    int sign = ql_sort_within_groups(attached, group, QL_BLOCK_AXES);
    for (int k = 0; k < QL_BLOCK_AXES; k++)
        port_of_axis[k] = (uint8_t)(attached[k] % 4);
    return sign;
}

static ql_topology make_topology(ql_arena *arena, const ql_topology *topology, const ql_baryon_block *baryon_block)
{
    ql_topology_vertex *vertices = QL_NEW(arena, ql_topology_vertex, BARYON_BLOCK_VERTICES);
    int64_t *length = QL_NEW(arena, int64_t, BARYON_BLOCK_INDICES);
    int8_t *open = QL_NEW(arena, int8_t, BARYON_BLOCK_INDICES);
    vertices[0] = (ql_topology_vertex){.type = topology->vertices[baryon_block->centre].type, .index = {0, 1, 2}};
    for (uint32_t k = 0; k < QL_BLOCK_AXES; k++) {
        vertices[1 + k] = (ql_topology_vertex){.type = topology->vertices[baryon_block->matrix[k]].type,
                                               .index = {k, QL_BLOCK_AXES + k}};
        length[k] = length[QL_BLOCK_AXES + k] = vertices[0].type->length[0];
        open[k] = -1;
        open[QL_BLOCK_AXES + k] = (int8_t)k;
    }
    return (ql_topology){BARYON_BLOCK_VERTICES, BARYON_BLOCK_INDICES, vertices, length, open};
}

/* The centre's label without the order of its axes. */
static uint64_t hash_centre(const ql_catalog *catalog, uint32_t id)
{
    ql_label label = ql_label_of(catalog, id);
    const ql_joint *joints = ql_pattern_of(catalog, label.pattern);
    uint64_t hash = label.atom;
    for (int64_t axis = ql_atom_form(catalog, label.atom)->rank; axis-- > 0;)
        hash = hash * 1000003 + (uint64_t)(joints[axis] < 0 ? -joints[axis] : 0);
    return ql_mix(hash);
}

void ql_baryon_block_family(ql_arena *arena, const ql_catalog *catalog, const ql_topology *topology,
                            const ql_family_sample *table, const ql_baryon_block *baryon_block,
                            ql_topology *baryon_block_topology, ql_family_sample *baryon_block_table)
{
    size_t count = table->row_count;
    uint64_t *hashes = QL_NEW(arena, uint64_t, count * BARYON_BLOCK_VERTICES), *totals = QL_NEW(arena, uint64_t, count);
    ql_complex *coefficients = QL_NEW(arena, ql_complex, count);
    for (size_t r = 0; r < count; r++) {
        const uint32_t *labels = table->labels[r];
        uint8_t ports[QL_BLOCK_AXES];
        coefficients[r] = table->coefficients[r] * ql_baryon_block_ports(catalog, baryon_block, labels, ports);
        hashes[r] = hash_centre(catalog, labels[baryon_block->centre]);
        totals[r] = table->totals[r] - table->hashes[baryon_block->centre * count + r] + hashes[r] +
                    ql_hash_step(ports[0], ports[1]);
        for (size_t k = 0; k < QL_BLOCK_AXES; k++) {
            uint32_t matrix = baryon_block->matrix[ports[k]];
            hashes[(1 + k) * count + r] =
                ql_hash_step(100 + 2 * k + baryon_block->inner_port[ports[k]], labels[matrix]);
            totals[r] += hashes[(1 + k) * count + r] - table->hashes[matrix * count + r];
        }
    }
    *baryon_block_topology = make_topology(arena, topology, baryon_block);
    *baryon_block_table = (ql_family_sample){
        .row_count = count, .hashes = hashes, .totals = totals, .coefficients = coefficients, .varying = UINT64_MAX};
}
