/* A whole run, as one collective call. Rank 0 loads and plans the job, hands out units of work, computes its share and
 * gathers the results. Ranks share no tensors: each reads the leaves that it needs.
 *
 * The calling thread alone sends messages and calls the hooks. It computes nothing, and sleeps while it waits. */
#ifndef QL_RUN_RUN_H
#define QL_RUN_RUN_H

#include "distribute/outcome.h"
#include "distribute/split.h"
#include "host/affinity.h"
#include "ir/journal.h"
#include "mpi/cluster.h"
#include "tensor/digest_table.h"

#include <stdatomic.h>

typedef struct ql_run_options {
    ql_compile_options compile; /* Budgets of 0 get their defaults. The device sets its own traits. */
    ql_split_wish split;
    const ql_cores *cores; /* This rank's. */
    int threads;           /* Of each rank, or 0 for its own cores. */
    const char *scratch;   /* Or NULL. */
    const char *events;    /* For PAPI, or NULL. */
    bool trace;
    uint64_t purpose;        /* A hash of what the rank was asked for. Ranks that differ in it are refused. */
    const atomic_bool *stop; /* Or NULL. Setting it on any rank, from anywhere, stops the run. */
    ql_warnings warnings;    /* Only rank 0 warns. */
} ql_run_options;

/* What the hook that loads a job gives. It must all last until the run returns. */
typedef struct ql_workload {
    const ql_diagrams *diagrams;
    const ql_entry *entries;
    size_t entry_count;
    ql_source source;
    ql_digest_table *digests; /* Of what that source reads. What the other ranks read is entered there too. */
    ql_journal journal;
    bool done_already; /* Then the run plans and computes nothing. */
} ql_workload;

typedef struct ql_device_request {
    const ql_cluster *cluster;
    ql_precision precision;
    int threads;
    ql_caches caches;
    const ql_affinity *affinity; /* It outlives the device. */
} ql_device_request;

typedef struct ql_progress {
    double fraction; /* Of the work that this run found left. */
    double seconds;  /* Since that work began. */
    size_t pairs, pairs_finished;
} ql_progress;

typedef struct ql_run_hooks {
    /* On every rank. The run destroys the device. `memory` is all of a device's own memory, or 0. */
    ql_status (*open_device)(void *context, const ql_device_request *request, ql_device **device, int64_t *memory,
                             ql_error *err);
    /* On rank 0. */
    ql_status (*load)(void *context, ql_workload *workload, ql_error *err);
    /* On the other ranks. The entries last until the run returns, and the source and its digests must too. */
    ql_status (*open_source)(void *context, const ql_entry *entries, size_t count, int64_t extent, ql_source *source,
                             ql_digest_table **digests, ql_error *err);
    /* On every rank, once all work is done: fails if some input is no longer what was read. */
    ql_status (*confirm_inputs)(void *context, ql_error *err);
    /* On rank 0, a few times a second. May be NULL. */
    void (*progress)(void *context, const ql_progress *progress);
    /* On rank 0, once all ranks have finished or stopped. The outcome is valid only during the call. */
    ql_status (*conclude)(void *context, const ql_outcome *outcome, ql_error *err);
    void *context;
} ql_run_hooks;

/* Every rank returns the same status and error, that of the first failure, unless the cluster is then broken.
 * After QL_STOPPED the journal holds all finished work. */
ql_status ql_run(ql_cluster *cluster, const ql_run_options *options, const ql_run_hooks *hooks, ql_error *err);

#endif
