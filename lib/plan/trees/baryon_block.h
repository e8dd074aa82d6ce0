/* A tensor with a matrix on each of its three axes, such as a baryon's elemental with its quark lines.
 * The arena owns the results. Threading is the catalog's. */
#ifndef QL_PLAN_TREES_BARYON_BLOCK_H
#define QL_PLAN_TREES_BARYON_BLOCK_H

#include "plan/trees/sample.h"
#include "plan/trees/tree.h"

typedef struct ql_star {
    uint32_t centre, matrix[QL_DRESSED_AXES]; /* Vertices; the matrices by the centre's ports. */
    uint8_t inner_port[QL_DRESSED_AXES];      /* The port of each matrix that is on the centre. */
} ql_star;

/* Whether this vertex of the web is the centre of a star. */
bool ql_star_around(const ql_web *web, uint32_t centre, ql_star *star);

/* For one tuple, the port on each of the centre's stored axes, and the sign that this arrangement costs: where the
 * centre's symmetry leaves a choice, the matrices go in the order of their labels. */
int ql_star_ports(const ql_catalog *catalog, const ql_star *star, const uint32_t *labels,
                  uint8_t port_of_axis[QL_DRESSED_AXES]);

/* The star as a small family of its own: the centre, then the matrix on each stored axis. Which port that axis is on
 * moves into the context, with the rest of the web. */
void ql_star_family(ql_arena *arena, const ql_catalog *catalog, const ql_web *web, const ql_table *table,
                    const ql_star *star, ql_web *star_web, ql_table *star_table);

#endif
