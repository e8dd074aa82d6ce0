#include "gpu/runtime/tables.h"

#include "base/number.h"

#include <stdlib.h>

enum { SLAB_BYTES = 2 << 20, ALIGNMENT = 16 };

/* Fills from the front, and starts afresh when its last table is freed. */
typedef struct ql_gpu_slab {
    struct ql_gpu_slab *next;
    void *bytes;
    size_t size, used, tables;
} slab;

/* NULL on failure. */
static slab *add_slab(ql_gpu_tables *store, size_t bytes, ql_error *err)
{
    slab *fresh = calloc(1, sizeof *fresh);
    if (!fresh) {
        (void)ql_fail(err, QL_ERR_MEMORY, "out of host memory");
        return NULL;
    }
    fresh->size = QL_MAX(bytes, SLAB_BYTES);
    if (QL_CUDA(cudaMalloc(&fresh->bytes, fresh->size), err) != QL_OK) {
        free(fresh);
        (void)ql_wrap(err, "no room on the GPU for the kernels' tables; a smaller --memory would leave some");
        return NULL;
    }
    fresh->next = store->slabs;
    return store->slabs = fresh;
}

ql_status ql_gpu_table_create(ql_gpu_tables *store, size_t bytes, ql_gpu_table *table, ql_error *err)
{
    bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    slab *roomy = store->slabs;
    while (roomy && roomy->size - roomy->used < bytes)
        roomy = roomy->next;
    if (!roomy && !(roomy = add_slab(store, bytes, err)))
        return err->status;
    *table = (ql_gpu_table){(char *)roomy->bytes + roomy->used, roomy};
    roomy->used += bytes;
    roomy->tables++;
    return QL_OK;
}

void ql_gpu_table_free(ql_gpu_table *table)
{
    if (table->slab && --table->slab->tables == 0)
        table->slab->used = 0;
    *table = (ql_gpu_table){0};
}

void ql_gpu_tables_close(ql_gpu_tables *store)
{
    for (slab *s = store->slabs, *next; s; s = next) {
        next = s->next;
        (void)cudaFree(s->bytes);
        free(s);
    }
    store->slabs = NULL;
}
