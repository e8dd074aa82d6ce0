/* Which kernels this CPU can run. The build picks the file that answers for its architecture. No state. */
#ifndef QL_CPU_CHOICE_H
#define QL_CPU_CHOICE_H

#include "cpu/cpu.h"
#include "cpu/simd.h"

typedef struct ql_kernel_set {
    const char *name;
    const ql_simd *in_double, *in_single;
    bool uses_blas; /* Sizeable products go to CBLAS, without which the set is not usable. */
} ql_kernel_set;

enum { QL_MOST_KERNEL_SETS = 4 };

/* Lists the sets that suit the CPU, the best first, and returns how many there are. */
int ql_kernel_sets(ql_kernel_set sets[QL_MOST_KERNEL_SETS]);

/* ql_cpu_create with the given kernels, in place of those that the options name. */
ql_status ql_cpu_create_with(const ql_kernel_set *set, const ql_cpu_options *options, ql_device **out, ql_error *err);

#endif
