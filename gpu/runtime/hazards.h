/* Finds which of a list of jobs must keep their order, from the memory that they touch. Call it under ql_arena_run. */
#ifndef QL_GPU_RUNTIME_HAZARDS_H
#define QL_GPU_RUNTIME_HAZARDS_H

#include "base/vec.h"
#include "gpu/recipe/recipe.h"

typedef struct ql_gpu_access {
    uint32_t job;
    ql_gpu_extent extent; /* In the pool; not empty. */
} ql_gpu_access;

/* For each job, the earlier ones that it must follow, each once. The accesses come in the order of their jobs. */
ql_ids *ql_gpu_find_hazards(ql_arena *arena, const ql_gpu_access *accesses, size_t count, uint32_t job_count);

#endif
