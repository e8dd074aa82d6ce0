#include "plan/trees/baryon_block.h"

enum { STAR_VERTICES = 1 + QL_DRESSED_AXES, STAR_INDICES = 2 * QL_DRESSED_AXES };

/* Finds the one other vertex on a summed index, if it is a square matrix whose far index does not come back. */
static bool find_matrix(const ql_web *web, ql_star *star, int port)
{
    uint32_t index = web->vertices[star->centre].index[port];
    int found = 0;
    for (uint32_t v = 0; v < web->vertex_count; v++)
        for (uint8_t p = 0; v != star->centre && p < web->vertices[v].type->port_count; p++)
            if (web->vertices[v].index[p] == index)
                found++, star->matrix[port] = v, star->inner_port[port] = p;
    if (found != 1 || web->open[index] >= 0)
        return false;
    const ql_vertex_type *type = web->vertices[star->matrix[port]].type;
    return type->port_count == 2 && type->length[0] == type->length[1];
}

bool ql_star_around(const ql_web *web, uint32_t centre, ql_star *star)
{
    const ql_vertex_type *type = web->vertices[centre].type;
    *star = (ql_star){.centre = centre};
    if (type->port_count != QL_DRESSED_AXES || type->atom_rank - __builtin_popcount(type->sliced) != QL_DRESSED_AXES ||
        type->length[0] != type->length[1] || type->length[0] != type->length[2])
        return false;
    uint32_t indices[STAR_INDICES];
    for (int port = 0; port < QL_DRESSED_AXES; port++) {
        if (!find_matrix(web, star, port))
            return false;
        indices[port] = web->vertices[centre].index[port];
        indices[QL_DRESSED_AXES + port] = web->vertices[star->matrix[port]].index[!star->inner_port[port]];
    }
    for (int i = 0; i < STAR_INDICES; i++)
        for (int k = 0; k < i; k++)
            if (indices[i] == indices[k])
                return false;
    return true;
}

int ql_star_ports(const ql_catalog *catalog, const ql_star *star, const uint32_t *labels,
                  uint8_t port_of_axis[QL_DRESSED_AXES])
{
    ql_label centre = ql_label_of(catalog, labels[star->centre]);
    const ql_form *form = ql_atom_form(catalog, centre.atom);
    const ql_joint *joints = ql_pattern_of(catalog, centre.pattern);
    int64_t attached[QL_DRESSED_AXES] = {0};
    int8_t group[QL_DRESSED_AXES] = {0};
    for (int axis = 0, k = 0; axis < form->rank; axis++) {
        ql_joint port = joints[axis];
        if (port < 0)
            continue;
        group[k] = form->group[axis];
        attached[k++] = ((int64_t)labels[star->matrix[port]] * 2 + star->inner_port[port]) * 4 + port;
    }
    int sign = ql_sort_within_groups(attached, group, QL_DRESSED_AXES);
    for (int k = 0; k < QL_DRESSED_AXES; k++)
        port_of_axis[k] = (uint8_t)(attached[k] % 4);
    return sign;
}

static ql_web make_web(ql_arena *arena, const ql_web *web, const ql_star *star)
{
    ql_web_vertex *vertices = QL_NEW(arena, ql_web_vertex, STAR_VERTICES);
    int64_t *length = QL_NEW(arena, int64_t, STAR_INDICES);
    int8_t *open = QL_NEW(arena, int8_t, STAR_INDICES);
    vertices[0] = (ql_web_vertex){.type = web->vertices[star->centre].type, .index = {0, 1, 2}};
    for (uint32_t k = 0; k < QL_DRESSED_AXES; k++) {
        vertices[1 + k] =
            (ql_web_vertex){.type = web->vertices[star->matrix[k]].type, .index = {k, QL_DRESSED_AXES + k}};
        length[k] = length[QL_DRESSED_AXES + k] = vertices[0].type->length[0];
        open[k] = -1;
        open[QL_DRESSED_AXES + k] = (int8_t)k;
    }
    return (ql_web){STAR_VERTICES, STAR_INDICES, vertices, length, open};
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

void ql_star_family(ql_arena *arena, const ql_catalog *catalog, const ql_web *web, const ql_table *table,
                    const ql_star *star, ql_web *star_web, ql_table *star_table)
{
    size_t count = table->row_count;
    uint64_t *hashes = QL_NEW(arena, uint64_t, count * STAR_VERTICES), *totals = QL_NEW(arena, uint64_t, count);
    ql_complex *coefficients = QL_NEW(arena, ql_complex, count);
    for (size_t r = 0; r < count; r++) {
        const uint32_t *labels = table->labels[r];
        uint8_t ports[QL_DRESSED_AXES];
        coefficients[r] = table->coefficients[r] * ql_star_ports(catalog, star, labels, ports);
        hashes[r] = hash_centre(catalog, labels[star->centre]);
        totals[r] =
            table->totals[r] - table->hashes[star->centre * count + r] + hashes[r] + ql_hash_step(ports[0], ports[1]);
        for (size_t k = 0; k < QL_DRESSED_AXES; k++) {
            uint32_t matrix = star->matrix[ports[k]];
            hashes[(1 + k) * count + r] = ql_hash_step(100 + 2 * k + star->inner_port[ports[k]], labels[matrix]);
            totals[r] += hashes[(1 + k) * count + r] - table->hashes[matrix * count + r];
        }
    }
    *star_web = make_web(arena, web, star);
    *star_table = (ql_table){.row_count = count, .hashes = hashes, .totals = totals, .coefficients = coefficients};
}
