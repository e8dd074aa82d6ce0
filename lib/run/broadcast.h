/* All that a rank needs to compute any unit of a job, and its form as messages. Ranks run the same build, so structures
 * travel as they are. Pack under ql_arena_run: the arena owns the bytes. What is unpacked points into its bytes, which
 * that changes. */
#ifndef QL_RUN_BROADCAST_H
#define QL_RUN_BROADCAST_H

#include "distribute/split.h"
#include "ir/source.h"
#include "mpi/wire.h"

/* What is compiled. It serves every configuration of an ensemble. */
typedef struct ql_run_program {
    const ql_plan *plans; /* For each pass. */
    size_t plan_count;
    const ql_shape *shapes; /* Of each entry, as it was planned for. */
    size_t entry_count;
    const ql_costed_part *parts;
    size_t part_count;
    ql_compile_options compile; /* Its `work_bytes` is each rank's to set. */
} ql_run_program;

/* What it is run on. */
typedef struct ql_run_input {
    const ql_entry *entries;
    size_t entry_count;
    /* The program's, but for their sources and their falloffs. Only those two, and the times' other fields, travel. */
    const ql_plan *plans;
    size_t plan_count; /* 0 if there is nothing to compute. */
    bool has_new_program;
} ql_run_input;

void ql_carry_plan(ql_wire *wire, ql_plan *plan); /* What a plan that has been carried points to. */

ql_bytes ql_run_program_pack(ql_arena *arena, const ql_run_program *program);
const ql_run_program *ql_run_program_unpack(void *bytes);

ql_bytes ql_run_input_pack(ql_arena *arena, const ql_run_input *data);
const ql_run_input *ql_run_input_unpack(void *bytes);

#endif
