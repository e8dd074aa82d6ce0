/* The limits of this process's cgroups, of version 1 or 2, and of all their ancestors. No state.
 * `root` is put before /proc and /sys; give "". */
#ifndef QL_HOST_CGROUP_H
#define QL_HOST_CGROUP_H

#include <stdint.h>

int64_t ql_cgroup_memory(const char *root); /* In bytes, or INT64_MAX. */
double ql_cgroup_cores(const char *root);   /* The quota of processor time, or INFINITY. */

#endif
