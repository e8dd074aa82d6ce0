/* Where a run's result goes: an output file, and until that is written the checkpoint beside it.
 * One thread at a time may use it. */
#ifndef QL_IO_CHECKPOINT_DESTINATION_H
#define QL_IO_CHECKPOINT_DESTINATION_H

#include "io/checkpoint/saved_work.h"
#include "io/results/output.h"

#define QL_CHECKPOINT_SUFFIX ".checkpoint"

/* The caller sets the first fields and zeroes the rest. */
typedef struct ql_destination {
    const char *path;
    bool resume; /* Go on from the checkpoint, or accept the output, if they are this run's. */
    bool force;  /* Replace whatever is not taken up so. */
    ql_precision precision;
    int threads; /* For reading the data again, which only resuming does. */
    ql_warnings warnings;

    const ql_loaded_job *job;
    ql_wanted_run run;
    ql_checkpoint *checkpoint;
    ql_saved_work work;
    bool finished; /* The output is this run's whole result. */
} ql_destination;

const char *ql_checkpoint_path(ql_arena *arena, const char *output); /* Under ql_arena_run. */

/* Takes the checkpoint and its lock. `job` has been surveyed, its store keeps digests, and it must outlive the
 * destination. */
ql_status ql_destination_open(ql_destination *destination, const ql_loaded_job *job, ql_error *err);

/* Writes the output; `rounding` is as in ql_output. Of `record` the caller fills in the version, the report, the
 * options and the figures. */
ql_status ql_destination_publish(ql_destination *destination, const ql_complex *values, const int16_t *rounding,
                                 const ql_run_record *record, ql_error *err);

/* Removes the checkpoint if the output is finished, or if the run failed with no work that could be resumed. */
void ql_destination_close(ql_destination *destination, const ql_error *failure); /* Or NULL. */

#endif
