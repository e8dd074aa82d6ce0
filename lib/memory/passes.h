/* The passes behind ql_program_create. Ownership and threading are those of memory/program.h. */
#ifndef QL_MEMORY_PASSES_H
#define QL_MEMORY_PASSES_H

#include "memory/program.h"

/* Gives every stay of a tensor an address in the pool, and picks the evictions. Tensors without a home are said to
 * spill to the scratch file, at no offset yet. The program's totals are left at zero, but for the pool's size. */
ql_program ql_place_in_pool(ql_arena *arena, const ql_memory_workload *workload, const ql_memory_options *options);

/* Makes a workload that repeats steps where `program` moves their results at a greater cost. False if there
 * are none. */
bool ql_add_recomputation(ql_arena *arena, const ql_memory_workload *workload, const ql_program *program,
                          const ql_machine *machine, ql_memory_workload *out);

/* Gives spilled tensors their tiers and offsets, and keeps leaves that are read again in the host tier. */
void ql_place_below(ql_arena *arena, ql_program *program, int64_t host_capacity);

#endif
