/* Of two quark loops that are each other's reverse, only one is contracted: the other is its conjugate.
 * Threading is the catalog's. */
#ifndef QL_PLAN_CONJUGATES_CONJUGATES_H
#define QL_PLAN_CONJUGATES_CONJUGATES_H

#include "plan/families/families.h"

/* The families are closed, before and after. A loop whose reverse no diagram has is left as it is. Returns the
 * number of vertices of the longest loop that gave way, or 0. */
size_t ql_merge_conjugates(ql_families *families);

#endif
