#include "app/library/ranks.h"

#include "mpi/communicator.h"

/* Any other call of MPI would end the program, or race. */
static ql_status check_usable(int *level, ql_error *err)
{
    int started, ended, is_main;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!started || ended)
        return ql_fail(err, QL_ERR_INPUT, "MPI %s; quarkloom_run needs none", ended ? "has ended" : "is not started");
    MPI_Query_thread(level);
    MPI_Is_thread_main(&is_main);
    if (!is_main && *level < MPI_THREAD_SERIALIZED)
        return ql_fail(err, QL_ERR_INPUT,
                       "this thread may not call MPI, since another started it without "
                       "MPI_THREAD_SERIALIZED or MPI_THREAD_MULTIPLE");
    return QL_OK;
}

ql_status ql_ranks_join(int communicator, const ql_warnings *warnings, ql_cluster *cluster, ql_error *err)
{
    int level, joins_two_groups;
    QL_TRY(check_usable(&level, err));
    MPI_Comm ranks = MPI_Comm_f2c(communicator);
    if (!ranks || ranks == MPI_COMM_NULL)
        return ql_fail(err, QL_ERR_INPUT, "%d is no communicator; give MPI_Comm_c2f of one that has this rank",
                       communicator);
    MPI_Comm_test_inter(ranks, &joins_two_groups);
    if (joins_two_groups)
        return ql_fail(err, QL_ERR_INPUT, "cannot run on an intercommunicator");
    QL_TRY(ql_cluster_attach(ranks, cluster, err));
    if (level < MPI_THREAD_FUNNELED && cluster->rank == 0)
        ql_warn(warnings, (ql_place){0},
                "a run has threads, so start MPI with MPI_Init_thread and MPI_THREAD_FUNNELED");
    return QL_OK;
}

void ql_ranks_leave(ql_cluster *cluster)
{
    ql_cluster_detach(cluster);
}
