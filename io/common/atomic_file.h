/* Files that appear whole or not at all: written under a temporary name in the same folder, then published.
 * The caller owns each ql_atomic_file; one thread uses it at a time. */
#ifndef QL_IO_COMMON_ATOMIC_FILE_H
#define QL_IO_COMMON_ATOMIC_FILE_H

#include "base/error.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct ql_atomic_file {
    const char *path;
    char temporary[PATH_MAX]; /* The file to write. Empty once published or discarded. */
    bool replace;
} ql_atomic_file;

/* Makes an empty temporary file. Fails if `path`, which must outlive `staged`, is something other than a regular
 * file, or exists and may not be replaced. */
ql_status ql_atomic_file_begin(ql_atomic_file *staged, const char *path, bool replace, ql_error *err);

/* Puts the temporary file, which the caller has closed, on disk and under its name. Without `replace`, of several
 * processes that race for one name exactly one succeeds. On failure the temporary file is removed. */
ql_status ql_atomic_file_publish(ql_atomic_file *staged, ql_error *err);

void ql_atomic_file_discard(ql_atomic_file *staged); /* Does nothing after a failed begin or any publish. */

/* Removes the temporary files that killed writers of `path` have left. One that is still at work will fail, so call it
 * when none can be, or when `path` has just been written. */
void ql_atomic_file_sweep(const char *path);

/* Whether a name in a folder is that of a temporary file. The `length` bytes after its dot then name the file meant. */
bool ql_atomic_file_is_temporary(const char *name, size_t *length);

/* Makes the folders that a path, which is not empty, leads through. It changes the text for a moment. */
ql_status ql_make_folders(char *path, ql_error *err);

#endif
