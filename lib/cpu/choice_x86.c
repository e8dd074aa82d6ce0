#include "cpu/choice.h"

extern const ql_simd ql_simd_avx512_double, ql_simd_avx512_float;
extern const ql_simd ql_simd_avx2_double, ql_simd_avx2_float;
extern const ql_simd ql_simd_portable_double, ql_simd_portable_float;

int ql_kernel_sets(ql_kernel_set sets[QL_MOST_KERNEL_SETS])
{
    int count = 0;
    if (__builtin_cpu_supports("avx512f"))
        sets[count++] = (ql_kernel_set){"avx512", &ql_simd_avx512_double, &ql_simd_avx512_float, false};
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        sets[count++] = (ql_kernel_set){"avx2", &ql_simd_avx2_double, &ql_simd_avx2_float, false};
    sets[count++] = (ql_kernel_set){"blas", &ql_simd_portable_double, &ql_simd_portable_float, true};
    sets[count++] = (ql_kernel_set){"portable", &ql_simd_portable_double, &ql_simd_portable_float, false};
    return count;
}
