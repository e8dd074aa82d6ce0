/* What a plan's nodes cost on a machine, before anything is scheduled. Without state. */
#ifndef QL_COMPILE_PRICE_H
#define QL_COMPILE_PRICE_H

#include "compile/budget_search.h"

/* The bytes that a node's scaled copies read and write: its sums, permutes and gamma matrices. */
double ql_node_sum_bytes(const ql_compile_input *input, uint32_t node);

/* Of all pairs, with `room` bytes of the pool for what is kept. The rest of that is loaded for each use. */
ql_price ql_hoisting_price(const ql_compile_input *input, const ql_hoisting *hoisting, int64_t room);

#endif
