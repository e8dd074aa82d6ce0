/* Messages of any size between the ranks of a cluster. No call spins while it waits, as MPI's own do.
 * A failure here leaves the cluster broken. Threading is that of mpi/cluster.h. */
#ifndef QL_MPI_MESSAGES_H
#define QL_MPI_MESSAGES_H

#include "mpi/cluster.h"

#include <stddef.h>

typedef struct ql_bytes {
    const void *start;
    size_t size;
} ql_bytes;

typedef struct ql_message {
    int from, kind;
    void *bytes; /* The receiver frees it. NULL if nothing came. */
    size_t size;
} ql_message;

/* Sends a copy of the parts, joined, and does not wait. Messages from one rank to another keep their order. */
ql_status ql_cluster_send(ql_cluster *cluster, int to, int kind, const ql_bytes *parts, size_t count, ql_error *err);

/* Takes a message if one has begun to arrive, and moves this rank's own along. */
ql_status ql_cluster_receive(ql_cluster *cluster, ql_message *message, ql_error *err);

/* Collective. The other ranks get rank 0's `bytes` in `message`; rank 0 gets nothing. */
ql_status ql_cluster_broadcast(ql_cluster *cluster, ql_bytes bytes, ql_message *message, ql_error *err);

/* Collective over the ranks of a node, in a cluster of several. Each gives as many bytes, and gets all in the order of
 * `node_rank`. The caller frees *all, which is NULL on failure. */
ql_status ql_cluster_gather_on_node(ql_cluster *cluster, ql_bytes own, void **all, ql_error *err);

/* How many seconds to sleep before looking for messages again. For an idle rank, the longer the silence has lasted, the
 * more. A `busy` one looks seldom, since each look interrupts a worker. One that is alone wakes only to look for a
 * request to stop. */
#define QL_PAUSE_ALONE 0.05
double ql_cluster_pause(const ql_cluster *cluster, bool busy);

#endif
