/* Output files: a run's correlators with the record of how they were made. See docs/reference/output.md for the layout.
 *
 * Any thread may call these, but only one thread at a time should be in HDF5, which may not be built for more. */
#ifndef QL_IO_RESULTS_OUTPUT_H
#define QL_IO_RESULTS_OUTPUT_H

#include "base/arena.h"
#include "ir/correlator.h"
#include "ir/key.h"
#include "tensor/digest.h"

typedef struct ql_setting {
    const char *name, *text;
} ql_setting;

typedef struct ql_figure {
    const char *name;
    double value; /* NaN where it could not be measured. */
} ql_figure;

typedef struct ql_settings {
    const ql_setting *items;
    size_t count;
} ql_settings;

const char *ql_setting_text(ql_settings settings, const char *name); /* NULL if there is none of that name. */

typedef struct ql_named_figures {
    const ql_figure *items;
    size_t count;
} ql_named_figures;

/* What an entry of the job's `tensors` is to an ensemble. */
#define QL_ROLE_TIMED "changes with time" /* And comes from files or the caller's arrays. */
#define QL_ROLE_TABLE "table"             /* It comes from those, and is the same for all pairs. */
#define QL_ROLE_RANDOM "random"
#define QL_ROLE_VALUES "values"

/* The group /run. A NULL text is stored as an empty one. Names do not repeat within a list. */
typedef struct ql_run_record {
    const char *job_text, *version;
    const char *report;         /* As --report writes it. */
    ql_settings includes;       /* The files that the job includes: name and text. */
    ql_settings variables;      /* All of the job's, after --set. */
    ql_settings options;        /* Without dashes: "threads", "2". */
    ql_named_figures figures;   /* The report's totals: "flops", "run_seconds", ... */
    ql_named_figures counters;  /* PAPI events. */
    ql_named_figures profile;   /* Where the time went: seconds by activity, summed over threads and ranks. */
    uint64_t job_fingerprint;   /* Of the job's text and its includes, whatever the variables: merging compares it. */
    uint64_t input_fingerprint; /* Of the input files' names, sizes and modification times. */
    ql_settings entries;        /* The job's `tensors` in order, each with its role. */
    ql_digest_rows digests;     /* Of all tensors that the run read. Without a width if they are not known. */
} ql_run_record;

typedef struct ql_output {
    ql_times times;
    const ql_correlator *correlators;
    size_t correlator_count;
    /* Gives a correlator's values, as [source][separation][element]. */
    void (*copy_values)(const void *context, size_t correlator, ql_complex *out);
    const void *context;
    const int16_t *const *rounding; /* As in ql_contents. */
    ql_run_record run;
} ql_output;

/* The file appears whole and on disk, or not at all. Without `replace` an existing one is an error and stays as it
 * is, even if it appeared a moment ago. */
ql_status ql_output_write(const char *path, const ql_output *output, bool replace, ql_error *err);

/* Reads all of one run's file but its values, which it only verifies. Call it under
 * ql_arena_run; `arena` owns the result. */
ql_status ql_output_read_record(ql_arena *arena, const char *path, ql_output *out, ql_error *err);

#endif
