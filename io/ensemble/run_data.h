/* What the digests in an output say about the data of its run, kept small enough for thousands of runs to be compared.
 * Call these under ql_arena_run; the arena owns the results. */
#ifndef QL_IO_ENSEMBLE_RUN_DATA_H
#define QL_IO_ENSEMBLE_RUN_DATA_H

#include "io/results/output.h"

typedef struct ql_run_tensor {
    uint64_t id, hash;
    uint32_t entry;
    bool is_of_configuration; /* It is read from files, changes with time and is not uniform: a perambulator, say. */
} ql_run_tensor;

/* What a run read of an entry that changes with time. Allowed zeros count as numbers. */
typedef enum ql_entry_content { QL_CONTENT_UNKNOWN, QL_CONTENT_ZEROS, QL_CONTENT_NUMBERS } ql_entry_content;

typedef struct ql_run_data {
    bool is_known;                /* Format 1 has no digests. */
    const ql_run_tensor *tensors; /* By rising id. */
    size_t count;
    uint64_t fingerprint;             /* Of all that is not uniform or written in the job; 0 if there is none. */
    const ql_entry_content *contents; /* By entry. */
} ql_run_data;

/* Keeps about `most` tensors of each entry, chosen by their keys, so that runs of one job keep the same ones. The
 * entries that `is_shared` marks count as tables. */
ql_run_data ql_run_data_of(ql_arena *arena, const ql_run_record *run, const bool *is_shared, size_t most);

typedef struct ql_run_overlap {
    bool shares;         /* Some tensor of a configuration is the same in both. */
    uint32_t differs_in; /* The entry of a tensor that both read, with other numbers; or QL_NONE. */
} ql_run_overlap;

ql_run_overlap ql_run_data_compare(const ql_run_data *a, const ql_run_data *b);

#endif
