/* The `Block` of the kernels' bodies on a GPU: all that they use of CUDA. */
#ifndef QL_GPU_KERNELS_BLOCK_CUH
#define QL_GPU_KERNELS_BLOCK_CUH

#define QL_ON_DEVICE __device__ __forceinline__
#define QL_KEEP_LOOP _Pragma("unroll 1")
#include "gpu/kernels/bodies.cuh"

#include <cuda_pipeline_primitives.h>

namespace ql_gpu
{

#ifdef __CUDA_ARCH__
constexpr int ARCHITECTURE = __CUDA_ARCH__;
#else
constexpr int ARCHITECTURE = 0;
#endif
constexpr int AMPERE = 800, HOPPER = 900;

struct cuda_block {
    static constexpr bool HAS_TENSOR_CORES = ARCHITECTURE >= AMPERE;

    template <class Value> struct each {
        Value value;

        QL_ON_DEVICE Value &operator[](int)
        {
            return value;
        }
    };

    template <class Work> QL_ON_DEVICE void apart(Work work)
    {
        work((int)threadIdx.x);
    }

    template <class Work> QL_ON_DEVICE void phase(Work work)
    {
        work((int)threadIdx.x);
        __syncthreads();
    }

    template <class Memory> QL_ON_DEVICE Memory &shared()
    {
        extern __shared__ __align__(16) char bytes[];
        return *reinterpret_cast<Memory *>(bytes);
    }

    template <class Real> QL_ON_DEVICE void copy(int, number<Real> *to, const number<Real> *from, int64_t offset)
    {
        const unsigned place = (unsigned)__cvta_generic_to_shared(to), bytes = from ? sizeof *to : 0;
        if constexpr (ARCHITECTURE < AMPERE)
            *to = from ? from[offset] : number<Real>{0, 0};
        else if constexpr (sizeof *to == 16)
            asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(place), "l"(from + offset),
                         "r"(bytes)
                         : "memory");
        else
            asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], 8, %2;" ::"r"(place), "l"(from + offset),
                         "r"(bytes)
                         : "memory");
    }

    QL_ON_DEVICE void close_copies(int)
    {
        __pipeline_commit();
    }

    template <int Groups> QL_ON_DEVICE void await_copies(int)
    {
        __pipeline_wait_prior(Groups);
    }

    /* On the integer units, which would otherwise be idle. */
    static QL_ON_DEVICE double change_sign(double x, uint32_t signs, int bit)
    {
        return __hiloint2double(__double2hiint(x) ^ (signs << (31 - bit) & 1U << 31), __double2loint(x));
    }

    QL_ON_DEVICE void multiply_fragments(int, double (&upper)[2], double (&lower)[2], double a_upper, double a_lower,
                                         double b)
    {
        if constexpr (ARCHITECTURE >= HOPPER)
            asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
                : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
                : "d"(a_upper), "d"(a_lower), "d"(b));
        else if constexpr (ARCHITECTURE >= AMPERE)
            for (int half = 0; half < 2; half++)
                asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                    : "+d"((half ? lower : upper)[0]), "+d"((half ? lower : upper)[1])
                    : "d"(half ? a_lower : a_upper), "d"(b));
    }
};

} // namespace ql_gpu

#endif
