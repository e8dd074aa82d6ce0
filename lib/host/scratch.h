/* The scratch file. It has no name, so it vanishes however the process ends. One thread at a time uses it. */
#ifndef QL_HOST_SCRATCH_H
#define QL_HOST_SCRATCH_H

#include "base/error.h"

#include <stdint.h>

typedef struct ql_scratch ql_scratch;

/* Reserves the space where the file system can, so that a full disk shows before any work. With a NULL `folder` it is
 * $TMPDIR, or else /tmp. On failure *out is NULL. */
ql_status ql_scratch_create(const char *folder, int64_t bytes, ql_scratch **out, ql_error *err);
void ql_scratch_destroy(ql_scratch *scratch); /* Accepts NULL. */

ql_status ql_scratch_write(ql_scratch *scratch, int64_t offset, const void *from, int64_t bytes, ql_error *err);
ql_status ql_scratch_read(ql_scratch *scratch, int64_t offset, void *to, int64_t bytes, ql_error *err);
int ql_scratch_descriptor(const ql_scratch *scratch); /* For reading, which any thread may do meanwhile. */

/* Where data that are unpacked can wait: $TMPDIR, or else /tmp, unless that is in memory and /var/tmp is not. */
const char *ql_cache_folder(void);

/* What a cache may take of that folder: a quarter of its free space, and nothing if it is in memory. */
int64_t ql_cache_folder_room(void);

#endif
