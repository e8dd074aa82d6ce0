/* The stand-in's clock: a model of when a card would do the queued work, which is then not done at all.
 *
 * The card has three units, for kernels, uploads and downloads. Each takes one piece of work at a time, in the order of
 * the calls. A piece starts when it has been enqueued, its unit is free, and all that it waits for has ended. The host
 * really sleeps until then, so the program's own report and trace show the timeline.
 *
 * All of it runs `slowdown` times slower than life, and so do the host's threads, which are made to sleep in proportion
 * to their CPU time. Two cores can then stand for eight. */
#include "tests/gpu/stand_in/machine.h"

#include <math.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

const card_rates H100 = {.flops = 55e12,
                         .tile_flops = 55e12,
                         .plain_flops = 25e12,
                         .memory = 2.5e12,
                         .cache = 5e12,
                         .bus = 50e9,
                         .launch_seconds = 2e-6,
                         .call_seconds = 2e-6};

static const double SHORTEST_SLEEP = 2e-4;

static double *ends; /* Of each node, by the host's clock. */
static size_t count;
static double free_from[UNITS];
static _Atomic bool slows_host;
static _Thread_local double cpu_seen, owed; /* The thread's CPU time when it last paid, and the sleep that it owes. */

static double read_clock(clockid_t clock)
{
    struct timespec time;
    syscall(SYS_clock_gettime, clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void sleep_for(double seconds)
{
    if (seconds > 0)
        nanosleep(&(struct timespec){(time_t)seconds, (long)(1e9 * fmod(seconds, 1))}, NULL);
}

void slow_host_from_now(void)
{
    slows_host = machine.settings.slowdown > 0;
}

void slow_thread(double extra_seconds)
{
    if (!slows_host)
        return;
    double slowdown = (double)machine.settings.slowdown, cpu = read_clock(CLOCK_THREAD_CPUTIME_ID);
    owed += slowdown * extra_seconds + (cpu_seen > 0 ? (slowdown - 1) * (cpu - cpu_seen) : 0);
    cpu_seen = cpu;
    if (owed < SHORTEST_SLEEP)
        return;
    double start = read_clock(CLOCK_MONOTONIC);
    sleep_for(owed);
    owed -= read_clock(CLOCK_MONOTONIC) - start;
}

/* Readers make no CUDA calls, but they look at the clock before and after each tensor. So this takes the C library's
 * place. */
int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    slow_thread(0);
    return (int)syscall(SYS_clock_gettime, clock_id, tp);
}

double end_of(int64_t node)
{
    return node == NO_NODE ? 0 : ends[node];
}

int64_t schedule_node(work_node node)
{
    double time = read_clock(CLOCK_MONOTONIC);
    for (size_t i = 0; i < node.before_count; i++)
        time = fmax(time, end_of(node.before[i]));
    if (node.work.run) {
        double seconds = H100.launch_seconds + node.work.seconds;
        machine.counts.busy_seconds[node.work.unit] += seconds;
        time = fmax(time, free_from[node.work.unit]) + (double)machine.settings.slowdown * seconds;
        free_from[node.work.unit] = time;
    }
    if (node.work.is_table)
        node.work.run(node.work.arguments);
    free_node(&node);
    ends = grown(ends, count, sizeof *ends);
    ends[count] = time;
    return (int64_t)count++;
}

double seconds_until(int64_t node)
{
    return end_of(node) - read_clock(CLOCK_MONOTONIC);
}

void sleep_until(int64_t node)
{
    double seconds = seconds_until(node);
    leave(cudaSuccess);
    sleep_for(seconds);
    lock_machine();
}
