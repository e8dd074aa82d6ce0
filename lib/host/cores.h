/* The physical cores of one rank, among the ranks of its node. One thread makes them; then any may read them. */
#ifndef QL_HOST_CORES_H
#define QL_HOST_CORES_H

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

/* Hardware threads, by the system's numbers. Plain data, for ranks to exchange. */
typedef struct ql_cpu_mask {
    unsigned long words[128];
} ql_cpu_mask;

/* In bytes for each core, where several share a cache. 0 if unknown. */
typedef struct ql_caches {
    int64_t second, third;
} ql_caches;

/* Zeroed ones may be closed. */
typedef struct ql_cores {
    struct hwloc_topology *topology;
    ql_cpu_mask allowed;          /* Where the calling thread may run. */
    int allowed_count;            /* Of those hardware threads. */
    struct hwloc_bitmap_s *share; /* The part of them that is this rank's. */
    bool exclusive;               /* No other rank of the node has any of that part. */
    int workers;                  /* One for each core of it; fewer if other ranks use them too. At least 1. */
    ql_caches caches;
} ql_cores;

/* Gives the rank all that it is allowed, until one of the next two calls. Close it, on failure too. */
ql_status ql_cores_open(ql_cores *cores, ql_error *err);
void ql_cores_close(ql_cores *cores);

/* `allowed` has that of each of the node's `count` ranks, and this is number `place`. Ranks that are allowed the same
 * cores get equal runs of neighbouring ones: 4 unbound ranks on 2 sockets get half a socket each. */
ql_status ql_cores_share(ql_cores *cores, const ql_cpu_mask *allowed, int count, int place, ql_error *err);

/* The same for processes that cannot ask each other. The process `launcher` is taken to have spread them evenly over
 * the cores that it is allowed itself. */
ql_status ql_cores_share_unasked(ql_cores *cores, pid_t launcher, int count, int place, ql_error *err);

#endif
