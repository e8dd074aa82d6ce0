/* Keeps a rank's threads on its cores, and its memory beside them.
 *
 * The system moves a thread off a busy core, but not if both that meet there are bound. So a rank binds only if its
 * workers fill cores that no other rank has, and no other run on the machine is bound to one of them. Otherwise all
 * these calls do nothing. None can fail, since binding only adds speed. */
#ifndef QL_HOST_AFFINITY_H
#define QL_HOST_AFFINITY_H

#include "host/cores.h"
#include "task/task.h"

#include <stddef.h>

/* Runs claim hardware threads by locks on the bytes of a file that every user can read. Nothing is written, and the
 * locks end with their process. */
#define QL_CLAIMS_FILE "/sys/devices/system/cpu/online"

/* A zeroed one binds nothing, and may be closed. */
typedef struct ql_affinity {
    const ql_cores *cores; /* NULL unless it binds. */
    int claims;            /* A file descriptor. */
    struct hwloc_bitmap_s *former;
    ql_task_observer observer; /* That ql_affinity_pin has wrapped. */
} ql_affinity;

/* Confines the calling thread, and so the threads that it starts, to the rank's share of the cores. The same thread
 * closes the affinity, and may then run where it could before. The cores must last until then. */
void ql_affinity_open(ql_affinity *affinity, const ql_cores *cores, int threads, const char *claims_file);
void ql_affinity_close(ql_affinity *affinity);

/* If the executor has a CPU worker for each core, pins each to its own. Workers of the other domains mostly wait, and
 * keep all of the rank's cores. Set the observer first. The affinity must stay where it is while the executor lives. */
void ql_affinity_pin(ql_affinity *affinity, ql_task_options *executor);

/* Spreads untouched pages over the NUMA nodes of the rank's cores, unless the user chose a policy, as with numactl.
 * Accepts a NULL affinity. */
void ql_affinity_place(const ql_affinity *affinity, void *start, size_t bytes);

/* Adds the NUMA node of each of the rank's cores to `nodes`. False without memory. */
bool ql_numa_nodes(const ql_cores *cores, struct hwloc_bitmap_s *nodes);

#endif
