/* The body of QL_GPU_PRODUCT_*: out[batch, row, column] += sum over terms of c a[batch, row, :] . b[batch, column, :].
 *
 * Each index may run over several axes with any strides, and the rows and columns may belong to different tensors, so
 * nothing is copied or permuted first. A block makes one square tile of one target. It streams slabs of the depth
 * through shared memory, several ahead of the arithmetic, and goes straight on from one term to the next.
 *
 * A complex product takes three real ones: with p0 = sum ar br, p1 = sum ai bi and p2 = sum (ar + ai)(br + bi),
 *
 *     a . b = (p0 - p1) + i (p2 - p0 - p1).
 *
 * Beside what bodies.cuh lists, it needs of `Block`:
 *     block.copy(thread, to, from, offset)       starts to copy from[offset] to shared memory; a null `from` gives 0
 *     block.close_copies(thread)                 makes a group of the thread's copies since the last group
 *     block.await_copies<N>(thread)              waits for all but its last N groups
 *     Block::HAS_TENSOR_CORES                    for double precision; only then are the next two called
 *     block.change_sign(x, signs, bit)           -x if that bit of `signs` is set
 *     block.multiply_fragments(thread, upper, lower, a_upper, a_lower, b)
 *
 * The last is PTX's mma.m16n8k4: a warp adds a[16][4] b[4][8] to its sums. Its thread 4 g + t gives a[g][t], a[g +
 * 8][t] and b[t][g], and holds the columns 2 t and 2 t + 1 of the rows g (upper) and g + 8 (lower). */
#ifndef QL_GPU_KERNELS_PRODUCT_CUH
#define QL_GPU_KERNELS_PRODUCT_CUH

#include "gpu/kernels/access.cuh"

