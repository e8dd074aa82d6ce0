/* A cluster on a communicator of the caller's, in builds with MPI. The caller has initialised MPI so that this thread
 * may call it while others run (MPI_THREAD_FUNNELED will do). Both calls are collective. */
#ifndef QL_MPI_COMMUNICATOR_H
#define QL_MPI_COMMUNICATOR_H

#include "mpi/cluster.h"

#include <mpi.h>

/* Works on a duplicate, so the caller's messages are safe. ql_cluster_detach must follow, on failure too. */
ql_status ql_cluster_attach(MPI_Comm communicator, ql_cluster *cluster, ql_error *err);
void ql_cluster_detach(ql_cluster *cluster);

#endif
