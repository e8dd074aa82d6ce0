/* The ranks of a run, and this process's place among them. Only the thread that made a cluster may use it. */
#ifndef QL_MPI_CLUSTER_H
#define QL_MPI_CLUSTER_H

#include "base/error.h"

#include <stdbool.h>

typedef struct ql_cluster {
    int rank, size;
    int node_rank, node_size; /* Among the ranks, or the processes that run apart, on this node. */

    /* The ranks are out of step, and only the end of the job can free them. This rank alone may know why. */
    bool broken;
    struct ql_link *link; /* NULL for one rank. */
} ql_cluster;

ql_cluster ql_cluster_alone(void); /* One rank, without MPI. It needs no release. */
ql_cluster ql_cluster_apart(void); /* The same, but it shares its node with the launcher's other processes. */

/* For a program's start: the ranks that a launcher started. Initialises MPI only if there may be several, and fails if
 * MPI does not join them. ql_cluster_stop must follow, on failure too. */
ql_status ql_cluster_start(ql_cluster *cluster, ql_error *err);

/* For a program's end, once all its output is closed: finalises MPI. If the cluster is broken, this instead ends every
 * rank with `exit_status`, and does not return. */
void ql_cluster_stop(ql_cluster *cluster, int exit_status);

/* Collective: the ranks that name one `group`, in their order, with messages of their own. They keep their places on
 * the node. ql_cluster_leave must follow, on failure too; it breaks the whole if the group is broken. */
ql_status ql_cluster_divide(ql_cluster *cluster, int group, ql_cluster *out, ql_error *err);
void ql_cluster_leave(ql_cluster *cluster, ql_cluster *group);

const char *ql_cluster_library(void); /* The MPI of this build, or NULL. */

#endif
