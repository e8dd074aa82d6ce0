/* Reads tensors again, to hold them against digests that were taken earlier. An ordinary run never does. The store must
 * keep digests. Each call starts up to `threads` threads, and ends them. */
#ifndef QL_IO_STORE_RECHECK_H
#define QL_IO_STORE_RECHECK_H

#include "io/store/store.h"

/* Enters the present digest of each row's tensor in the store's table. Fails if one is there with another. */
ql_status ql_recheck(ql_store *store, ql_digest_rows rows, int threads, ql_error *err);

/* For the end of a run: fails unless all that it read is what the files now hold. It reads nothing unless one of them
 * has been touched since it was first opened. */
ql_status ql_confirm_inputs(ql_store *store, int threads, ql_error *err);

#endif
