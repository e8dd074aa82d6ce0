/* A cluster on the caller's communicator, in builds with MPI and without. Both calls are collective. */
#ifndef QL_APP_LIBRARY_RANKS_H
#define QL_APP_LIBRARY_RANKS_H

#include "mpi/cluster.h"

/* `communicator` is a Fortran handle, which every MPI has as an integer. The cluster comes in as one rank alone, and
 * ql_ranks_leave must follow, on failure too. */
ql_status ql_ranks_join(int communicator, const ql_warnings *warnings, ql_cluster *cluster, ql_error *err);
void ql_ranks_leave(ql_cluster *cluster);

#endif
