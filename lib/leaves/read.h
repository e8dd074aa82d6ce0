/* The numbers of a plan's leaves, at the pair of a given number. Safe on any thread. */
#ifndef QL_LEAVES_READ_H
#define QL_LEAVES_READ_H

#include "ir/plan.h"
#include "ir/source.h"

void ql_plan_leaf_keys(const ql_plan *plan, uint32_t leaf, size_t pair, ql_key_value keys[QL_MAX_KEYS]); /* Stored. */

/* As a device holds them. Fails if they are zeros that their entry does not allow. */
ql_status ql_plan_read_leaf(const ql_plan *plan, uint32_t leaf, size_t pair, const ql_source *source,
                            ql_precision precision, void *out, ql_error *err);

#endif
