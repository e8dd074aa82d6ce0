/* The one description of what a rank computes on. Plain values.
 *
 * Every stage that weighs flops against bytes takes its rates from here. They are nominal: they follow neither the
 * hardware at hand nor the number of threads, so a job gets the same plan, and the same bits, wherever it runs. */
#ifndef QL_IR_MACHINE_H
#define QL_IR_MACHINE_H

#include "ir/shape.h"

/* Rates are for one second. */
typedef struct ql_machine {
    double flops;            /* In large matrix products, at 8 for a complex multiply-add. */
    double memory_bytes;     /* Read or written in the pool, as by a sum. */
    double load_bytes;       /* Into the pool: from files on the CPU, over the bus on a GPU. */
    double store_bytes;      /* Out of it. */
    double step_seconds;     /* To start a step, however small. */
    double node_seconds;     /* For each node that a step computes, likewise. */
    double transfer_seconds; /* To start a transfer. */
} ql_machine;

/* One core of a server with AVX2, or one H100. */
ql_machine ql_machine_of(bool is_gpu, ql_precision precision);

/* For work that does `flops` and touches `bytes` of the pool. The two are added, since a product is bound by the first
 * and a sum by the second. */
static inline double ql_work_seconds(const ql_machine *machine, double flops, double bytes)
{
    return flops / machine->flops + bytes / machine->memory_bytes;
}

static inline double ql_load_seconds(const ql_machine *machine, int64_t bytes)
{
    return machine->transfer_seconds + (double)bytes / machine->load_bytes;
}

static inline double ql_store_seconds(const ql_machine *machine, int64_t bytes)
{
    return machine->transfer_seconds + (double)bytes / machine->store_bytes;
}

#endif
