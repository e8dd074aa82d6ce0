/* The first half of fusing: which sums can go, and what each is made of. Private to this folder. Call it under
 * ql_arena_run; the arena owns the result. */
#ifndef QL_LOWER_BLOCKS_H
#define QL_LOWER_BLOCKS_H

#include "base/vec.h"
#include "lower/fuse.h"

enum { QL_MOST_BLOCKS = 16 }; /* The spins of a quark line. */

/* As many elements of a node as a trace runs over. It has no padding, so its bytes may be compared. */
typedef struct ql_window {
    int64_t node, offset;
} ql_window;

/* block `to` of an operand += coefficient (block `from` of the source, or its conjugate) */
typedef struct ql_block_term {
    ql_complex coefficient;
    ql_window source;
    uint8_t to, from;
    bool conjugated;
} ql_block_term;

typedef QL_VEC(ql_block_term) ql_block_terms;

/* Sums that nothing but traces and each other use. Those that meet in a trace or a sum form a group, all of one length
 * and cut into the same blocks. Arrays go by node. */
typedef struct ql_block_sums {
    const ql_plan *plan;
    bool *is_needed;       /* By the roots. */
    uint32_t *group;       /* Its lowest member; QL_NONE for any other node. */
    int64_t *block_length; /* At that member. */
    ql_block_terms *terms; /* Over sources that are in no group. */
} ql_block_sums;

ql_block_sums ql_find_block_sums(ql_arena *arena, const ql_plan *plan, ql_nodes roots, int64_t least_elements);

/* The group of a trace's operands, or QL_NONE for any other term. */
uint32_t ql_group_of_term(const ql_block_sums *sums, const ql_term *term);

/* An operand of a trace of that group. */
ql_block_terms ql_blocks_of_operand(ql_arena *arena, const ql_block_sums *sums, uint32_t group, ql_operand operand);

#endif
