/* A checkpoint: a run's journal in a file. docs/reference/command.md gives the format.
 *
 * Records are only appended, and each has a checksum, so a kill at any instant loses at most the last of them.
 * An open checkpoint is locked against other runs. One thread at a time may use it. */
#ifndef QL_IO_CHECKPOINT_CHECKPOINT_H
#define QL_IO_CHECKPOINT_CHECKPOINT_H

#include "ir/journal.h"

typedef struct ql_checkpoint ql_checkpoint;

/* Whose work a checkpoint holds. */
typedef struct ql_run_identity {
    uint64_t job, variables; /* Fingerprints. The second leaves out variables that only say where the data are. */
    uint64_t inputs;         /* The fingerprint of the input files' names, sizes and dates. */
    uint64_t precision;      /* The bits of a real number: 64 or 32. */
    uint64_t pairs, values;  /* Values for each pair. */
} ql_run_identity;

/* Later formats know their data by digests. Format 1 had none, so it needs the same `inputs`, and all variables. */
typedef struct ql_wanted_run {
    ql_run_identity identity;
    uint64_t all_variables;
} ql_wanted_run;

/* Fails, with a message about `path`, unless a file of that format is of the wanted run. */
ql_status ql_run_identity_match(const ql_run_identity *found, uint64_t format, const ql_wanted_run *run,
                                const char *path, ql_error *err);

/* Makes the file if there is none, and waits up to `patience` seconds for another run to let go of it. What the file
 * holds stays until something is appended, and is not replayed unless it is adopted. On failure *out is NULL. */
ql_status ql_checkpoint_open(const char *path, const ql_wanted_run *run, double patience, ql_checkpoint **out,
                             ql_error *err);

/* Whether it holds an earlier run's work that was not adopted. */
bool ql_checkpoint_is_stale(const ql_checkpoint *checkpoint);

/* Takes up the earlier run's work, if there is any. Fails, and changes nothing, if that belongs to another run. */
ql_status ql_checkpoint_adopt(ql_checkpoint *checkpoint, ql_error *err);

const char *ql_checkpoint_name(const ql_checkpoint *checkpoint);
uint64_t ql_checkpoint_format(const ql_checkpoint *checkpoint); /* An adopted file keeps its own. */

ql_journal ql_checkpoint_journal(ql_checkpoint *checkpoint); /* Valid until it is closed. */

typedef enum ql_checkpoint_fate {
    QL_CHECKPOINT_REMOVE, /* The output is written. */
    QL_CHECKPOINT_KEEP,
    QL_CHECKPOINT_KEEP_IF_USEFUL /* If it holds any work. */
} ql_checkpoint_fate;

void ql_checkpoint_close(ql_checkpoint *checkpoint, ql_checkpoint_fate fate); /* Accepts NULL. */

#endif
