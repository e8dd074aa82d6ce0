#include "ir/key.h"

#include <string.h>

bool ql_have_same_separations(const ql_times *a, const ql_times *b)
{
    return a->separation_count == b->separation_count &&
           memcmp(a->separations, b->separations, a->separation_count * sizeof *a->separations) == 0;
}

int64_t ql_key_evaluate(const ql_key *keys, uint32_t key, ql_pair pair)
{
    int64_t value = 0;
    for (; key != QL_NONE; key = keys[key].rest) {
        const ql_key *k = &keys[key];
        value += k->constant + k->source * pair.source + k->separation * pair.separation;
        if (k->dividend != QL_NONE)
            value += k->weight * ql_floor_divide(ql_key_evaluate(keys, k->dividend, pair), k->divisor);
    }
    return value;
}

ql_key_value ql_key_select(const ql_key *keys, uint32_t key, ql_pair pair, int64_t extent)
{
    int64_t value = ql_key_evaluate(keys, key, pair);
    return (ql_key_value){keys[key].is_time ? ql_modulo(value, extent) : value, keys[key].is_time};
}

int ql_keys_sign(const ql_key *keys, const uint32_t *chosen, size_t count, ql_pair pair, int64_t extent)
{
    int sign = 1;
    for (size_t i = 0; i < count; i++)
        if (ql_floor_divide(ql_key_evaluate(keys, chosen[i], pair), extent) % 2)
            sign = -sign;
    return sign;
}
