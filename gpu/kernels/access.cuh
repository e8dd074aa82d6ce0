/* How the kernels' bodies find their tensors and do arithmetic. Whoever includes it defines QL_ON_DEVICE and
 * QL_KEEP_LOOP.
 * Nothing here owns memory, and each thread has its own `access`. */
#ifndef QL_GPU_KERNELS_ACCESS_CUH
#define QL_GPU_KERNELS_ACCESS_CUH

#include "gpu/kernels/kernels.h"

namespace ql_gpu
{

template <class Real> struct alignas(2 * sizeof(Real)) number {
    Real re, im;

    QL_ON_DEVICE void add(number x)
    {
        re += x.re;
        im += x.im;
    }

    QL_ON_DEVICE void add_product(number x, number y)
    {
        re += x.re * y.re;
        re -= x.im * y.im;
        im += x.re * y.im;
        im += x.im * y.re;
    }
};

template <class Real> QL_ON_DEVICE number<Real> conjugate_if(uint32_t conjugated, number<Real> x)
{
    return {x.re, conjugated ? -x.im : x.im};
}

struct offsets {
    int64_t out, a, b;
};

/* Leaves the quotient in `value`. The GPU divides in software, and far faster in 32 bits. */
QL_ON_DEVICE int64_t take_digit(int64_t &value, int64_t base)
{
    int64_t quotient = (value | base) >> 32 ? value / base : (int64_t)((uint32_t)value / (uint32_t)base);
    int64_t digit = value - quotient * base;
    value = quotient;
    return digit;
}

QL_ON_DEVICE uint32_t take_digit(uint32_t &value, int64_t base)
{
    uint32_t quotient = value / (uint32_t)base, digit = value - quotient * (uint32_t)base;
    value = quotient;
    return digit;
}

QL_ON_DEVICE int64_t divide_up(int64_t value, int64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

/* Reads a kernel's table and its tensors. */
template <class Real> struct access {
    const ql_gpu_arguments &arguments;

    template <class Item> QL_ON_DEVICE const Item *list(int64_t at) const
    {
        return reinterpret_cast<const Item *>(arguments.table + at);
    }

    QL_ON_DEVICE ql_gpu_target target(int64_t which) const
    {
        return list<ql_gpu_target>(arguments.kernel_launch.targets)[which];
    }

    QL_ON_DEVICE ql_gpu_term term(const ql_gpu_target &target, uint32_t which) const
    {
        return list<ql_gpu_term>(arguments.kernel_launch.terms)[target.first_term + which];
    }

    QL_ON_DEVICE number<Real> *pool() const
    {
        return reinterpret_cast<number<Real> *>(arguments.pool);
    }

    QL_ON_DEVICE number<Real> *at(const ql_gpu_place &place) const
    {
        return reinterpret_cast<number<Real> *>(arguments.pool + arguments.addresses[place.tensor]) + place.offset;
    }

    template <class Integer> QL_ON_DEVICE offsets locate(const ql_gpu_index &index, Integer value) const
    {
        const ql_gpu_axis *axes = list<ql_gpu_axis>(index.axes);
        offsets sum = {0, 0, 0};
        QL_KEEP_LOOP
        for (int i = 0; i < (int)index.axis_count; i++) {
            int64_t digit = i + 1 < (int)index.axis_count ? take_digit(value, axes[i].length) : value;
            sum.out += digit * axes[i].stride[QL_GPU_OUT];
            sum.a += digit * axes[i].stride[QL_GPU_A];
            sum.b += digit * axes[i].stride[QL_GPU_B];
        }
        return sum;
    }

    /* The offsets in A and in `Operand` of the values first, first + step, ..., or -1 past the end. Each axis is read
     * once for them all. */
    template <int Operand>
    QL_ON_DEVICE void locate_share(const ql_gpu_index &index, int64_t first, int64_t step,
                                   int64_t (&from)[QL_GPU_SHARE], int64_t (&to)[QL_GPU_SHARE]) const
    {
        int64_t values[QL_GPU_SHARE];
        for (int i = 0; i < QL_GPU_SHARE; i++) {
            values[i] = first + i * step;
            from[i] = to[i] = 0;
        }
        QL_KEEP_LOOP
        for (int k = 0; k < (int)index.axis_count; k++) {
            const ql_gpu_axis axis = list<ql_gpu_axis>(index.axes)[k];
            for (int i = 0; i < QL_GPU_SHARE; i++) {
                const int64_t digit = k + 1 < (int)index.axis_count ? take_digit(values[i], axis.length) : values[i];
                from[i] += digit * axis.stride[QL_GPU_A];
                to[i] += digit * axis.stride[Operand];
            }
        }
        for (int i = 0; i < QL_GPU_SHARE; i++)
            if (first + i * step >= index.length)
                from[i] = to[i] = -1;
    }

    /* What a target holds at one thread's offsets, to start the sums with. An overwritten element is never read: it may
     * hold anything, NaN too. */
    QL_ON_DEVICE void load_old(const ql_gpu_target &target, const int64_t (&to)[QL_GPU_SHARE],
                               number<Real> (&sums)[QL_GPU_SHARE]) const
    {
        const number<Real> *out = at(target.out);
        for (int i = 0; i < QL_GPU_SHARE; i++)
            sums[i] = target.overwrites || to[i] < 0 ? number<Real>{0, 0} : out[to[i]];
    }

    QL_ON_DEVICE void store(const ql_gpu_target &target, const int64_t (&to)[QL_GPU_SHARE],
                            const number<Real> (&sums)[QL_GPU_SHARE]) const
    {
        number<Real> *out = at(target.out);
        for (int i = 0; i < QL_GPU_SHARE; i++)
            if (to[i] >= 0)
                out[to[i]] = sums[i];
    }

    /* Adds up the target's terms at one thread's offsets, of which a negative one is past the edge. */
    QL_ON_DEVICE void gather(const ql_gpu_target &target, const int64_t (&from)[QL_GPU_SHARE],
                             number<Real> (&sums)[QL_GPU_SHARE]) const
    {
        for (uint32_t t = 0; t < target.term_count; t++) {
            ql_gpu_term next = term(target, t);
            number<Real> coefficient = {(Real)next.real, (Real)next.imaginary};
            const number<Real> *a = at(next.a);
            for (int64_t part = 0; part < arguments.kernel_launch.parts;
                 part++, a += arguments.kernel_launch.part_stride) {
                number<Real> values[QL_GPU_SHARE]; /* All loads first, so that they are in flight together. */
                for (int i = 0; i < QL_GPU_SHARE; i++)
                    values[i] = from[i] < 0 ? number<Real>{0, 0} : a[from[i]];
                for (int i = 0; i < QL_GPU_SHARE; i++)
                    sums[i].add_product(coefficient, conjugate_if(next.a.conjugated, values[i]));
            }
        }
    }
};

} // namespace ql_gpu

#endif
