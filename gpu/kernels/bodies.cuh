/* The kernels' bodies. Each does one block of work, in phases with a barrier after each.
 *
 * They see CUDA only through `Block`, so that the tests can run this very code on the host:
 *     block.phase(f)          calls f(thread) for every thread of the block, and then waits for them all
 *     block.apart(f)          the same without the wait, for an f that writes no shared memory
 *     block.shared<T>()       the block's T in shared memory
 *     Block::each<T>          a T for each thread, which lasts from phase to phase; index it by the thread
 * No kernel uses atomics, so every sum has one fixed order.
 *
 * Targets often share operands. So neighbouring blocks take the same piece of different targets, and an operand comes
 * from the card's memory once and from its cache after that. */
#ifndef QL_GPU_KERNELS_BODIES_CUH
#define QL_GPU_KERNELS_BODIES_CUH

#include "gpu/kernels/product.cuh"

namespace ql_gpu
{

/* A team takes one piece of a target, so that neighbouring threads touch neighbouring elements. */
template <class Real, class Block> QL_ON_DEVICE void add(Block &block, int64_t which, const ql_gpu_arguments &arguments)
{
    const access<Real> memory = {arguments};
    const ql_gpu_kernel_launch &kernel_launch = arguments.kernel_launch;
    const ql_gpu_index &index = kernel_launch.index[0];
    block.apart([&](int thread) {
        int64_t item = which * QL_GPU_THREADS + thread;
        const int64_t member = take_digit(item, kernel_launch.team),
                      target_number = take_digit(item, kernel_launch.target_count);
        int64_t element = item * kernel_launch.team * QL_GPU_SHARE + member;
        if (element >= index.length)
            return;
        int64_t from[QL_GPU_SHARE], to[QL_GPU_SHARE];
        memory.template locate_share<QL_GPU_OUT>(index, element, kernel_launch.team, from, to);
        const ql_gpu_target target = memory.target(target_number);
        number<Real> sums[QL_GPU_SHARE];
        memory.load_old(target, to, sums);
        memory.gather(target, from, sums);
        memory.store(target, to, sums);
    });
}

template <class Real> struct tile {
    number<Real> values[QL_GPU_TILE][QL_GPU_TILE + 1]; /* The padding spreads a column over the banks. */
    offsets sides[2][QL_GPU_TILE];                     /* Along indices 0 and 1; negative past the edge. */
    offsets corner;
};

/* Reads a tile along index 1 and writes it along index 0, so that both are coalesced. */
template <class Real, class Block>
QL_ON_DEVICE void transpose(Block &block, int64_t which, const ql_gpu_arguments &arguments)
{
    enum { STEP = QL_GPU_THREADS / QL_GPU_TILE };
    static_assert(STEP * QL_GPU_SHARE == QL_GPU_TILE, "the threads must cover a tile");
    const access<Real> memory = {arguments};
    const ql_gpu_index(&index)[QL_GPU_ROLES] = arguments.kernel_launch.index;
    const ql_gpu_target target = memory.target(take_digit(which, arguments.kernel_launch.target_count));
    const int64_t start0 = QL_GPU_TILE * take_digit(which, divide_up(index[0].length, QL_GPU_TILE));
    const int64_t start1 = QL_GPU_TILE * take_digit(which, divide_up(index[1].length, QL_GPU_TILE));
    tile<Real> &shared = block.template shared<tile<Real>>();

    block.phase([&](int thread) {
        const int lane = thread % QL_GPU_TILE, warp = thread / QL_GPU_TILE;
        const offsets outside = {-1, -1, -1};
        if (warp == 0)
            shared.sides[0][lane] = start0 + lane < index[0].length ? memory.locate(index[0], start0 + lane) : outside;
        else if (warp == 1)
            shared.sides[1][lane] = start1 + lane < index[1].length ? memory.locate(index[1], start1 + lane) : outside;
        else if (warp == 2 && lane == 0)
            shared.corner = memory.locate(index[2], which);
    });
    block.phase([&](int thread) {
        const int lane = thread % QL_GPU_TILE, warp = thread / QL_GPU_TILE;
        int64_t from[QL_GPU_SHARE];
        for (int i = 0; i < QL_GPU_SHARE; i++) {
            int64_t along0 = shared.sides[0][warp + STEP * i].a, along1 = shared.sides[1][lane].a;
            from[i] = along0 < 0 || along1 < 0 ? -1 : shared.corner.a + along0 + along1;
        }
        number<Real> sums[QL_GPU_SHARE] = {};
        memory.gather(target, from, sums);
        for (int i = 0; i < QL_GPU_SHARE; i++)
            shared.values[warp + STEP * i][lane] = sums[i];
    });
    block.phase([&](int thread) {
        const int lane = thread % QL_GPU_TILE, warp = thread / QL_GPU_TILE;
        int64_t to[QL_GPU_SHARE];
        for (int i = 0; i < QL_GPU_SHARE; i++) {
            int64_t along0 = shared.sides[0][lane].out, along1 = shared.sides[1][warp + STEP * i].out;
            to[i] = along0 < 0 || along1 < 0 ? -1 : shared.corner.out + along0 + along1;
        }
        number<Real> sums[QL_GPU_SHARE];
        memory.load_old(target, to, sums);
        for (int i = 0; i < QL_GPU_SHARE; i++)
            sums[i].add(shared.values[lane][warp + STEP * i]);
        memory.store(target, to, sums);
    });
}

/* One element of one part of one target, as a member of its team sees it. */
struct contraction_item {
    int64_t member, element, target, part;

