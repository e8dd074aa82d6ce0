/* Walks the outer loops of a term, whose inner ones a kernel takes. Private to this folder. Plain values. */
#ifndef QL_CPU_NEST_H
#define QL_CPU_NEST_H

#include "ir/plan.h"

typedef struct ql_nest {
    ql_loop loops[QL_MAX_LOOPS]; /* The fastest first. */
    int64_t index[QL_MAX_LOOPS];
    int count;
    int64_t out, a, b; /* The offsets at `index`. */
} ql_nest;

/* Starts at the first index, with the loops sorted by their strides in the output: summed loops come first. */
static inline void ql_nest_start(ql_nest *nest, const ql_term *term, const ql_loop *loops)
{
    nest->count = (int)term->loop_count;
    nest->out = nest->a = nest->b = 0;
    for (int i = 0; i < nest->count; i++) {
        ql_loop loop = loops[term->first_loop + (uint32_t)i];
        int at = i;
        for (; at > 0 && nest->loops[at - 1].out >= loop.out; at--)
            nest->loops[at] = nest->loops[at - 1];
        nest->loops[at] = loop;
        nest->index[i] = 0;
    }
}

/* Takes a loop out for the kernel. Past the last one, it gives a loop of one step. */
static inline ql_loop ql_nest_take(ql_nest *nest, int which)
{
    if (which >= nest->count)
        return (ql_loop){.length = 1};
    ql_loop loop = nest->loops[which];
    nest->count--;
    for (int i = which; i < nest->count; i++)
        nest->loops[i] = nest->loops[i + 1];
    return loop;
}

/* After the last index it returns false, and is back at the first. */
static inline bool ql_nest_next(ql_nest *nest)
{
    for (int i = 0; i < nest->count; i++) {
        const ql_loop *loop = &nest->loops[i];
        int64_t step = nest->index[i] + 1 < loop->length ? 1 : -nest->index[i];
        nest->index[i] += step;
        nest->out += step * loop->out;
        nest->a += step * loop->a;
        nest->b += step * loop->b;
        if (step == 1)
            return true;
    }
    return false;
}

#endif