namespace ql_gpu
{

enum { WARP = 32, FRAGMENT = 8 };

/* A tile of Side x Side results. Each warp has 8 M rows and 8 N columns of it. Where the warps are more than that
 * needs, they form layers, which share out the depth. */
template <int Side, int Rows, int Columns, int Stages, int Threads = QL_GPU_PRODUCT_THREADS> struct tiling {
    static constexpr int SIDE = Side, M = Rows / FRAGMENT, N = Columns / FRAGMENT, STAGES = Stages, THREADS = Threads;
    static constexpr int DOWN = Side / Rows, ACROSS = Side / Columns, LAYERS = THREADS / WARP / (DOWN * ACROSS);
    static constexpr int SLAB = FRAGMENT * LAYERS; /* Of the depth. */
    static constexpr int CHUNK = THREADS / SLAB;   /* The slabs whose depth the threads locate at once. */
    static_assert(CHUNK >= STAGES && 2 * SIDE <= THREADS && SIDE * FRAGMENT % THREADS == 0, "no such tiling");
};

/* A line is a row of a or a column of b; the rows come first. */
template <class Real, class Tiling> struct product_memory {
    /* The padding spreads both a line and a position in the depth over the banks. */
    number<Real> slabs[Tiling::STAGES][2 * Tiling::SIDE][Tiling::SLAB + 1];
    const number<Real> *at_depth[2][2 * Tiling::THREADS]; /* For a and b, two chunks in turn. Null past the end. */
    int64_t from[2 * Tiling::SIDE], to[2 * Tiling::SIDE]; /* Each line's offsets. Negative past the edge. */
    bool conjugated[2 * Tiling::SIDE];
    const ql_gpu_term *terms;
    number<Real> *out;
    uint32_t term_count, overwrites;
    uint32_t begin, end, slabs_per_term; /* This part of the depth. */
};

/* A thread has the rows `row` + 8 i, and the columns `column` + 8 j + h for h = 0 and 1. That is how tensor cores deal
 * out their results. */
template <class Tiling> struct thread_place {
    int row, column, layer;
    int fragment_column; /* With `row`, the lines that it reads for its warp's tensor cores. */

    QL_ON_DEVICE explicit thread_place(unsigned thread)
    {
        const unsigned warp = thread / WARP, group = thread % WARP / 4;
        const unsigned first_column = Tiling::SIDE + warp / Tiling::DOWN % Tiling::ACROSS * FRAGMENT * Tiling::N;
        row = (int)(warp % Tiling::DOWN * FRAGMENT * Tiling::M + group);
        column = (int)(first_column + thread % 4 * 2);
        fragment_column = (int)(first_column + group);
        layer = (int)(warp / (Tiling::DOWN * Tiling::ACROSS) % Tiling::LAYERS);
    }
};

template <class Real, class Tiling> struct product_sums {
    Real p[3][Tiling::N][Tiling::M][2];
    uint32_t signs; /* Which lines are conjugated in this term: bit i for a row, and the following for columns. */

    enum { FRAGMENT_SIGNS = 8, COLUMN_SIGNS = 16, ROW_BITS = 0xff }; /* Bit 8 + j, and bit 16 + 2 j + h. */

    template <class Visit> QL_ON_DEVICE void for_each(Visit visit)
    {
        for (int j = 0; j < Tiling::N; j++)
            for (int i = 0; i < Tiling::M; i++)
                for (int h = 0; h < 2; h++)
                    visit(j, i, h);
    }

    /* Multiplies the sums by a number, and leaves p0 and p2 as the real and imaginary parts, or ready for more terms.
     */
    QL_ON_DEVICE void scale(number<Real> factor, bool goes_on)
    {
        for_each([&](int j, int i, int h) {
            number<Real> value = {0, 0};
            value.add_product(factor, {p[0][j][i][h] - p[1][j][i][h], p[2][j][i][h] - p[0][j][i][h] - p[1][j][i][h]});
            p[0][j][i][h] = value.re;
            p[1][j][i][h] = 0;
            p[2][j][i][h] = goes_on ? value.re + value.im : value.im;
        });
    }
};

/* Adds the products at the depths k, k + 2, k + 4 and k + 6 of a slab. */
template <class Real, class Tiling>
QL_ON_DEVICE void multiply_plainly(product_sums<Real, Tiling> &sums, const number<Real> (*lines)[Tiling::SLAB + 1],
                                   int thread, int k)
{
    const thread_place<Tiling> me(thread);
    for (const int end = k + FRAGMENT; k < end; k += 2)
        sums.for_each([&](int j, int i, int h) {
            const number<Real> a = conjugate_if(sums.signs >> i & 1, lines[me.row + FRAGMENT * i][k]);
            const number<Real> b =
                conjugate_if(sums.signs >> (sums.COLUMN_SIGNS + 2 * j + h) & 1, lines[me.column + FRAGMENT * j + h][k]);
            sums.p[0][j][i][h] += a.re * b.re;
            sums.p[1][j][i][h] += a.im * b.im;
            sums.p[2][j][i][h] += (a.re + a.im) * (b.re + b.im);
        });
}

/* The same, with each thread reading only its fragments. */
template <class Tiling, class Block>
QL_ON_DEVICE void multiply_on_tensor_cores(Block &block, product_sums<double, Tiling> &sums,
                                           const number<double> (*lines)[Tiling::SLAB + 1], int thread, int k)
{
    const thread_place<Tiling> me(thread);
    auto read = [&](int line, int bit, double(&factors)[3]) {
        const number<double> x = lines[line][k + 2 * (thread & 3)];
        factors[0] = x.re;
        factors[1] = block.change_sign(x.im, sums.signs, bit);
        factors[2] = factors[0] + factors[1];
    };
    double a[Tiling::M][3], b[3];
    for (int i = 0; i < Tiling::M; i++)
        read(me.row + FRAGMENT * i, i, a[i]);
    for (int j = 0; j < Tiling::N; j++) {
        read(me.fragment_column + FRAGMENT * j, sums.FRAGMENT_SIGNS + j, b);
        for (int q = 0; q < 3; q++)
            for (int i = 0; i < Tiling::M; i += 2)
                block.multiply_fragments(thread, sums.p[q][j][i], sums.p[q][j][i + 1], a[i][q], a[i + 1][q], b[q]);
    }
}

template <class Real, class Tiling> struct product_tile {
    using sums_type = product_sums<Real, Tiling>;
    static constexpr int SIDE = Tiling::SIDE, SLAB = Tiling::SLAB, THREADS = Tiling::THREADS;

    const access<Real> memory;
    const ql_gpu_kernel_launch &kernel_launch;
    product_memory<Real, Tiling> &shared;

    QL_ON_DEVICE void locate_line(int thread, int64_t line, const offsets &batch) const
    {
        const int side = thread / SIDE;
        const ql_gpu_index &index = kernel_launch.index[side ? QL_GPU_COLUMNS : QL_GPU_ROWS];
        shared.from[thread] = shared.to[thread] = -1;
        shared.conjugated[thread] = false;
        if (line >= index.length)
            return;
        const offsets at = memory.locate(index, line);
        shared.to[thread] = at.out;
        shared.from[thread] = side ? at.b + batch.b : at.a + batch.a;
        if (kernel_launch.sides[side].count == 0)
            return;
        take_digit(line, kernel_launch.sides[side].lines_each);
        const ql_gpu_place place = memory.template list<ql_gpu_place>(kernel_launch.sides[side].places)[line];
        shared.from[thread] += memory.at(place) - memory.pool();
        shared.conjugated[thread] = place.conjugated;
    }

    /* Neighbouring blocks take tiles along the shorter side, and then other targets, so that they share operands. */
    QL_ON_DEVICE void locate_tile(int thread, int64_t which) const
    {
        const int64_t down = divide_up(kernel_launch.index[QL_GPU_ROWS].length, SIDE);
        const int64_t across = divide_up(kernel_launch.index[QL_GPU_COLUMNS].length, SIDE);
        const int64_t first = take_digit(which, down < across ? down : across);
        const int64_t second = take_digit(which, down < across ? across : down);
        const ql_gpu_target target = memory.target(take_digit(which, kernel_launch.target_count));
        const int64_t part = take_digit(which, kernel_launch.parts);
        const offsets batch = memory.locate(kernel_launch.index[QL_GPU_BATCH], which);
        if (thread < 2 * SIDE)
            locate_line(thread, SIDE * ((thread < SIDE) == (down < across) ? first : second) + thread % SIDE, batch);
        if (thread != THREADS - 1)
            return;
        const int64_t depth = kernel_launch.index[QL_GPU_DEPTH].length, slabs = divide_up(depth, SLAB);
        const int64_t begin = slabs * part / kernel_launch.parts, end = slabs * (part + 1) / kernel_launch.parts;
        shared.terms = memory.template list<ql_gpu_term>(kernel_launch.terms) + target.first_term;
        shared.term_count = target.term_count;
        shared.overwrites = target.overwrites;
        shared.out = memory.at(target.out) + batch.out + part * kernel_launch.part_stride;
        shared.begin = (uint32_t)(begin * SLAB);
        shared.end = (uint32_t)(end * SLAB < depth ? end * SLAB : depth);
        shared.slabs_per_term = (uint32_t)(end - begin);
    }

    /* Slabs are numbered on through all the terms. */
    QL_ON_DEVICE void locate_depth(int thread, uint32_t chunk) const
    {
        const uint32_t slab = chunk * Tiling::CHUNK + thread / SLAB, term = slab / shared.slabs_per_term;
        const uint32_t k = shared.begin + (slab - term * shared.slabs_per_term) * SLAB + thread % SLAB;
        const number<Real> *a = nullptr, *b = nullptr;
        if (term < shared.term_count && k < shared.end) {
            const offsets at = memory.locate(kernel_launch.index[QL_GPU_DEPTH], k);
            const bool is_listed = kernel_launch.sides[0].count > 0;
            a = (is_listed ? memory.pool() : memory.at(shared.terms[term].a)) + at.a;
            b = (is_listed ? memory.pool() : memory.at(shared.terms[term].b)) + at.b;
        }
        shared.at_depth[0][chunk % 2 * THREADS + thread] = a;
        shared.at_depth[1][chunk % 2 * THREADS + thread] = b;
    }

    /* Eight neighbouring threads take neighbouring elements, whichever way those lie in the operand. */
    template <class Block>
    QL_ON_DEVICE void fetch(Block &block, unsigned thread, uint32_t slab, int stage, int side) const
    {
        const bool along_depth = kernel_launch.sides[side].is_along_depth;
        const unsigned k = along_depth ? thread % FRAGMENT : thread / FRAGMENT % FRAGMENT;
        const unsigned line =
            side * SIDE +
            (along_depth ? thread / FRAGMENT : thread / (FRAGMENT * FRAGMENT) * FRAGMENT + thread % FRAGMENT);
        constexpr int STEP = THREADS / FRAGMENT;
        const number<Real> *starts[Tiling::LAYERS];
        int64_t offsets[SIDE / STEP];
        for (int j = 0; j < Tiling::LAYERS; j++)
            starts[j] = shared.at_depth[side][slab * SLAB % (2 * THREADS) + FRAGMENT * j + k];
        for (int i = 0; i < SIDE / STEP; i++)
            offsets[i] = shared.from[line + STEP * i];
        for (int j = 0; j < Tiling::LAYERS; j++)
            for (int i = 0; i < SIDE / STEP; i++)
                if (offsets[i] >= 0)
                    block.copy(thread, &shared.slabs[stage][line + STEP * i][FRAGMENT * j + k], starts[j], offsets[i]);
    }

    QL_ON_DEVICE uint32_t signs_for(int thread, const ql_gpu_term &term) const
    {
        const thread_place<Tiling> me(thread);
        uint32_t signs = 0;
        for (int i = 0; i < Tiling::M; i++)
            signs |= (uint32_t)shared.conjugated[me.row + FRAGMENT * i] << i;
        for (int j = 0; j < Tiling::N; j++) {
            signs |= (uint32_t)shared.conjugated[me.fragment_column + FRAGMENT * j] << (sums_type::FRAGMENT_SIGNS + j);
            for (int h = 0; h < 2; h++)
                signs |= (uint32_t)shared.conjugated[me.column + FRAGMENT * j + h]
                         << (sums_type::COLUMN_SIGNS + 2 * j + h);
        }
        const uint32_t rows = sums_type::ROW_BITS;
        return signs ^ (term.a.conjugated ? rows : 0) ^ (term.b.conjugated ? ~rows : 0);
    }

    /* Where a layer leaves its sums for layer 0. The slabs are no longer needed. */
    QL_ON_DEVICE number<Real> &layer_sum(int layer, int thread, int j, int i, int h) const
    {
        constexpr int MEMBERS = THREADS / Tiling::LAYERS;
        static_assert((Tiling::LAYERS - 1) * SIDE * SIDE * sizeof(number<Real>) <= sizeof shared.slabs, "no room");
        const int item = (((layer - 1) * Tiling::N + j) * Tiling::M + i) * 2 + h;
        return reinterpret_cast<number<Real> *>(shared.slabs)[item * MEMBERS + thread % MEMBERS];
    }

    QL_ON_DEVICE void store(int thread, const sums_type &sums) const
    {
        const thread_place<Tiling> me(thread);
        number<Real> *const out = shared.out;
        const bool adds = !shared.overwrites;
        int64_t rows[Tiling::M];
        for (int i = 0; i < Tiling::M; i++)
            rows[i] = shared.to[me.row + FRAGMENT * i];
        for (int j = 0; j < Tiling::N; j++) {
            const int64_t columns[] = {shared.to[me.column + FRAGMENT * j], shared.to[me.column + FRAGMENT * j + 1]};
            number<Real> old[2][Tiling::M]; /* All loads first, so that they are in flight together. */
            for (int h = 0; h < 2; h++)
                for (int i = 0; i < Tiling::M; i++)
                    old[h][i] = adds && (rows[i] | columns[h]) >= 0 ? out[rows[i] + columns[h]] : number<Real>{0, 0};
            for (int h = 0; h < 2; h++)
                for (int i = 0; i < Tiling::M; i++)
                    if ((rows[i] | columns[h]) >= 0)
                        out[rows[i] + columns[h]] = {old[h][i].re + sums.p[0][j][i][h],
                                                     old[h][i].im + sums.p[2][j][i][h]};
        }
    }
};

/* All the terms share one set of sums, by Horner's rule: a term's coefficient multiplies it and all that came before.
 */
template <class Real, class Tiling, class Block>
QL_ON_DEVICE void product(Block &block, int64_t which, const ql_gpu_arguments &arguments)
{
    constexpr int AHEAD = Tiling::STAGES - 1;
    auto &shared = block.template shared<product_memory<Real, Tiling>>();
    const product_tile<Real, Tiling> tile = {{arguments}, arguments.kernel_launch, shared};
    typename Block::template each<product_sums<Real, Tiling>> sums;

    block.phase([&](int thread) { tile.locate_tile(thread, which); });
    block.phase([&](int thread) { tile.locate_depth(thread, 0); });
    block.phase([&](int thread) {
        for (int slab = 0; slab < AHEAD; slab++) {
            tile.fetch(block, thread, slab, slab, 0);
            tile.fetch(block, thread, slab, slab, 1);
            block.close_copies(thread);
        }
        tile.locate_depth(thread, 1);
        sums[thread] = {};
        block.template await_copies<AHEAD - 1>(thread);
    });

    uint32_t fetched = AHEAD;
    int stage = 0, emptied = AHEAD;
    for (uint32_t term = 0; term < shared.term_count; term++) {
        block.apart([&](int thread) { sums[thread].signs = tile.signs_for(thread, shared.terms[term]); });
        for (const uint32_t end = fetched + shared.slabs_per_term; fetched < end; fetched++) {
            block.phase([&](int thread) {
                if (fetched % Tiling::CHUNK == 0)
                    tile.locate_depth(thread, fetched / Tiling::CHUNK + 1);
                QL_KEEP_LOOP /* Unrolled, it would need more registers than there are. */
                    for (int half = 0; half < 2; half++)
                {
                    tile.fetch(block, thread, fetched, emptied, half);
                    const int k = FRAGMENT * thread_place<Tiling>(thread).layer + half;
                    if constexpr (Block::HAS_TENSOR_CORES && sizeof(Real) == sizeof(double))
                        multiply_on_tensor_cores(block, sums[thread], shared.slabs[stage], thread, k);
                    else
                        multiply_plainly(sums[thread], shared.slabs[stage], thread, k);
                }
                block.close_copies(thread);
                block.template await_copies<AHEAD - 1>(thread);
            });
            emptied = stage;
            stage = stage == AHEAD ? 0 : stage + 1;
        }
        const number<Real> factor = {(Real)shared.terms[term].real, (Real)shared.terms[term].imaginary};
        const bool goes_on = term + 1 < shared.term_count;
        if (!goes_on || factor.re != 1 || factor.im != 0)
            block.apart([&](int thread) { sums[thread].scale(factor, goes_on); });
    }

    block.phase([&](int thread) { block.template await_copies<0>(thread); });
    if constexpr (Tiling::LAYERS > 1)
        block.phase([&](int thread) {
            auto &own = sums[thread];
            if (const int layer = thread_place<Tiling>(thread).layer; layer > 0)
                own.for_each([&](int j, int i, int h) {
                    tile.layer_sum(layer, thread, j, i, h) = {own.p[0][j][i][h], own.p[2][j][i][h]};
                });
        });
    block.phase([&](int thread) {
        if (thread_place<Tiling>(thread).layer > 0)
            return;
        auto &own = sums[thread];
        for (int layer = 1; layer < Tiling::LAYERS; layer++)
            own.for_each([&](int j, int i, int h) {
                own.p[0][j][i][h] += tile.layer_sum(layer, thread, j, i, h).re;
                own.p[2][j][i][h] += tile.layer_sum(layer, thread, j, i, h).im;
            });
        tile.store(thread, own);
    });
}

} // namespace ql_gpu

#endif
