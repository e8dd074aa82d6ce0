#include "host/budget.h"

#include "base/number.h"
#include "host/address_space.h"
#include "host/cgroup.h"
#include "host/system_file.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

/* The number that a text begins with, times `unit`. No limit for anything else, such as Slurm's 0. */
static int64_t limit_in(const char *text, int64_t unit)
{
    int64_t limit = text ? strtoll(text, NULL, 10) : 0;
    return limit > 0 && ql_multiply(limit, unit, &limit) ? limit : INT64_MAX;
}

static int64_t node_ram(const char *root)
{
    int64_t kibibytes = ql_system_number(root, "proc/meminfo", "MemTotal:", 0);
    return kibibytes > 0 ? 1024 * kibibytes : (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

/* Of this node. Without a count of its CPUs, each rank has those of one task. */
static int64_t slurm_limit(int ranks)
{
    int64_t per_node = limit_in(getenv("SLURM_MEM_PER_NODE"), MIB);
    int64_t per_cpu = limit_in(getenv("SLURM_MEM_PER_CPU"), MIB);
    int64_t cpus = limit_in(getenv("SLURM_CPUS_ON_NODE"), 1), total;
    if (cpus == INT64_MAX)
        cpus = limit_in(getenv("SLURM_CPUS_PER_TASK"), ranks);
    if (cpus == INT64_MAX)
        cpus = ranks;
    return per_cpu < INT64_MAX && ql_multiply(per_cpu, cpus, &total) ? QL_MIN(total, per_node) : per_node;
}

ql_memory_limit ql_host_limit(const char *root, int ranks)
{
    ranks = QL_MAX(ranks, 1);
    const ql_memory_limit limits[] = {
        {node_ram(root) / ranks, "the node's RAM"},
        {slurm_limit(ranks) / ranks, "Slurm's allocation"},
        {ql_cgroup_memory(root) / ranks, "the cgroup's limit"},
        {ql_address_space_left(root), "what ulimit leaves"},
    };
    ql_memory_limit least = limits[0];
    for (size_t i = 1; i < QL_COUNT(limits); i++)
        if (limits[i].bytes < least.bytes)
            least = limits[i];
    return least;
}

int64_t ql_default_budget(int64_t limit)
{
    return QL_MAX(limit / 10 * 7, 1);
}

void ql_return_freed_memory(void)
{
#ifdef __GLIBC__ /* Other allocators do so by themselves. */
    malloc_trim(0);
#endif
}
