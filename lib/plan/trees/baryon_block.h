/* A tensor with a matrix on each of its three axes, such as a baryon's elemental with its quark lines.
 * The arena owns the results. Threading is the catalog's. */
#ifndef QL_PLAN_TREES_BARYON_BLOCK_H
#define QL_PLAN_TREES_BARYON_BLOCK_H

#include "plan/trees/sample.h"
#include "plan/trees/tree.h"

typedef struct ql_baryon_block {
    uint32_t centre, matrix[QL_BLOCK_AXES]; /* Vertices; the matrices by the centre's ports. */
    uint8_t inner_port[QL_BLOCK_AXES];      /* The port of each matrix that is on the centre. */
} ql_baryon_block;

/* Whether this vertex of the topology is the centre of a baryon block. */
bool ql_baryon_block_around(const ql_topology *topology, uint32_t centre, ql_baryon_block *baryon_block);

/* For one tuple, the port on each of the centre's stored axes, and the sign that this arrangement costs: where the
 * centre's symmetry leaves a choice, the matrices go in the order of their labels. */
int ql_baryon_block_ports(const ql_catalog *catalog, const ql_baryon_block *baryon_block, const uint32_t *labels,
                          uint8_t port_of_axis[QL_BLOCK_AXES]);

/* The baryon block as a small family of its own: the centre, then the matrix on each stored axis. Which port that axis
 * is on moves into the context, with the rest of the topology. */
void ql_baryon_block_family(ql_arena *arena, const ql_catalog *catalog, const ql_topology *topology,
                            const ql_family_sample *table, const ql_baryon_block *baryon_block,
                            ql_topology *baryon_block_topology, ql_family_sample *baryon_block_table);

#endif
