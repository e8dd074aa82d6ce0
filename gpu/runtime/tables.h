/* Device memory for the many small tables that kernels read. It is cut from a few slabs, which go back to CUDA only at
 * the end, because cudaFree would wait for the whole device. One thread at a time uses a store.
 *
 * A table may be freed while kernels that read it are still queued, as long as its successor is uploaded behind them.
 */
#ifndef QL_GPU_RUNTIME_TABLES_H
#define QL_GPU_RUNTIME_TABLES_H

#include "gpu/runtime/status.h"

/* A zeroed store is empty. */
typedef struct ql_gpu_tables {
    struct ql_gpu_slab *slabs;
} ql_gpu_tables;

typedef struct ql_gpu_table {
    char *bytes;
    struct ql_gpu_slab *slab;
} ql_gpu_table;

ql_status ql_gpu_table_create(ql_gpu_tables *store, size_t bytes, ql_gpu_table *table, ql_error *err);
void ql_gpu_table_free(ql_gpu_table *table); /* Accepts a zeroed one. */
void ql_gpu_tables_close(ql_gpu_tables *store);

#endif
