/* Decides what a command may write over. Every command asks here, before it writes anything:
 *
 * - never one of its inputs, through whatever link, nor one file for two purposes;
 * - an older file of the same kind, such as a report, freely;
 * - anything else, and any result, only with --force.
 *
 * No state. Only one thread at a time should be in HDF5. */
#ifndef QL_IO_OVERWRITE_OVERWRITE_H
#define QL_IO_OVERWRITE_OVERWRITE_H

#include "formula/job.h"

#include <stdio.h>

typedef enum ql_file_kind {
    QL_FILE_RESULT, /* Written through io/common/atomic_file.h. The others are written in place, and may be pipes. */
    QL_FILE_CHECKPOINT,
    QL_FILE_REPORT,
    QL_FILE_LEVELS, /* The report of a spectrum. */
    QL_FILE_TRACE,
    QL_FILE_PICTURE,
    QL_FILE_DAG,
    QL_FILE_DOT,
    QL_FILE_ORDER,
    QL_FILE_RANKS /* Lines of a node and its rank. */
} ql_file_kind;

typedef struct ql_file_to_write {
    const char *path; /* NULL if it is not asked for. */
    ql_file_kind kind;
    bool force;
} ql_file_to_write;

/* What a command reads. */
typedef struct ql_files_read {
    const char *const *paths; /* NULL ones are skipped. */
    size_t count;
    const ql_job *job; /* Or NULL. Its own files, and all data that its entries can name, needed or not. */
} ql_files_read;

/* Fails if one of the files may not be written, or could not be. Changes nothing. */
ql_status ql_overwrite_check(const ql_file_to_write *files, size_t count, ql_files_read inputs, ql_error *err);

/* Opens a file that has passed the check and is written in place. What is already on standard output or standard
 * error, a batch job's log for instance, is added to and not emptied. */
ql_status ql_open_for_writing(const char *path, FILE **out, ql_error *err);

/* Closes the file, and passes on `status`, that of the writing. If that is QL_OK, any failed write is reported here. */
ql_status ql_close_written(FILE *file, const char *path, ql_status status, ql_error *err);

#endif
