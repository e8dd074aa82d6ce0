/* What was never written reads as zeros, so a tensor that is zero at one time and not at another is an error. Safe on
 * any thread. */
#ifndef QL_LEAVES_ZEROS_H
#define QL_LEAVES_ZEROS_H

#include "leaves/read.h"

/* For a stored leaf that has been read as zeros at this pair. */
ql_status ql_check_zero_leaf(const ql_plan *plan, uint32_t leaf, size_t pair, const ql_source *source, ql_error *err);

#endif
