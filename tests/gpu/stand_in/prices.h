/* What our kernels cost under the stand-in's clock. */
#ifndef QL_TESTS_PRICES_H
#define QL_TESTS_PRICES_H

#include "gpu/kernels/kernels.h"

/* The tables of `arguments` are in host memory. */
double kernel_seconds(ql_gpu_kernel kernel, bool is_single, const ql_gpu_arguments &arguments);

#endif
