/* An entry's `adjoint`, with its definitions multiplied out so that any rank can work it out without the job:
 *
 *     A(keys)^H = sum of factor x B(other keys), where B may be transposed or conjugated.
 *
 * Nearly always one term applies: phi(p,t)^H = phi(-p,t). No state. */
#ifndef QL_IR_ADJOINT_H
#define QL_IR_ADJOINT_H

#include "ir/source.h"

enum {
    QL_MAX_ADJOINT_STEPS = 256, /* Of one term. */
    QL_MAX_PARTNERS = 16        /* Terms that apply to one tensor. */
};

/* Its program runs on the keys of A, and leaves those of B on the stack. Beside the operations of a key it has two that
 * pop a value: with '=' the term applies only if that equals the operand, and 'f' multiplies the factor by it. */
typedef struct ql_adjoint_term {
    ql_complex factor;
    uint32_t entry;
    uint32_t first_step, step_count; /* In the `adjoint_steps` of A's entry. */
    bool transposed, conjugated;
} ql_adjoint_term;

/* A term with its keys worked out. */
typedef struct ql_partner {
    ql_complex factor;
    uint32_t entry;
    bool transposed, conjugated;
    ql_key_value keys[QL_MAX_KEYS];
    int8_t copied_from[QL_MAX_KEYS]; /* The key of A that each is a plain copy of, or -1. */
} ql_partner;

typedef struct ql_partners {
    ql_partner items[QL_MAX_PARTNERS];
    size_t count;
    uint32_t computed_from; /* A bit for each key of A that was used for more than a copy. */
} ql_partners;

/* Fails if no term applies to these keys, or their arithmetic fails. Times are taken modulo `extent`. */
ql_status ql_find_partners(const ql_entry *entry, const ql_key_value *keys, int64_t extent, ql_partners *out,
                           ql_error *err);

/* Whether the tensor has one partner, whose own `adjoint` says the same from the other side. Then checking either
 * checks both. */
bool ql_has_mutual_partner(const ql_entry *entries, uint32_t entry, const ql_key_value *keys, int64_t extent,
                           ql_partner *partner);

/* From A^H = f op(B), the factor in B^H = f' op(A). */
static inline ql_complex ql_partner_inverse_factor(const ql_partner *partner)
{
    return 1 / (partner->conjugated ? partner->factor : conj(partner->factor));
}

/* Orders a tensor against a partner, by entry and then by keys: negative, 0 or positive. */
int ql_compare_with_partner(const ql_entry *entries, uint32_t entry, const ql_key_value *keys,
                            const ql_partner *partner);

#endif
