#include "host/affinity.h"

#include "host/topology.h"

#include <fcntl.h>
#include <unistd.h>

/* A file that is open for reading takes only shared locks, so each is taken and then tested for company. Two runs that
 * do so at once may both give way. */
static bool claim(int file, hwloc_const_cpuset_t cpus)
{
    for (int cpu = hwloc_bitmap_first(cpus); cpu >= 0; cpu = hwloc_bitmap_next(cpus, cpu)) {
        struct flock own = {.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = cpu, .l_len = 1}, other = own;
        other.l_type = F_WRLCK;
        if (fcntl(file, F_OFD_SETLK, &own) != 0 || fcntl(file, F_OFD_GETLK, &other) != 0 || other.l_type != F_UNLCK)
            return false;
    }
    return true;
}

void ql_affinity_open(ql_affinity *affinity, const ql_cores *cores, int threads, const char *claims_file)
{
    *affinity = (ql_affinity){0};
    hwloc_topology_t topology = cores->topology;
    if (!cores->exclusive || threads != ql_count_cores(topology, cores->share) ||
        !hwloc_topology_is_thissystem(topology))
        return;
    int claims = open(claims_file, O_RDONLY | O_CLOEXEC);
    if (claims < 0)
        return;
    hwloc_cpuset_t former = hwloc_bitmap_alloc();
    if (former && claim(claims, cores->share) && hwloc_get_cpubind(topology, former, HWLOC_CPUBIND_THREAD) == 0 &&
        hwloc_set_cpubind(topology, cores->share, HWLOC_CPUBIND_THREAD) == 0) {
        *affinity = (ql_affinity){.cores = cores, .claims = claims, .former = former};
        return;
    }
    hwloc_bitmap_free(former);
    close(claims);
}

void ql_affinity_close(ql_affinity *affinity)
{
    if (!affinity->cores)
        return;
    (void)hwloc_set_cpubind(affinity->cores->topology, affinity->former, HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_free(affinity->former);
    close(affinity->claims);
    *affinity = (ql_affinity){0};
}

/* ---- Workers ---- */

static void pin_to_core(const ql_cores *cores, unsigned number)
{
    hwloc_obj_t core = ql_next_core(cores->topology, cores->share, NULL);
    while (number-- > 0)
        core = ql_next_core(cores->topology, cores->share, core);
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    if (cpus && hwloc_bitmap_and(cpus, core->cpuset, cores->share) == 0)
        (void)hwloc_set_cpubind(cores->topology, cpus, HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_free(cpus);
}

static void worker_start(void *data, unsigned worker, ql_task_domain domain)
{
    const ql_affinity *affinity = data;
    if (domain == QL_TASK_CPU)
        pin_to_core(affinity->cores, worker);
    if (affinity->observer.worker_start)
        affinity->observer.worker_start(affinity->observer.data, worker, domain);
}

static void worker_stop(void *data, unsigned worker, ql_task_domain domain)
{
    const ql_task_observer *inner = &((const ql_affinity *)data)->observer;
    inner->worker_stop(inner->data, worker, domain);
}

static void task_begin(void *data, const ql_task_context *context)
{
    const ql_task_observer *inner = &((const ql_affinity *)data)->observer;
    inner->task_begin(inner->data, context);
}

static void task_end(void *data, const ql_task_context *context)
{
    const ql_task_observer *inner = &((const ql_affinity *)data)->observer;
    inner->task_end(inner->data, context);
}

void ql_affinity_pin(ql_affinity *affinity, ql_task_options *executor)
{
    const ql_cores *cores = affinity->cores;
    if (!cores || executor->workers[QL_TASK_CPU] != (unsigned)ql_count_cores(cores->topology, cores->share))
        return;
    ql_task_observer inner = executor->observer;
    affinity->observer = inner;
    executor->observer = (ql_task_observer){.worker_start = worker_start,
                                            .worker_stop = inner.worker_stop ? worker_stop : NULL,
                                            .task_begin = inner.task_begin ? task_begin : NULL,
                                            .task_end = inner.task_end ? task_end : NULL,
                                            .data = affinity};
}

/* ---- Memory ---- */

/* A core may be near further nodes, of HBM, CXL or a GPU's memory. The first of the nearest is its ordinary RAM. */
bool ql_numa_nodes(const ql_cores *cores, hwloc_nodeset_t nodes)
{
    for (hwloc_obj_t core = NULL; (core = ql_next_core(cores->topology, cores->share, core));) {
        hwloc_obj_t above = core;
        while (above && !above->memory_first_child)
            above = above->parent;
        if (above && hwloc_bitmap_or(nodes, nodes, above->memory_first_child->nodeset) != 0)
            return false;
    }
    return true;
}

/* Any worker may use any tensor, so the first touch would say nothing: it would put every leaf where its reader ran. */
void ql_affinity_place(const ql_affinity *affinity, void *start, size_t bytes)
{
    hwloc_nodeset_t nodes = affinity && affinity->cores ? hwloc_bitmap_alloc() : NULL;
    if (!nodes)
        return;
    hwloc_topology_t topology = affinity->cores->topology;
    hwloc_membind_policy_t policy;
    bool is_open = hwloc_get_membind(topology, nodes, &policy, HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET) == 0 &&
                   policy == HWLOC_MEMBIND_FIRSTTOUCH;
    hwloc_bitmap_zero(nodes);
    if (is_open && ql_numa_nodes(affinity->cores, nodes))
        (void)hwloc_set_area_membind(topology, start, bytes, nodes, HWLOC_MEMBIND_INTERLEAVE, HWLOC_MEMBIND_BYNODESET);
    hwloc_bitmap_free(nodes);
}
