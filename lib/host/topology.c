#include "host/topology.h"

#include <errno.h>
#include <string.h>

ql_status ql_topology_load(bool with_pci, hwloc_topology_t *out, ql_error *err)
{
    *out = NULL;
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return ql_fail(err, QL_ERR_SYSTEM, "hwloc did not start: %s", strerror(errno));
    /* This source adds only details, for which it would move the calling thread to every core of the node in turn. */
    (void)hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (with_pci)
        (void)hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    if (hwloc_topology_load(topology) != 0) {
        ql_status status = ql_fail(err, QL_ERR_SYSTEM, "hwloc cannot describe this machine: %s", strerror(errno));
        hwloc_topology_destroy(topology);
        return status;
    }
    *out = topology;
    return QL_OK;
}

hwloc_obj_t ql_next_core(hwloc_topology_t topology, hwloc_const_cpuset_t cpus, hwloc_obj_t previous)
{
    int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE); /* Some virtual machines list only threads. */
    return hwloc_get_next_obj_covering_cpuset_by_depth(topology, cpus, depth, previous);
}

int ql_count_cores(hwloc_topology_t topology, hwloc_const_cpuset_t cpus)
{
    int count = 0;
    for (hwloc_obj_t core = NULL; (core = ql_next_core(topology, cpus, core));)
        count++;
    return count;
}
