/* Where a run's result goes: an output file, and until that is written the checkpoint beside it.
 * One thread at a time may use it. */
#ifndef QL_IO_CHECKPOINT_DESTINATION_H
#define QL_IO_CHECKPOINT_DESTINATION_H

#include "io/checkpoint/extension.h"
#include "io/checkpoint/saved_work.h"
#include "io/results/output.h"

#define QL_CHECKPOINT_SUFFIX ".checkpoint"

/* The caller sets the first fields and zeroes the rest. */
typedef struct ql_destination {
    const char *path;
    bool resume; /* Go on from the checkpoint, or accept the output, if they are this run's. */
    bool extend; /* Keep what the output has of the job, and compute only the rest. */
    bool force;  /* Replace whatever is not taken up so. */
    ql_precision precision;
    int threads;             /* For reading the data again, which only those two do. */
    ql_contracted *narrowed; /* Holds the contraction of that rest. */
    ql_warnings warnings;

    ql_loaded_job *job;
    const ql_correlator *correlators; /* The job's, with their formulas' hashes. */
    ql_extension extension;
    ql_wanted_run run;
    ql_checkpoint *checkpoint;
    ql_saved_work work;
    bool finished; /* The output is this run's whole result. */
} ql_destination;

const char *ql_checkpoint_path(ql_arena *arena, const char *output); /* Under ql_arena_run. */

/* Takes the checkpoint and its lock. `job` has been surveyed, its store keeps digests, and it must outlive the
 * destination. An extension narrows its work. */
ql_status ql_destination_open(ql_destination *destination, ql_loaded_job *job, ql_error *err);

/* Writes the output. Of `record` the caller fills in the version, the report, the options and the figures. */
ql_status ql_destination_publish(ql_destination *destination, const ql_job_values *values, const ql_run_record *record,
                                 ql_error *err);

/* Removes the checkpoint if the output is finished, or if the run failed with no work that could be resumed. */
void ql_destination_close(ql_destination *destination, const ql_error *failure); /* Or NULL. */

#endif
