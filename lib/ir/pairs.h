/* The pairs that show every value of something that depends on the times. The arena owns them and sets their threading.
 */
#ifndef QL_IR_PAIRS_H
#define QL_IR_PAIRS_H

#include "base/vec.h"
#include "ir/key.h"

/* For each dependence: one pair, one for each source, one for each sink, and all of them. */
typedef struct ql_distinct_pairs {
    QL_VEC(ql_pair) of[QL_ON_PAIR + 1];
} ql_distinct_pairs;

ql_distinct_pairs ql_choose_distinct_pairs(ql_arena *arena, const ql_times *times); /* Under ql_arena_run. */

#endif
