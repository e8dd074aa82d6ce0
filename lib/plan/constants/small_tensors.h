/* Arithmetic on the small constant tensors of one network. The arena owns all of it and sets its threading. */
#ifndef QL_PLAN_CONSTANTS_SMALL_TENSORS_H
#define QL_PLAN_CONSTANTS_SMALL_TENSORS_H

#include "plan/algebra/catalog.h"

enum { QL_LARGEST_PIECE = 4096 }; /* Elements. A larger constant is treated like a stored tensor. */

/* Known numbers on distinct indices of a network. */
typedef struct ql_piece {
    const ql_complex *values;
    bool conjugated;
    int rank;
    uint32_t index[QL_MAX_RANK];
    int64_t stride[QL_MAX_RANK];
} ql_piece;

/* The products worked out so far, since the networks of one batch share most of theirs. */
typedef struct ql_piece_memo {
    ql_arena *arena;
    ql_interner asked;
    QL_VEC(const ql_complex *) answers;
} ql_piece_memo;

typedef struct ql_pieces {
    ql_arena *arena;
    ql_piece_memo *memo; /* It owns the values of merged pieces, and those that are added must outlive it. */
    QL_VEC(ql_piece) all;
    int64_t *length;   /* Of each index. */
    uint32_t *holders; /* Of each index: the pieces and other tensors that have it, and one more if it is open. */
} ql_pieces;

/* Adds a constant whose axes have these joints, and counts it among their holders. */
void ql_pieces_add(ql_pieces *pieces, const ql_form *form, const ql_complex *values, bool conjugated,
                   const ql_joint *joints);

/* Multiplies together the pieces that share an index, while that gives no more than `largest` elements or shrinks them.
 * With `all`, those that share none too. Then every piece is row-major, with its indices rising, is not conjugated,
 * and has no index to itself. */
void ql_pieces_merge(ql_pieces *pieces, int64_t largest, bool all);

int64_t ql_piece_elements(const ql_pieces *pieces, const ql_piece *piece);
bool ql_pieces_touch(const ql_piece *a, const ql_piece *b);

#endif
