#include "mpi/launcher.h"

#include "base/number.h"
#include "host/system_file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int number_in(const char *variable, int otherwise)
{
    const char *text = variable ? getenv(variable) : NULL;
    char *end = NULL;
    long value = text ? strtol(text, &end, 10) : -1;
    return value >= 0 && value <= INT_MAX && end != text ? (int)value : otherwise;
}

/* The variables that a launcher sets. */
typedef struct launcher {
    const char *name, *rank, *size, *node_rank, *node_size;
} launcher;

/* Slurm comes late, since the ranks of other launchers inherit the variables of the step that started their daemons. */
static const launcher launchers[] = {
    {"mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
     "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MVAPICH's launcher", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK",
     "MV2_COMM_WORLD_LOCAL_SIZE"},
    {"the PALS launcher", "PALS_RANKID", "PMI_SIZE", "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
    {"a PMI launcher", "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"the ALPS launcher", "ALPS_APP_PE", NULL, NULL, NULL},
    {"srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", NULL},
    {"a PMIx launcher", "PMIX_RANK", NULL, NULL, NULL},
};

/* From a list such as "4(x2),3", which gives 4 to the first two nodes. 0 if it is not known. */
static int slurm_tasks_on_node(void)
{
    if (number_in("SLURM_STEP_NUM_NODES", 0) == 1)
        return number_in("SLURM_STEP_NUM_TASKS", 0);
    long node = number_in("SLURM_NODEID", 0);
    for (char *rest = getenv("SLURM_STEP_TASKS_PER_NODE"); rest && *rest; rest += strcspn(rest, ",")) {
        long tasks = strtol(rest + (*rest == ','), &rest, 10);
        long nodes = strncmp(rest, "(x", 2) == 0 ? strtol(rest + 2, NULL, 10) : 1;
        node -= QL_MAX(nodes, 1);
        if (node < 0)
            return tasks > 0 && tasks <= INT_MAX ? (int)tasks : 0;
    }
    return 0;
}

/* The rank is -1 if that launcher is not there, and the other numbers 0 if it does not give them. */
static ql_launch_facts facts_from(const launcher *l)
{
    ql_launch_facts facts = {l->name,
                             l->rank,
                             number_in(l->rank, -1),
                             number_in(l->size, 0),
                             number_in(l->node_rank, 0),
                             number_in(l->node_size, 0)};
    if (strcmp(l->name, "srun") != 0)
        return facts;
    /* A batch script has a rank, but is no step. A shell under `srun --pty` is no rank either. */
    if (!facts.size || getenv("SLURM_PTY_PORT"))
        facts.rank = -1;
    facts.node_size = slurm_tasks_on_node();
    return facts;
}

ql_launch_facts ql_launcher_facts(void)
{
    ql_launch_facts found = {.size = 1};
    for (const launcher *l = launchers; l < launchers + QL_COUNT(launchers); l++) {
        ql_launch_facts facts = facts_from(l);
        /* `srun --mpi=pmi2` sets the variables of PMI and its own, which say more. */
        bool says_more = !found.node_size && facts.node_size && facts.rank == found.rank && facts.size == found.size;
        if (facts.rank >= 0 && (!found.launcher || says_more))
            found = facts;
    }
    found.node_rank = QL_MIN(found.node_rank, INT_MAX - 1);
    found.node_size = QL_MAX(found.node_size, found.node_rank + 1);
    return found;
}

ql_status ql_check_launch(const ql_launch_facts *launch, const char *why, ql_error *err)
{
    if (launch->size <= 1 && launch->rank == 0 && launch->node_size == 1)
        return QL_OK;
    return ql_fail(err, QL_ERR_INPUT,
                   "%s started this as rank %d of several, but %s; with --no-mpi each process runs a job of its own",
                   launch->launcher, launch->rank, why);
}

static bool began_with_variable(const char *process, const char *variable)
{
    char path[64];
    snprintf(path, sizeof path, "%s/environ", process);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char *entry = NULL;
    size_t room = 0, length = strlen(variable);
    bool found = false;
    while (!found && getdelim(&entry, &room, '\0', file) > 0)
        found = strncmp(entry, variable, length) == 0 && entry[length] == '=';
    free(entry);
    fclose(file);
    return found;
}

pid_t ql_launcher_process(void)
{
    const char *variable = ql_launcher_facts().variable;
    for (pid_t ancestor = getppid();;) {
        char process[32];
        snprintf(process, sizeof process, "/proc/%d", (int)ancestor);
        int64_t parent = ql_system_number(process, "status", "PPid:", 0);
        if (!variable || parent <= 0 || !began_with_variable(process, variable))
            return ancestor;
        ancestor = (pid_t)parent;
    }
}

int ql_slurm_cpus_per_task(void)
{
    return number_in("SLURM_CPUS_PER_TASK", INT_MAX);
}

/* SLURM_GPUS_ON_NODE counts those of the step. That of mpirun's daemon may have got only one task's, and then the batch
 * script's list tells the job's. */
int ql_slurm_gpus_on_node(int ranks)
{
    int64_t listed = 0, asked = (int64_t)ranks * number_in("SLURM_GPUS_PER_TASK", 0);
    for (const char *rest = getenv("SLURM_JOB_GPUS"); rest && *rest; rest = strchr(rest + 1, ','))
        listed++;
    int of_step = number_in("SLURM_GPUS_ON_NODE", 0), of_job = (int)QL_MIN(listed, asked);
    return QL_MAX(of_step, of_job);
}

ql_cluster ql_cluster_alone(void)
{
    return (ql_cluster){.size = 1, .node_size = 1};
}

ql_cluster ql_cluster_apart(void)
{
    ql_launch_facts launch = ql_launcher_facts();
    return (ql_cluster){.size = 1, .node_rank = launch.node_rank, .node_size = launch.node_size};
}
