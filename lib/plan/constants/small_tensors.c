#include "plan/constants/small_tensors.h"

#include "plan/algebra/sparse.h"

enum { MOST_STEPS = 1 << 18 }; /* Of one product; more is work for the device. */

static int position_of(const ql_piece *piece, uint32_t index)
{
    for (int k = 0; k < piece->rank; k++)
        if (piece->index[k] == index)
            return k;
    return -1;
}

void ql_pieces_add(ql_pieces *pieces, const ql_form *form, const ql_complex *values, bool conjugated,
                   const ql_joint *joints)
{
    ql_piece piece = {.values = values, .conjugated = conjugated};
    int64_t stride = 1;
    for (int axis = (int)form->rank - 1; axis >= 0; stride *= form->length[axis--]) {
        if (joints[axis] < 0) {
            piece.values += stride * QL_COMPONENT(joints[axis]);
            continue;
        }
        int at = position_of(&piece, (uint32_t)joints[axis]);
        if (at < 0) {
            at = piece.rank++;
            piece.index[at] = (uint32_t)joints[axis];
            pieces->holders[joints[axis]]++;
        }
        piece.stride[at] += stride;
    }
    QL_PUSH(pieces->arena, &pieces->all, piece);
}

int64_t ql_piece_elements(const ql_pieces *pieces, const ql_piece *piece)
{
    int64_t elements = 1;
    for (int k = 0; k < piece->rank; k++)
        elements *= pieces->length[piece->index[k]];
    return elements;
}

bool ql_pieces_touch(const ql_piece *a, const ql_piece *b)
{
    for (int k = 0; k < a->rank; k++)
        if (position_of(b, a->index[k]) >= 0)
            return true;
    return false;
}

typedef struct loop {
    uint32_t index;
    int64_t length, stride[2];
} loop;

/* The loops of a product of two pieces. */
typedef struct nest {
    loop kept[2 * QL_MAX_RANK], summed[2 * QL_MAX_RANK];
    int kept_count, summed_count;
    int64_t elements, terms;
} nest;

static void add_loop(nest *n, const ql_pieces *pieces, const ql_piece *a, const ql_piece *b, uint32_t index)
{
    int in_a = position_of(a, index), in_b = position_of(b, index);
    loop added = {index, pieces->length[index], {in_a < 0 ? 0 : a->stride[in_a], in_b < 0 ? 0 : b->stride[in_b]}};
    if (pieces->holders[index] == (uint32_t)(in_a >= 0) + (in_b >= 0)) {
        n->summed[n->summed_count++] = added;
        n->terms *= added.length;
        return;
    }
    int at = n->kept_count++;
    for (; at > 0 && n->kept[at - 1].index > index; at--)
        n->kept[at] = n->kept[at - 1];
    n->kept[at] = added;
    n->elements *= added.length;
}

static void find_loops(nest *n, const ql_pieces *pieces, const ql_piece *a, const ql_piece *b)
{
    n->kept_count = n->summed_count = 0;
    n->elements = n->terms = 1;
    for (int k = 0; k < a->rank; k++)
        add_loop(n, pieces, a, b, a->index[k]);
    for (int k = 0; k < b->rank; k++)
        if (position_of(a, b->index[k]) < 0)
            add_loop(n, pieces, a, b, b->index[k]);
}

/* One step of an odometer. After its last step it is back at the start. */
static void advance(const loop *loops, int count, int64_t *counters, int64_t at[2])
{
    for (int k = count - 1; k >= 0; k--) {
        int64_t move = ++counters[k] < loops[k].length ? 1 : 1 - loops[k].length;
        at[0] += move * loops[k].stride[0];
        at[1] += move * loops[k].stride[1];
        if (move == 1)
            return;
        counters[k] = 0;
    }
}

