#include "cpu/choice.h"

extern const ql_simd ql_simd_portable_double, ql_simd_portable_float;

int ql_kernel_sets(ql_kernel_set sets[QL_MOST_KERNEL_SETS])
{
    sets[0] = (ql_kernel_set){"blas", &ql_simd_portable_double, &ql_simd_portable_float, true};
    sets[1] = (ql_kernel_set){"portable", &ql_simd_portable_double, &ql_simd_portable_float, false};
    return 2;
}
