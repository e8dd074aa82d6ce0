/* Runs the bodies of our kernels on the host, over their whole grid, forwards or backwards by chance. */
#include "tests/gpu/stand_in/block.h"
#include "tests/gpu/stand_in/prices.h"

#include <algorithm>
#include <vector>

namespace
{

/* On the host they would add up all the same, but on a GPU they would race. */
template <class Real> bool targets_overlap(ql_gpu_kernel kernel, const ql_gpu_arguments &arguments)
{
    const ql_gpu::access<Real> memory = {arguments};
    const ql_gpu_kernel_launch &kernel_launch = arguments.kernel_launch;
    if (kernel_launch.target_count == 1)
        return false;
    std::vector<int64_t> offsets = {0};
    for (int i = 0; i < (kernel == QL_GPU_ADD || kernel == QL_GPU_CONTRACT ? 1 : 3); i++) {
        size_t so_far = offsets.size();
        for (int64_t value = 1; value < kernel_launch.index[i].length; value++)
            for (size_t k = 0; k < so_far; k++)
                offsets.push_back(offsets[k] + memory.locate(kernel_launch.index[i], value).out);
    }
    std::vector<ql_gpu::number<Real> *> starts;
    for (int64_t target = 0; target < kernel_launch.target_count; target++)
        starts.push_back(memory.at(memory.target(target).out));
    auto [lowest, highest] = std::minmax_element(starts.begin(), starts.end());
    std::vector<bool> taken(*highest - *lowest + *std::max_element(offsets.begin(), offsets.end()) + 1);
    for (auto *start : starts)
        for (int64_t offset : offsets) {
            if (taken[start - *lowest + offset])
                return true;
            taken[start - *lowest + offset] = true;
        }
    return false;
}

struct launch {
    ql_gpu_arguments arguments;
    int64_t grid;
};

ql_gpu_arguments on_host(ql_gpu_arguments arguments)
{
    arguments.pool = static_cast<char *>(device_bytes(arguments.pool, 1));
    arguments.addresses = static_cast<const int64_t *>(device_bytes(arguments.addresses, 1));
    arguments.table = static_cast<const char *>(device_bytes(arguments.table, 1));
    return arguments;
}

template <ql_gpu_kernel Kernel, class Real> void run_grid(const void *data)
{
    const launch &l = *static_cast<const launch *>(data);
    const ql_gpu_arguments arguments = on_host(l.arguments);
    if (machine.fault == cudaSuccess && targets_overlap<Real>(Kernel, arguments))
        machine.fault = refuse(cudaErrorAssert, "two targets of one kernel share an element");
    static host_block<ql_gpu::threads_of<Kernel>, Real> block; /* Work runs under the machine's lock. */
    bool backwards = machine_random() % 2;
    for (int64_t i = 0; machine.fault == cudaSuccess && i < l.grid; i++)
        ql_gpu::run<Kernel, Real>(block, backwards ? l.grid - 1 - i : i, l.grid, arguments);
}

/* What the address of a kernel leads to. */
struct description {
    void (*run)(const void *);
    ql_gpu_kernel kernel;
    bool is_single;
};

template <ql_gpu_kernel Kernel, class Real> struct launcher {
    static const void *function()
    {
        static const description own = {run_grid<Kernel, Real>, Kernel, sizeof(Real) == sizeof(float)};
        return &own;
    }
};

int allowed_shared_bytes[QL_GPU_KERNEL_COUNT][2];

} // namespace

ql_gpu_entry ql_gpu_entry_of(ql_gpu_kernel kernel, bool single_precision)
{
    return single_precision ? ql_gpu::entry_of<launcher, float>(kernel) : ql_gpu::entry_of<launcher, double>(kernel);
}

cudaError_t cudaFuncSetAttribute(const void *func, cudaFuncAttribute attr, int value)
{
    const description &d = *static_cast<const description *>(func);
    CALL(attr == cudaFuncAttributeMaxDynamicSharedMemorySize
             ? (allowed_shared_bytes[d.kernel][d.is_single] = value, cudaSuccess)
             : cudaErrorInvalidValue);
}

cudaError_t kernel_work(const cudaKernelNodeParams *parameters, work *out)
{
    const description &d = *static_cast<const description *>(parameters->func);
    const ql_gpu_entry entry = ql_gpu_entry_of(d.kernel, d.is_single);
    dim3 grid = parameters->gridDim, block = parameters->blockDim;
    if (grid.x < 1 || grid.x > INT32_MAX || grid.y * grid.z != 1 || block.x != entry.threads || block.y * block.z != 1)
        return refuse(cudaErrorInvalidConfiguration, "a kernel was launched with the wrong grid or block");
    if (parameters->sharedMemBytes < entry.shared_bytes ||
        (int)parameters->sharedMemBytes > std::max(48 << 10, allowed_shared_bytes[d.kernel][d.is_single]))
        return refuse(cudaErrorInvalidValue, "a kernel has less shared memory than it needs, or more than it may");
    launch l = {*static_cast<const ql_gpu_arguments *>(parameters->kernelParams[0]), grid.x};
    *out = work_of(d.run, &l, sizeof l);
    if (machine.settings.slowdown)
        out->seconds = kernel_seconds(d.kernel, d.is_single, on_host(l.arguments));
    return cudaSuccess;
}