static ql_complex *multiply_values(ql_arena *arena, const nest *n, const ql_piece *a, const ql_piece *b)
{
    ql_complex *values = QL_NEW(arena, ql_complex, (size_t)n->elements);
    int64_t outer[2 * QL_MAX_RANK] = {0}, inner[2 * QL_MAX_RANK] = {0}, at[2] = {0};
    for (int64_t i = 0; i < n->elements; i++, advance(n->kept, n->kept_count, outer, at)) {
        ql_complex sum = 0;
        double terms = 0;
        for (int64_t k = 0; k < n->terms; k++, advance(n->summed, n->summed_count, inner, at)) {
            if (a->values[at[0]] == 0)
                continue;
            ql_complex term =
                ql_conjugate_if(a->conjugated, a->values[at[0]]) * ql_conjugate_if(b->conjugated, b->values[at[1]]);
            sum += term;
            terms += ql_magnitude(term);
        }
        values[i] = ql_cancels(sum, terms) ? 0 : sum;
    }
    return values;
}

static const ql_complex *recall_values(ql_piece_memo *memo, const nest *n, const ql_piece *a, const ql_piece *b)
{
    uint64_t question[3 + 3 * 2 * QL_MAX_RANK], *end = question;
    *end++ = (uintptr_t)a->values;
    *end++ = (uintptr_t)b->values;
    *end++ = 4U * (unsigned)n->kept_count + 2U * a->conjugated + b->conjugated;
    for (int k = 0; k < n->kept_count + n->summed_count; k++) {
        const loop *l = k < n->kept_count ? &n->kept[k] : &n->summed[k - n->kept_count];
        *end++ = (uint64_t)l->length, *end++ = (uint64_t)l->stride[0], *end++ = (uint64_t)l->stride[1];
    }
    uint32_t id = ql_intern(memo->arena, &memo->asked, question, (size_t)(end - question) * sizeof *end);
    if (id == memo->answers.count)
        QL_PUSH(memo->arena, &memo->answers, multiply_values(memo->arena, n, a, b));
    return memo->answers.items[id];
}

static ql_piece multiply(ql_pieces *pieces, const nest *n, const ql_piece *a, const ql_piece *b)
{
    ql_piece product = {.values = recall_values(pieces->memo, n, a, b), .rank = n->kept_count};
    int64_t stride = 1;
    for (int k = n->kept_count - 1; k >= 0; stride *= n->kept[k--].length) {
        product.index[k] = n->kept[k].index;
        product.stride[k] = stride;
        pieces->holders[product.index[k]] -= n->kept[k].stride[0] && n->kept[k].stride[1];
    }
    for (int k = 0; k < n->summed_count; k++)
        pieces->holders[n->summed[k].index] = 0;
    return product;
}

/* Takes one later piece into the piece at `at`, if any suits. */
static bool absorb_one(ql_pieces *pieces, size_t at, int64_t largest, bool all)
{
    ql_piece *a = &pieces->all.items[at];
    for (ql_piece *b = a + 1; b < pieces->all.items + pieces->all.count; b++) {
        if (!all && !ql_pieces_touch(a, b))
            continue;
        nest n;
        find_loops(&n, pieces, a, b);
        bool is_small = n.elements <= largest || n.elements <= ql_piece_elements(pieces, a) ||
                        n.elements <= ql_piece_elements(pieces, b);
        if (!is_small || n.elements * n.terms > MOST_STEPS)
            continue;
        *a = multiply(pieces, &n, a, b);
        *b = pieces->all.items[--pieces->all.count];
        return true;
    }
    return false;
}

void ql_pieces_merge(ql_pieces *pieces, int64_t largest, bool all)
{
    static const ql_complex unit = 1;
    static const ql_piece one = {.values = &unit};
    for (size_t at = 0; at < pieces->all.count; at++) {
        bool is_fresh = false;
        while (absorb_one(pieces, at, largest, all))
            is_fresh = true;
        if (is_fresh)
            continue;
        nest n;
        find_loops(&n, pieces, &pieces->all.items[at], &one);
        pieces->all.items[at] = multiply(pieces, &n, &pieces->all.items[at], &one);
    }
}
