/* The ranks that compute together: opened once, run for any number of workloads, and closed.
 *
 *     rank 0                                       the others
 *     ql_run_open                                  ql_run_open
 *     for each workload                            while (ql_run_await)
 *         ql_run_start                                 ql_run_follow
 *         while (ql_run_advance) ...
 *         ql_run_finish                                ql_run_report
 *     ql_run_close                                 ql_run_close
 *
 * Every rank makes all these calls whatever fails, and so none is left waiting. Rank 0 hands out units of work,
 * computes some itself and gathers the results. Ranks share no tensors: each reads the leaves that it needs.
 *
 * The calling thread alone sends messages. It computes nothing, and sleeps while it waits. */
#ifndef QL_RUN_RUN_H
#define QL_RUN_RUN_H

#include "mpi/messages.h"
#include "run/gather.h"
#include "run/runner.h"
#include "tensor/digest_table.h"

/* One rank's side. Its fields are private to this folder. */
typedef struct ql_run {
    ql_cluster *cluster;
    ql_runner *runner;
    ql_capacity capacity; /* On rank 0: what every rank can do. */
    ql_error first_error; /* Of the workload in hand. */
    bool has_program;     /* The ranks hold the last workload's split. */
    bool is_dismissed, is_regrouping;
    struct ql_leader *leader;  /* On rank 0, from start to the next start. */
    ql_message program, order; /* On the others. */
    ql_digest_table *digests;
    size_t digests_sent;
    bool is_ended, is_all_done;
    double last_word;
} ql_run;

/* `own` says whether this rank is ready, which needs a started runner. On rank 0 it fails if any rank is not, or if
 * they differ in their purpose or their devices. The cluster and the runner must outlive the run. */
ql_status ql_run_open(ql_run *run, ql_cluster *cluster, ql_runner *runner, const ql_error *own, ql_error *err);

/* Every rank returns rank 0's `status` and error, unless the cluster is broken. */
ql_status ql_run_close(ql_run *run, ql_status status, ql_error *err);

/* Between workloads: lets the other ranks' ql_run_await return false, and tells them whether all will now regroup. */
ql_status ql_run_dismiss(ql_run *run, bool to_regroup, ql_error *err);

static inline bool ql_run_is_regrouping(const ql_run *run)
{
    return run->is_regrouping && !run->cluster->broken;
}

void ql_run_regroup(ql_run *run, ql_cluster *cluster, bool is_dismissed); /* Goes on with another cluster. */

/* ---- On rank 0 ---- */

/* The runner's options with the device's traits and the default budgets, which are the least of any rank. */
ql_compile_options ql_run_compile_options(const ql_run *run);

double ql_run_flop_rate(const ql_run *run); /* Roughly that of one rank. */

/* All of it must last until ql_run_finish. */
typedef struct ql_workload {
    /* NULL if there is nothing to compute. The ranks keep it, with what they compiled from it, for later workloads: so
     * those have the same one, and it must last, until ql_run_forget. */
    const ql_split *split;
    const ql_shape *shapes; /* Of each entry, as it was planned for. They are kept likewise. */
    ql_run_input data;
    ql_source source;
    ql_digest_table *digests; /* Of what that source reads. What the other ranks read is entered there too. */
    ql_gatherer *gatherer;
    double started; /* When the work of reading and planning it began. */
} ql_workload;

void ql_run_start(ql_run *run, const ql_workload *workload);

/* Works for some hundredths of a second. False once all is done, or has failed or been stopped. */
bool ql_run_advance(ql_run *run);

void ql_run_interrupt(ql_run *run); /* As if a stop had been requested. */

typedef struct ql_progress {
    double fraction; /* Of the work that this run found left. */
    double seconds;  /* Since that work began. */
    size_t finished, count;
    const char *unit; /* Of those two: "pairs". */
} ql_progress;

ql_progress ql_run_progress(ql_run *run); /* After a true ql_run_advance. */

/* Returns the first failure of any rank. After QL_OK and QL_STOPPED the journal holds all finished work, and `outcome`
 * has its ranks and its times, which last until the next start. */
ql_status ql_run_finish(ql_run *run, ql_outcome *outcome, ql_error *err);

void ql_run_forget(ql_run *run);

/* ---- On the others ---- */

/* Sleeps until rank 0 starts a workload, and gives its data, which last until the next call; or NULL if there is
 * nothing to compute. False if none will come. */
bool ql_run_await(ql_run *run, const ql_run_input **data);

/* Computes what rank 0 asks for. *is_all_done says that no rank has work left. */
ql_status ql_run_follow(ql_run *run, ql_source source, ql_digest_table *digests, bool *is_all_done, ql_error *err);

/* Sends the figures, and `status`. The source and the digests must last until here. */
void ql_run_report(ql_run *run, ql_status status, const ql_error *err);

#endif
