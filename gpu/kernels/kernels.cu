/* The kernels of bodies.cuh, on a GPU. */
#include "gpu/kernels/block.cuh"

namespace
{

/* The most blocks that one processor can hold without spilling their registers. */
constexpr int resident_blocks[QL_GPU_KERNEL_COUNT] = {4, 4, 2, 4, 3, 2};

template <ql_gpu_kernel Kernel, class Real>
__global__ void __launch_bounds__(ql_gpu::threads_of<Kernel>, resident_blocks[Kernel])
    kernel(const __grid_constant__ ql_gpu_arguments arguments)
{
    ql_gpu::cuda_block block;
    ql_gpu::run<Kernel, Real>(block, blockIdx.x, gridDim.x, arguments);
}

template <ql_gpu_kernel Kernel, class Real> struct launcher {
    static const void *function()
    {
        return (const void *)kernel<Kernel, Real>;
    }
};

} // namespace

ql_gpu_entry ql_gpu_entry_of(ql_gpu_kernel kernel, bool single_precision)
{
    return single_precision ? ql_gpu::entry_of<launcher, float>(kernel) : ql_gpu::entry_of<launcher, double>(kernel);
}
