#include "host/cores.h"

#include "base/number.h"
#include "host/topology.h"

#include <string.h>

static ql_status no_memory(ql_error *err)
{
    return ql_fail(err, QL_ERR_MEMORY, "no host memory for a list of cores");
}

static ql_caches caches_of(hwloc_topology_t topology, hwloc_obj_t core)
{
    ql_caches caches = {0};
    for (hwloc_obj_t above = core; above; above = above->parent) {
        if (above->type != HWLOC_OBJ_L2CACHE && above->type != HWLOC_OBJ_L3CACHE)
            continue;
        int64_t bytes = (int64_t)above->attr->cache.size / ql_count_cores(topology, above->cpuset);
        *(above->type == HWLOC_OBJ_L2CACHE ? &caches.second : &caches.third) = bytes;
    }
    return caches;
}

ql_status ql_cores_open(ql_cores *cores, ql_error *err)
{
    *cores = (ql_cores){.exclusive = true};
    QL_TRY(ql_topology_load(false, &cores->topology, err));
    cores->share = hwloc_bitmap_alloc();
    if (!cores->share)
        return no_memory(err);
    hwloc_const_cpuset_t known = hwloc_topology_get_topology_cpuset(cores->topology);
    if (hwloc_get_cpubind(cores->topology, cores->share, HWLOC_CPUBIND_THREAD) != 0 ||
        hwloc_bitmap_and(cores->share, cores->share, known) != 0 || hwloc_bitmap_iszero(cores->share))
        return ql_fail(err, QL_ERR_SYSTEM, "hwloc finds no core that this process may run on");
    hwloc_bitmap_to_ulongs(cores->share, QL_COUNT(cores->allowed.words), cores->allowed.words);
    cores->allowed_count = hwloc_bitmap_weight(cores->share);
    cores->workers = ql_count_cores(cores->topology, cores->share);
    cores->caches = caches_of(cores->topology, ql_next_core(cores->topology, cores->share, NULL));
    return QL_OK;
}

void ql_cores_close(ql_cores *cores)
{
    hwloc_bitmap_free(cores->share);
    if (cores->topology)
        hwloc_topology_destroy(cores->topology);
    *cores = (ql_cores){0};
}

/* Keeps part `place` of `parts`. All parts have as many cores, since ranks with as many workers round alike. */
static ql_status keep_part(ql_cores *cores, int parts, int place, ql_error *err)
{
    int total = cores->workers, first = (int)((int64_t)total * place / parts), number = 0;
    cores->exclusive = total >= parts;
    cores->workers = QL_MAX(total / parts, 1);
    if (!cores->exclusive)
        return QL_OK;
    for (hwloc_obj_t core = NULL; (core = ql_next_core(cores->topology, cores->share, core)); number++)
        if ((number < first || number >= first + cores->workers) &&
            hwloc_bitmap_andnot(cores->share, cores->share, core->cpuset) != 0)
            return no_memory(err);
    return QL_OK;
}

static bool overlap(const ql_cpu_mask *a, const ql_cpu_mask *b)
{
    unsigned long common = 0;
    for (size_t i = 0; i < QL_COUNT(a->words); i++)
        common |= a->words[i] & b->words[i];
    return common != 0;
}

/* Where bindings overlap in part, each core counts for a rank by how many may use it. */
static int workers_among(const ql_cores *cores, const ql_cpu_mask *allowed, int count)
{
    double workers = 0;
    for (hwloc_obj_t core = NULL; (core = ql_next_core(cores->topology, cores->share, core));) {
        ql_cpu_mask threads;
        hwloc_bitmap_to_ulongs(core->cpuset, QL_COUNT(threads.words), threads.words);
        int users = 0;
        for (int rank = 0; rank < count; rank++)
            users += overlap(&threads, &allowed[rank]);
        workers += 1.0 / QL_MAX(users, 1);
    }
    return QL_MAX((int)(workers + 1e-6), 1);
}

ql_status ql_cores_share(ql_cores *cores, const ql_cpu_mask *allowed, int count, int place, ql_error *err)
{
    int alike = 1, before = 0;
    for (int rank = 0; rank < count; rank++) {
        if (rank == place || !overlap(&allowed[rank], &allowed[place]))
            continue;
        if (memcmp(&allowed[rank], &allowed[place], sizeof *allowed) != 0) {
            cores->exclusive = false;
            cores->workers = workers_among(cores, allowed, count);
            return QL_OK;
        }
        alike++;
        before += rank < place;
    }
    return keep_part(cores, alike, before, err);
}

ql_status ql_cores_share_unasked(ql_cores *cores, pid_t launcher, int count, int place, ql_error *err)
{
    hwloc_cpuset_t all = hwloc_bitmap_alloc();
    if (!all)
        return no_memory(err);
    int spread_over = cores->workers;
    if (hwloc_get_proc_cpubind(cores->topology, launcher, all, HWLOC_CPUBIND_THREAD) == 0 &&
        hwloc_bitmap_or(all, all, cores->share) == 0)
        spread_over = ql_count_cores(cores->topology, all);
    hwloc_bitmap_free(all);
    int alike = (int)(((int64_t)count * cores->workers + spread_over - 1) / spread_over);
    /* Launchers deal processes out to the sockets in turn. If one did not, two processes may choose the same part, and
     * only the first binds itself there. */
    return keep_part(cores, alike, (int)((int64_t)place * alike / count), err);
}
