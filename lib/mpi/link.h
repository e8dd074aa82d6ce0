/* What a cluster of several ranks keeps of MPI. Private to the two files that call MPI. */
#ifndef QL_MPI_LINK_H
#define QL_MPI_LINK_H

#include "mpi/communicator.h"

struct ql_link {
    MPI_Comm communicator, node;
    struct ql_parcel *outbox; /* Messages that are still on their way. */
    double last_news;         /* When one was last sent or received. */
};

/* Turns the return value of an MPI call into a status. A failure breaks the cluster. */
ql_status ql_link_check(ql_cluster *cluster, int code, ql_error *err);

/* Waits until every message of this rank has left. */
ql_status ql_link_drain(ql_cluster *cluster, ql_error *err);

#endif
