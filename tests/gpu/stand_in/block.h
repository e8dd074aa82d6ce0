/* The `Block` of the kernels' bodies on the host. The threads of a phase go forwards or backwards by chance, and shared
 * memory starts as NaN: so a missing barrier or wait gives wrong numbers. */
#ifndef QL_TESTS_BLOCK_H
#define QL_TESTS_BLOCK_H

#include "tests/gpu/stand_in/machine.h"

#define QL_ON_DEVICE inline
#define QL_KEEP_LOOP
#include "gpu/kernels/bodies.cuh"

#include <cmath>
#include <cstring>
#include <deque>
#include <utility>
#include <vector>

template <int Threads, class Real> class host_block
{
    static constexpr size_t MOST_SHARED_BYTES = 64 << 10; /* The least that any card offers. */
    using number = ql_gpu::number<Real>;
    using copies = std::vector<std::pair<number *, number>>;

    /* One thread's part in an instruction of the tensor cores. */
    struct fragment {
        double *sums[2], a[2], b;
    };

    alignas(16) unsigned char memory[MOST_SHARED_BYTES];
    copies open[Threads];
    std::deque<copies> closed[Threads];
    std::vector<fragment> fragments[Threads];

    /* By the PTX manual's layout of mma.m16n8k4, once the whole warp has given its fragments. */
    static void run_tensor_cores(const std::vector<fragment> *warp)
    {
        for (size_t n = 0; n < warp->size(); n++)
            for (int row = 0; row < 16; row++)
                for (int column = 0; column < 8; column++)
                    for (int k = 0; k < 4; k++)
                        warp[row % 8 * 4 + column / 2][n].sums[row / 8][column % 2] +=
                            warp[row % 8 * 4 + k][n].a[row / 8] * warp[column * 4 + k][n].b;
    }

  public:
    static constexpr bool HAS_TENSOR_CORES = true;
    template <class Value> using each = Value[Threads];

    template <class Work> void phase(Work body)
    {
        bool backwards = machine_random() % 2;
        for (int i = 0; i < Threads; i++)
            body(backwards ? Threads - 1 - i : i);
        for (int first = 0; first < Threads; first += ql_gpu::WARP) {
            run_tensor_cores(fragments + first);
            for (int i = 0; i < ql_gpu::WARP && !fragments[first + i].empty(); i++)
                fragments[first + i].clear();
        }
    }

    template <class Work> void apart(Work body)
    {
        phase(body);
    }

    template <class Memory> Memory &shared()
    {
        static_assert(sizeof(Memory) <= MOST_SHARED_BYTES, "too much shared memory");
        return *static_cast<Memory *>(std::memset(memory, 0xff, sizeof(Memory)));
    }

    /* Its place is spoilt at once, and filled only when the thread waits. */
    void copy(int thread, number *to, const number *from, int64_t offset)
    {
        open[thread].emplace_back(to, from ? from[offset] : number{0, 0});
        *to = {NAN, NAN};
    }

    void close_copies(int thread)
    {
        closed[thread].push_back(std::exchange(open[thread], {}));
    }

    template <int Groups> void await_copies(int thread)
    {
        for (; closed[thread].size() > Groups; closed[thread].pop_front())
            for (auto [to, value] : closed[thread].front())
                *to = value;
    }

    static double change_sign(double x, uint32_t signs, int bit)
    {
        return signs >> bit & 1 ? -x : x;
    }

    void multiply_fragments(int thread, double (&upper)[2], double (&lower)[2], double a_upper, double a_lower,
                            double b)
    {
        fragments[thread].push_back({{upper, lower}, {a_upper, a_lower}, b});
    }
};

#endif
