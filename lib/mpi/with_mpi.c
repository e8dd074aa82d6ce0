/* Starting and ending MPI, and finding a rank's neighbours on its node. */
#include "base/clock.h"
#include "mpi/launcher.h"
#include "mpi/link.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

ql_status ql_link_check(ql_cluster *cluster, int code, ql_error *err)
{
    if (code == MPI_SUCCESS)
        return QL_OK;
    char cause[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, cause, &length);
    cluster->broken = true;
    return ql_fail(err, QL_ERR_SYSTEM, "MPI failed on rank %d: %s", cluster->rank, cause);
}

/* Slurm's and mpirun's own local ranks are wrong under the other launcher, so MPI is asked. */
static ql_status meet_neighbours(ql_cluster *cluster, ql_error *err)
{
    struct ql_link *link = cluster->link;
    int code = MPI_Comm_split_type(link->communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &link->node);
    QL_TRY(ql_link_check(cluster, code, err));
    MPI_Comm_rank(link->node, &cluster->node_rank);
    MPI_Comm_size(link->node, &cluster->node_size);
    return QL_OK;
}

ql_status ql_cluster_attach(MPI_Comm communicator, ql_cluster *cluster, ql_error *err)
{
    *cluster = ql_cluster_alone();
    QL_TRY(ql_link_check(cluster, MPI_Comm_size(communicator, &cluster->size), err));
    QL_TRY(ql_link_check(cluster, MPI_Comm_rank(communicator, &cluster->rank), err));
    if (cluster->size == 1)
        return QL_OK;
    MPI_Comm duplicate;
    QL_TRY(ql_link_check(cluster, MPI_Comm_dup(communicator, &duplicate), err));
    MPI_Comm_set_errhandler(duplicate, MPI_ERRORS_RETURN);
    cluster->link = malloc(sizeof *cluster->link);
    if (!cluster->link) {
        cluster->broken = true;
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    }
    *cluster->link = (struct ql_link){.communicator = duplicate, .last_news = ql_seconds()};
    return meet_neighbours(cluster, err);
}

void ql_cluster_detach(ql_cluster *cluster)
{
    ql_error ignored;
    /* A broken link is left as it is, since MPI may still read its messages. */
    if (!cluster->link || cluster->broken || ql_link_drain(cluster, &ignored) != QL_OK)
        return;
    MPI_Comm_free(&cluster->link->node);
    MPI_Comm_free(&cluster->link->communicator);
    free(cluster->link);
    cluster->link = NULL;
}

ql_status ql_cluster_divide(ql_cluster *cluster, int group, ql_cluster *out, ql_error *err)
{
    *out = *cluster;
    if (!cluster->link)
        return QL_OK;
    *out = ql_cluster_alone();
    MPI_Comm part;
    QL_TRY(ql_link_check(cluster, MPI_Comm_split(cluster->link->communicator, group, cluster->rank, &part), err));
    ql_status status = ql_cluster_attach(part, out, err);
    MPI_Comm_free(&part);
    out->node_rank = cluster->node_rank;
    out->node_size = cluster->node_size;
    return status;
}

void ql_cluster_leave(ql_cluster *cluster, ql_cluster *group)
{
    ql_cluster_detach(group);
    cluster->broken |= group->broken;
}

ql_status ql_cluster_start(ql_cluster *cluster, ql_error *err)
{
    *cluster = ql_cluster_alone();
    ql_launch_facts launch = ql_launcher_facts();
    if (launch.size == 1 && launch.rank == 0)
        return QL_OK;
    int granted;
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &granted) != MPI_SUCCESS)
        return ql_fail(err, QL_ERR_SYSTEM, "MPI did not start");
    QL_TRY(ql_cluster_attach(MPI_COMM_WORLD, cluster, err));
    if (granted < MPI_THREAD_FUNNELED)
        return ql_fail(err, QL_ERR_SYSTEM, "this MPI library does not allow threads");
    if (cluster->size > 1)
        return QL_OK;
    /* Each process is then a rank 0, and gives the cause: the launcher may kill the others once one has ended. */
    char why[256];
    snprintf(why, sizeof why,
             "%.128s cannot reach the others; use its own mpirun, or srun with --mpi=pmix or --mpi=pmi2",
             ql_cluster_library());
    return ql_check_launch(&launch, why, err);
}

/* Open MPI 4 takes leave of its launcher in small TCP messages, of which one waits 40 ms for a delayed acknowledgement.
 * It does not say which socket that is, but opens it early. Other kinds of file refuse the option. */
static void send_without_delay(void)
{
    enum { EARLY_DESCRIPTORS = 64 };
    for (int descriptor = STDERR_FILENO + 1; descriptor < EARLY_DESCRIPTORS; descriptor++)
        setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

void ql_cluster_stop(ql_cluster *cluster, int exit_status)
{
    int started = 0;
    MPI_Initialized(&started);
    if (!started)
        return;
    ql_cluster_detach(cluster);
    if (cluster->broken)
        MPI_Abort(MPI_COMM_WORLD, exit_status);
    send_without_delay();
    MPI_Finalize();
}

const char *ql_cluster_library(void)
{
    static char name[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(name, &length);
    name[strcspn(name, ",\n")] = '\0';
    return name;
}
