#include "tensor/xxh3.h"

extern const ql_xxh3 ql_xxh3_avx512, ql_xxh3_avx2;

const ql_xxh3 *ql_xxh3_widest(void)
{
    if (__builtin_cpu_supports("avx512f"))
        return &ql_xxh3_avx512;
    return __builtin_cpu_supports("avx2") ? &ql_xxh3_avx2 : &ql_xxh3_portable;
}
