/* What was never written reads as zeros, so a tensor that is zero at one time and not at another is an error. Safe on
 * any thread. */
#ifndef QL_PLAN_ZEROS_H
#define QL_PLAN_ZEROS_H

#include "plan/leaves.h"

/* For a stored leaf that has been read as zeros at these keys. */
ql_status ql_check_zero_leaf(const ql_plan *plan, uint32_t leaf, const ql_key_value *keys, const ql_source *source,
                             ql_error *err);

#endif
