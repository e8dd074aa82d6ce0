/* The default budget for tensors in host memory. Reads the environment, so call it before threads that change that. */
#ifndef QL_HOST_BUDGET_H
#define QL_HOST_BUDGET_H

#include <stdint.h>

typedef struct ql_memory_limit {
    int64_t bytes;
    const char *origin; /* Static: such as "the node's RAM" or "Slurm's allocation". */
} ql_memory_limit;

/* What each of the node's `ranks` ranks may use: the least of the node's RAM, the limits of this process's cgroup and
 * its ancestors, and Slurm's allocation, each divided by `ranks`; and of what `ulimit -v` and `-d` still leave this
 * process. `root` is put before /proc and /sys; give "". */
ql_memory_limit ql_host_limit(const char *root, int ranks);

/* The share of a rank's limit, on the host or on a device, that tensors get by default. */
int64_t ql_default_budget(int64_t limit);

/* Gives the system back what the allocator has kept of freed memory, which would otherwise be resident beside
 * the pool. */
void ql_return_freed_memory(void);

#endif
