/* The machine as hwloc describes it. Private to this folder. HWLOC_SYNTHETIC or HWLOC_XMLFILE in the environment puts
 * another machine in its place, on which binding does nothing. */
#ifndef QL_HOST_TOPOLOGY_H
#define QL_HOST_TOPOLOGY_H

#include "base/error.h"

#include <hwloc.h>

/* PCI devices take long to list on a large node. On failure *out is NULL. */
ql_status ql_topology_load(bool with_pci, hwloc_topology_t *out, ql_error *err);

/* The physical core after `previous`, or the first for NULL, that has a hardware thread in `cpus`. NULL at the end. */
hwloc_obj_t ql_next_core(hwloc_topology_t topology, hwloc_const_cpuset_t cpus, hwloc_obj_t previous);
int ql_count_cores(hwloc_topology_t topology, hwloc_const_cpuset_t cpus);

#endif
