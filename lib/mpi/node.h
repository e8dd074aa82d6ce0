/* How the ranks of a node divide its cores and its GPUs. Both calls are collective, and a failure of one rank alone
 * leaves the cluster broken. Threading is that of mpi/cluster.h. */
#ifndef QL_MPI_NODE_H
#define QL_MPI_NODE_H

#include "host/cards.h"
#include "mpi/cluster.h"

/* The workers also keep within the cgroup's quota, Slurm's CPUs for a task, and the address space. Close the cores,
 * on failure too. */
ql_status ql_node_share_cores(ql_cluster *cluster, ql_cores *cores, ql_error *err);

/* What a rank could compute with. Plain data. */
typedef struct ql_rank_hardware {
    ql_visible_cards cards;           /* Without distances. None for a rank that wants no GPU. */
    double card_flops[QL_MOST_CARDS]; /* In a second. */
    double cpu_flops;
} ql_rank_hardware;

typedef struct ql_card_share {
    int ordinal; /* Among the cards that this rank sees, or -1. */
    int sharers; /* Of its card: this rank, and the processes that run apart from it. */
    ql_card_use use;
    int idle;                     /* Cards that a rank sees, or that Slurm gave the job, and that no rank takes. */
    double card_flops, cpu_flops; /* Of all that the node's ranks take, and of all their cores. */
} ql_card_share;

/* Spreads the ranks over the cards, each as near to its cores as can be. Processes that run apart take them in turn. */
ql_status ql_node_share_cards(ql_cluster *cluster, const ql_cores *cores, ql_rank_hardware own, ql_card_share *out,
                              ql_error *err);

#endif
