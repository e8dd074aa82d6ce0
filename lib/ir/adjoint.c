#include "ir/adjoint.h"

typedef struct machine {
    const ql_key_value *keys;
    struct item {
        ql_key_value key;
        int copied_from;
    } stack[QL_MAX_ADJOINT_STEPS];
    int depth;
    uint32_t computed_from;
    ql_complex factor;
    bool applies;
} machine;

static ql_key_value pop(machine *m)
{
    struct item top = m->stack[--m->depth];
    m->computed_from |= top.copied_from < 0 ? 0 : 1U << top.copied_from;
    return top.key;
}

/* a = a `operation` b. False on overflow, or for a divisor that is not positive. */
static bool calculate(int64_t operation, int64_t *a, int64_t b)
{
    if (operation == '+')
        return ql_add(*a, b, a);
    if (operation == '-')
        return !__builtin_sub_overflow(*a, b, a);
    if (operation == '*')
        return ql_multiply(*a, b, a);
    if (b > 0)
        *a = operation == '/' ? ql_floor_divide(*a, b) : ql_modulo(*a, b);
    return b > 0;
}

static bool take_step(machine *m, ql_key_step step)
{
    if (step.operation == '#') {
        m->stack[m->depth++] = (struct item){{step.operand, false}, -1};
    } else if (step.operation == '$') {
        m->stack[m->depth++] = (struct item){m->keys[step.operand], (int)step.operand};
    } else if (step.operation == '=') {
        m->applies = pop(m).value == step.operand;
    } else if (step.operation == 'f') {
        m->factor *= (double)pop(m).value;
    } else {
        ql_key_value right = step.operation == '~' ? (ql_key_value){-1, false} : pop(m), left = pop(m);
        left.is_time |= right.is_time;
        if (!calculate(step.operation == '~' ? '*' : step.operation, &left.value, right.value))
            return false;
        m->stack[m->depth++] = (struct item){left, -1};
    }
    return true;
}

static ql_partner partner_of(const machine *m, const ql_adjoint_term *term, int64_t extent)
{
    ql_partner partner = {m->factor, term->entry, term->transposed, .conjugated = term->conjugated};
    for (int k = 0; k < m->depth; k++) {
        ql_key_value key = m->stack[k].key;
        partner.keys[k] = (ql_key_value){key.is_time ? ql_modulo(key.value, extent) : key.value, key.is_time};
        partner.copied_from[k] = (int8_t)m->stack[k].copied_from;
    }
    return partner;
}

ql_status ql_find_partners(const ql_entry *entry, const ql_key_value *keys, int64_t extent, ql_partners *out,
                           ql_error *err)
{
    machine m = {.keys = keys};
    out->count = 0;
    for (const ql_adjoint_term *term = entry->adjoint; term < entry->adjoint + entry->adjoint_count; term++) {
        m.depth = 0, m.factor = term->factor, m.applies = true;
        for (uint32_t i = 0; i < term->step_count && m.applies; i++)
            if (!take_step(&m, entry->adjoint_steps[term->first_step + i]))
                return ql_fail(err, QL_ERR_INPUT, "a key of its `adjoint` overflows, or has a divisor below 1");
        if (m.applies && out->count == QL_MAX_PARTNERS)
            return ql_fail(err, QL_ERR_INPUT, "its `adjoint` passes the limit of %d terms", QL_MAX_PARTNERS);
        if (m.applies)
            out->items[out->count++] = partner_of(&m, term, extent);
    }
    out->computed_from = m.computed_from;
    return out->count ? QL_OK
                      : ql_fail(err, QL_ERR_INPUT, "the definition in its `adjoint` has no case for these keys");
}

int ql_compare_with_partner(const ql_entry *entries, uint32_t entry, const ql_key_value *keys,
                            const ql_partner *partner)
{
    int order = QL_COMPARE(entry, partner->entry);
    for (int k = 0; k < entries[entry].key_count && !order; k++)
        order = QL_COMPARE(keys[k].value, partner->keys[k].value);
    return order;
}

static bool find_only_partner(const ql_entry *entry, const ql_key_value *keys, int64_t extent, ql_partner *partner)
{
    ql_partners all;
    ql_error ignored;
    if (!entry->adjoint_count || ql_find_partners(entry, keys, extent, &all, &ignored) != QL_OK || all.count != 1)
        return false;
    *partner = all.items[0];
    return true;
}

bool ql_has_mutual_partner(const ql_entry *entries, uint32_t entry, const ql_key_value *keys, int64_t extent,
                           ql_partner *partner)
{
    ql_partner back;
    return find_only_partner(&entries[entry], keys, extent, partner) &&
           find_only_partner(&entries[partner->entry], partner->keys, extent, &back) &&
           !ql_compare_with_partner(entries, entry, keys, &back) && back.transposed == partner->transposed &&
           back.conjugated == partner->conjugated &&
           cabs(back.factor - ql_partner_inverse_factor(partner)) <= 0x1p-47 * cabs(back.factor);
}
