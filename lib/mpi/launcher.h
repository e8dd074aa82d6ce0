/* What the environment says about this process: who started it, and what the batch system gave it. No state. */
#ifndef QL_MPI_LAUNCHER_H
#define QL_MPI_LAUNCHER_H

#include "mpi/cluster.h"

#include <sys/types.h>

typedef struct ql_launch_facts {
    const char *launcher; /* Its name, or NULL for a process that none started. */
    const char *variable; /* That holds the rank. */
    int rank, size;       /* The size is 0 where the launcher does not tell. */
    int node_rank, node_size;
} ql_launch_facts;

ql_launch_facts ql_launcher_facts(void);

/* For a process that can talk to no other. Fails, with `why` as the cause, if the launch is known to have others. */
ql_status ql_check_launch(const ql_launch_facts *launch, const char *why, ql_error *err);

pid_t ql_launcher_process(void); /* The nearest ancestor that is no rank, nor a script round one. */

int ql_slurm_cpus_per_task(void);     /* Or INT_MAX. */
int ql_slurm_gpus_on_node(int ranks); /* That the job holds for the node's `ranks` ranks, seen by them or not. Or 0. */

#endif
