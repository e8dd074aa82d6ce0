/* A kernel takes as long as the slowest of three: its arithmetic, moving each distinct operand and result through the
 * card's memory once, and serving every load from the cache. */
#include "tests/gpu/stand_in/prices.h"

#include "tests/gpu/stand_in/block.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace
{

struct census {
    double terms = 0, results = 0; /* A result that is added to counts twice. */
    double lefts = 0, rights = 0;  /* Distinct. */
};

census census_of(const ql_gpu_arguments &arguments)
{
    const ql_gpu::access<double> memory = {arguments};
    std::set<std::pair<uint32_t, int64_t>> lefts, rights;
    census c;
    for (int64_t number = 0; number < arguments.kernel_launch.target_count; number++) {
        const ql_gpu_target target = memory.target(number);
        c.terms += target.term_count;
        c.results += target.overwrites ? 1 : 2;
        for (uint32_t i = 0; i < target.term_count; i++) {
            const ql_gpu_term term = memory.term(target, i);
            lefts.emplace(term.a.tensor, term.a.offset);
            rights.emplace(term.b.tensor, term.b.offset);
        }
    }
    c.lefts = (double)lefts.size();
    c.rights = (double)rights.size();
    return c;
}

/* How many of an index's values lead to different elements of an operand. */
double reach_of(const ql_gpu_arguments &arguments, int index, int operand)
{
    const ql_gpu_index &own = arguments.kernel_launch.index[index];
    const ql_gpu_axis *axes = ql_gpu::access<double>{arguments}.list<ql_gpu_axis>(own.axes);
    double reach = 1;
    for (int64_t i = 0; i < own.axis_count; i++)
        reach *= axes[i].stride[operand] ? (double)axes[i].length : 1;
    return reach;
}

} // namespace

double kernel_seconds(ql_gpu_kernel kernel, bool is_single, const ql_gpu_arguments &arguments)
{
    const ql_gpu_kernel_launch &kernel_launch = arguments.kernel_launch;
    const census c = census_of(arguments);
    const double parts = (double)kernel_launch.parts;
    double length[QL_GPU_ROLES];
    for (int i = 0; i < QL_GPU_ROLES; i++)
        length[i] = (double)std::max<int64_t>(kernel_launch.index[i].length, 1);

    double arithmetic, moved, loaded;
    if (kernel == QL_GPU_ADD || kernel == QL_GPU_TRANSPOSE) {
        const double elements = length[0] * length[1] * length[2];
        loaded = elements * c.terms * parts;
        moved = elements * (c.lefts * parts + c.results);
        arithmetic = 8 * loaded / H100.plain_flops;
    } else if (kernel == QL_GPU_CONTRACT) {
        loaded = 2 * length[0] * length[1] * c.terms;
        moved = length[1] * (c.lefts * reach_of(arguments, 0, QL_GPU_A) + c.rights * reach_of(arguments, 0, QL_GPU_B)) +
                length[0] * c.results * parts;
        arithmetic = 4 * loaded / H100.plain_flops;
    } else {
        const double side = 16 << (kernel - QL_GPU_PRODUCT_16), depth = length[QL_GPU_DEPTH];
        const double m = length[QL_GPU_ROWS], n = length[QL_GPU_COLUMNS], down = std::ceil(m / side),
                     across = std::ceil(n / side);
        const double products = length[QL_GPU_BATCH] * c.terms;
        loaded = products * depth * (m * across + n * down);
        moved = depth * (c.lefts * m * reach_of(arguments, QL_GPU_BATCH, QL_GPU_A) +
                         c.rights * n * reach_of(arguments, QL_GPU_BATCH, QL_GPU_B)) +
                length[QL_GPU_BATCH] * m * n * c.results * parts;
        arithmetic =
            8 * products * depth * down * across * side * side / (is_single ? H100.plain_flops : H100.tile_flops);
    }
    const double bytes = is_single ? 8 : 16;
    return std::max({arithmetic, bytes * moved / H100.memory, bytes * loaded / H100.cache});
}
