/* A build without MPI has clusters of one rank only, which send nothing. */
#include "mpi/launcher.h"
#include "mpi/messages.h"

ql_status ql_cluster_start(ql_cluster *cluster, ql_error *err)
{
    *cluster = ql_cluster_alone();
    ql_launch_facts launch = ql_launcher_facts();
    return ql_check_launch(&launch, "this quarkloom was built without MPI", err);
}

void ql_cluster_stop(ql_cluster *cluster, int exit_status)
{
    (void)cluster, (void)exit_status;
}

ql_status ql_cluster_divide(ql_cluster *cluster, int group, ql_cluster *out, ql_error *err)
{
    (void)group, (void)err;
    *out = *cluster;
    return QL_OK;
}

void ql_cluster_leave(ql_cluster *cluster, ql_cluster *group)
{
    cluster->broken |= group->broken;
}

const char *ql_cluster_library(void)
{
    return NULL;
}

ql_status ql_cluster_send(ql_cluster *cluster, int to, int kind, const ql_bytes *parts, size_t count, ql_error *err)
{
    (void)cluster, (void)kind, (void)parts, (void)count;
    return ql_fail(err, QL_ERR_INTERNAL, "a message for rank %d in a build without MPI", to);
}

ql_status ql_cluster_receive(ql_cluster *cluster, ql_message *message, ql_error *err)
{
    (void)cluster, (void)err;
    *message = (ql_message){0};
    return QL_OK;
}

ql_status ql_cluster_broadcast(ql_cluster *cluster, ql_bytes bytes, ql_message *message, ql_error *err)
{
    (void)bytes;
    return ql_cluster_receive(cluster, message, err);
}

ql_status ql_cluster_gather_on_node(ql_cluster *cluster, ql_bytes own, void **all, ql_error *err)
{
    (void)cluster, (void)own;
    *all = NULL;
    return ql_fail(err, QL_ERR_INTERNAL, "a gathering of ranks in a build without MPI");
}

double ql_cluster_pause(const ql_cluster *cluster, bool busy)
{
    (void)cluster, (void)busy;
    return QL_PAUSE_ALONE;
}
