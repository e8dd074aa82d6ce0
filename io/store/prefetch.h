/* Has the system read tensors into its cache before a run needs them. It takes no memory of the process. */
#ifndef QL_IO_STORE_PREFETCH_H
#define QL_IO_STORE_PREFETCH_H

#include "io/store/store.h"

#include <stdatomic.h>

/* Goes through the pairs in order, until it has asked for `bytes` or `stop` is set. */
ql_status ql_prefetch(ql_store *store, const ql_diagrams *diagrams, int64_t bytes, const atomic_bool *stop,
                      ql_error *err);

#endif