    QL_ON_DEVICE contraction_item(const ql_gpu_kernel_launch &kernel_launch, int64_t thread) : part(thread)
    {
        member = take_digit(part, kernel_launch.team);
        element = take_digit(part, kernel_launch.index[0].length);
        target = take_digit(part, kernel_launch.target_count);
    }
};

template <class Real> QL_ON_DEVICE number<Real> contract_share(const access<Real> &memory, const contraction_item &item)
{
    const ql_gpu_kernel_launch &kernel_launch = memory.arguments.kernel_launch;
    const ql_gpu_target target = memory.target(item.target);
    const offsets outer = memory.locate(kernel_launch.index[0], item.element);
    const int64_t depth = kernel_launch.index[1].length, part_depth = divide_up(depth, kernel_launch.parts);
    const int64_t begin = item.part * part_depth, end = begin + part_depth < depth ? begin + part_depth : depth;
    number<Real> total = {0, 0};
    for (uint32_t t = 0; t < target.term_count; t++) {
        const ql_gpu_term term = memory.term(target, t);
        const number<Real> *a = memory.at(term.a) + outer.a, *b = memory.at(term.b) + outer.b;
        number<Real> sum = {0, 0};
        for (int64_t k = begin + item.member; k < end; k += QL_GPU_SHARE * kernel_launch.team) {
            number<Real> x[QL_GPU_SHARE] = {}, y[QL_GPU_SHARE] = {}; /* All loads first, to be in flight together. */
            int64_t in_a[QL_GPU_SHARE], in_b[QL_GPU_SHARE];
            memory.template locate_share<QL_GPU_B>(kernel_launch.index[1], k, kernel_launch.team, in_a, in_b);
            for (int i = 0; i < QL_GPU_SHARE; i++)
                if (k + i * kernel_launch.team < end) {
                    x[i] = a[in_a[i]];
                    y[i] = b[in_b[i]];
                }
            for (int i = 0; i < QL_GPU_SHARE; i++)
                sum.add_product(conjugate_if(term.a.conjugated, x[i]), conjugate_if(term.b.conjugated, y[i]));
        }
        total.add_product({(Real)term.real, (Real)term.imaginary}, sum);
    }
    return total;
}

template <class Real> struct partial_sums {
    number<Real> of[QL_GPU_THREADS];
};

/* For products that memory bounds: lone traces, outer and elementwise products, and very small matrices. */
template <class Real, class Block>
QL_ON_DEVICE void contract(Block &block, int64_t which, const ql_gpu_arguments &arguments)
{
    const access<Real> memory = {arguments};
    const ql_gpu_kernel_launch &kernel_launch = arguments.kernel_launch;
    const int team = (int)kernel_launch.team;
    partial_sums<Real> &sums = block.template shared<partial_sums<Real>>();

    block.phase([&](int thread) {
        contraction_item item(kernel_launch, which * QL_GPU_THREADS + thread);
        sums.of[thread] = item.part < kernel_launch.parts ? contract_share(memory, item) : number<Real>{0, 0};
    });
    for (int half = team / 2; half > 0; half /= 2)
        block.phase([&](int thread) {
            if ((thread & (team - 1)) < half)
                sums.of[thread].add(sums.of[thread + half]);
        });
    block.phase([&](int thread) {
        if (thread & (team - 1))
            return;
        contraction_item item(kernel_launch, which * QL_GPU_THREADS + thread);
        if (item.part >= kernel_launch.parts)
            return;
        const ql_gpu_target target = memory.target(item.target);
        number<Real> *out = memory.at(target.out) + memory.locate(kernel_launch.index[0], item.element).out +
                            item.part * kernel_launch.part_stride;
        if (!target.overwrites)
            sums.of[thread].add(*out);
        *out = sums.of[thread];
    });
}

/* The tiling of each kernel for matrix products. */
template <ql_gpu_kernel Kernel> struct tiling_of;
template <> struct tiling_of<QL_GPU_PRODUCT_16> : tiling<16, 16, 16, 3> {
};
template <> struct tiling_of<QL_GPU_PRODUCT_32> : tiling<32, 32, 16, 3> {
};
template <> struct tiling_of<QL_GPU_PRODUCT_64> : tiling<64, 32, 32, 3> {
};

template <ql_gpu_kernel Kernel>
constexpr unsigned threads_of = Kernel < QL_GPU_PRODUCT_16 ? QL_GPU_THREADS : QL_GPU_PRODUCT_THREADS;

template <ql_gpu_kernel Kernel, class Real> constexpr unsigned shared_bytes_of()
{
    if constexpr (Kernel >= QL_GPU_PRODUCT_16)
        return sizeof(product_memory<Real, tiling_of<Kernel>>);
    return Kernel == QL_GPU_ADD ? 0 : Kernel == QL_GPU_TRANSPOSE ? sizeof(tile<Real>) : sizeof(partial_sums<Real>);
}

/* Gives the entry of a kernel whose number is known only at run time. Launcher::function is what CUDA launches. */
template <template <ql_gpu_kernel, class> class Launcher, class Real, ql_gpu_kernel Kernel = QL_GPU_ADD>
ql_gpu_entry entry_of(ql_gpu_kernel which)
{
    if constexpr (Kernel + 1 < QL_GPU_KERNEL_COUNT)
        if (which != Kernel)
            return entry_of<Launcher, Real, ql_gpu_kernel(Kernel + 1)>(which);
    return {Launcher<Kernel, Real>::function(), threads_of<Kernel>, shared_bytes_of<Kernel, Real>()};
}

/* The work of one block of a grid of `grid` blocks. */
template <ql_gpu_kernel Kernel, class Real, class Block>
QL_ON_DEVICE void run(Block &block, int64_t first, int64_t grid, const ql_gpu_arguments &arguments)
{
    if constexpr (Kernel >= QL_GPU_PRODUCT_16) /* It has no registers to spare for a loop, so its grid is complete. */
        product<Real, tiling_of<Kernel>>(block, first, arguments);
    for (int64_t which = first; Kernel < QL_GPU_PRODUCT_16 && which < arguments.kernel_launch.blocks; which += grid) {
        if constexpr (Kernel == QL_GPU_ADD)
            add<Real>(block, which, arguments);
        else if constexpr (Kernel == QL_GPU_TRANSPOSE)
            transpose<Real>(block, which, arguments);
        else if constexpr (Kernel == QL_GPU_CONTRACT)
            contract<Real>(block, which, arguments);
    }
}

} // namespace ql_gpu

#endif
