/* A stand-in for the CUDA runtime and cuBLAS, so that the code of gpu/ runs without a GPU. It is strict wherever the
 * real ones are, and says on standard error which rule was broken:
 *
 * - Device memory is limited and poisoned, and the host faults if it touches a device pointer.
 * - Work runs only when the host waits, in a seeded random order that nothing but streams and events restrain.
 * - The current device belongs to the thread. The capture rules and cuBLAS's argument rules hold.
 *
 * A program that knows nothing of it is steered by variables such as STAND_IN_CARDS, which stand_in_defaults reads.
 * With STAND_IN_REPORT set, it prints its counts at exit. */
#ifndef QL_TESTS_STAND_IN_H
#define QL_TESTS_STAND_IN_H

#include <stdint.h>

typedef struct stand_in_settings {
    int64_t cards, driver, memory;
    int64_t taken;        /* Of that memory, by other programs. */
    int64_t first_card;   /* Of the node's cards, the first that this process sees. Card n is on PCI bus n + 1. */
    int64_t slow_double;  /* Whether double precision runs at 1/64 of single, and not at 1/2. */
    int64_t kernel_error; /* What loading a kernel gives. */
    uint64_t seed;
    int64_t slowdown; /* Unless it is 0, no number is computed, and work takes time instead: see clock.c. */
    /* Each counts from 1 since the reset; 0 is never. */
    int64_t failing_call; /* A call that reports a failure. */
    int64_t failing_work; /* A copy, kernel or product that faults when it runs. */
    int64_t dropped_wait; /* A cudaStreamWaitEvent that is ignored. */
} stand_in_settings;

typedef enum stand_in_unit { KERNELS, UPLOADS, DOWNLOADS, UNITS } stand_in_unit;

typedef struct stand_in_counts {
    int64_t calls, work, waits;
    int64_t host_waits;         /* Calls that may block. */
    double busy_seconds[UNITS]; /* Modelled, with a slowdown. */
    int64_t gemms;              /* Calls of cuBLAS. */
    int64_t captures, built_graphs, graph_launches;
    int64_t live_objects; /* Memory, streams, events, graphs and handles. */
} stand_in_counts;

stand_in_settings stand_in_defaults(void);
void stand_in_reset(stand_in_settings settings); /* Also clears a fault, and every count but that of live objects. */
stand_in_counts stand_in_count(void);

#endif
