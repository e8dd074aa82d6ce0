/* A compiled part: all that is decided before a part of a plan runs. It says what is hoisted out of the loop over
 * pairs, in which order the rest is computed, and where each tensor lies. Making one needs no device and no data.
 *
 * It depends on nothing but its part and options, and so not on the number of threads. Read-only once made, so
 * threads may share it. */
#ifndef QL_COMPILE_COMPILE_H
#define QL_COMPILE_COMPILE_H

#include "ir/machine.h"
#include "ir/price.h"
#include "ir/step.h"
#include "schedule/schedule.h"

typedef struct ql_compiled ql_compiled;

/* Pairs by their numbers (ql_pair_at), without repeats. Something else owns the list. */
typedef struct ql_pairs {
    const size_t *items;
    size_t count;
} ql_pairs;

/* Some of a plan's trees, with the pairs that need them. */
typedef struct ql_part {
    const ql_plan *plan; /* Must outlive the compiled part. The lists need not. */
    bool all_roots;
    ql_nodes roots; /* Otherwise these, which may be none. */
    /* Every pair that the compiled part may be asked for, in the order expected: that of ql_order_pairs is best. It
     * decides what is worth keeping from pair to pair. Any of them may then be run, in any order. */
    ql_pairs pairs;
} ql_part;

/* All zero is a run in double precision on the CPU, without a budget. */
typedef struct ql_compile_options {
    ql_precision precision;
    ql_scheduler scheduler;
    ql_eviction eviction;
    int64_t memory;      /* Bytes for tensors on the device, or 0 for no limit. */
    bool is_gpu;         /* The device has memory of its own, and a launch on it is expensive. */
    int64_t host_memory; /* If so, the bytes of host memory that evicted tensors may fill before the scratch file. */
    int64_t (*work_bytes)(const ql_step *step, ql_precision precision); /* The device's, or NULL for the CPU's. */
    double search_seconds; /* About the most to spend on finding orders, or 0 to let the size of one pair decide. */
} ql_compile_options;

static inline ql_machine ql_machine_for(const ql_compile_options *options)
{
    return ql_machine_of(options->is_gpu, options->precision);
}

/* The figures of the report, for one rank. */
typedef struct ql_figures {
    double flops;
    int64_t contractions;
    int64_t peak_bytes, model_peak_bytes;
    int64_t evictions, transfers, bytes_moved;
    int64_t scratch_bytes; /* The size that the scratch file may reach. */
} ql_figures;

/* Adds the counts, and takes the larger of each size. */
void ql_figures_add(ql_figures *total, const ql_figures *more);

/* Sorts pairs by source or by sink, whichever lets hoisted work be shared in less memory. If that is more than the
 * budget has, it may take the sources in several passes over the sinks. */
ql_status ql_order_pairs(const ql_plan *plan, const ql_compile_options *options, size_t *pairs, size_t count,
                         ql_error *err);

/* For all pairs on one rank, with as much hoisted as the budget holds. Quick, since it schedules nothing. */
ql_status ql_price_plan(const ql_plan *plan, const ql_compile_options *options, ql_price *price, ql_error *err);

/* On failure *out is NULL. A budget that is too small gives QL_ERR_INPUT and names the smallest that would do. */
ql_status ql_compile(const ql_part *part, const ql_compile_options *options, ql_compiled **out, ql_error *err);
void ql_compiled_destroy(ql_compiled *compiled); /* Accepts NULL. */

/* The budget that such a refusal names. Every budget from there up is accepted. */
ql_status ql_smallest_budget(const ql_part *part, const ql_compile_options *options, int64_t *bytes, ql_error *err);

/* Exactly what a new engine reports after running these pairs in this order, however they are cut into units. */
ql_status ql_compiled_predict(const ql_compiled *compiled, ql_pairs pairs, ql_figures *figures, ql_error *err);

/* The bytes that its sums and permutes then read and write in the pool. */
ql_status ql_compiled_sum_bytes(const ql_compiled *compiled, ql_pairs pairs, double *bytes, ql_error *err);

#endif
