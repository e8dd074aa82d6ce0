#include "run/broadcast.h"

#include "ir/adjoint.h"
#include "ir/chroma_entry.h"

void ql_carry_plan(ql_wire *w, ql_plan *plan)
{
    QL_CARRY(w, plan->times.sources, plan->times.source_count);
    QL_CARRY(w, plan->times.separations, plan->times.separation_count);
    QL_CARRY(w, plan->keys, plan->key_count);
    QL_CARRY(w, plan->leaf_keys, plan->leaf_key_count);
    QL_CARRY(w, plan->constants, plan->constant_count);
    QL_CARRY(w, plan->loops, plan->loop_count);
    QL_CARRY(w, plan->terms, plan->term_count);
    QL_CARRY(w, plan->nodes, plan->node_count);
    QL_CARRY(w, plan->falloffs, plan->falloff_count);
    QL_CARRY(w, plan->scaled_roots, plan->scaled_root_count);
    QL_CARRY(w, plan->signs, plan->sign_count);
    QL_CARRY(w, plan->scalar_steps, plan->scalar_step_count);
    QL_CARRY(w, plan->deliveries, plan->delivery_count);
}

/* Only rank 0 assembles. */
static void carry_nodes(ql_wire *w, ql_plan *plan)
{
    plan->scaled_roots = NULL;
    plan->signs = NULL;
    plan->scalar_steps = NULL;
    plan->deliveries = NULL;
    plan->scaled_root_count = plan->sign_count = plan->scalar_step_count = plan->delivery_count = 0;
    ql_carry_plan(w, plan);
}

static void carry_entry(ql_wire *w, ql_entry *entry)
{
    entry->name = ql_carry_text(w, entry->name);
    entry->place.file = ql_carry_text(w, entry->place.file);
    for (int key = 0; key < entry->key_count; key++)
        entry->key_names[key] = ql_carry_text(w, entry->key_names[key]);
    entry->file = ql_carry_text(w, entry->file);
    entry->dataset = ql_carry_text(w, entry->dataset);
    entry->dtype = ql_carry_text(w, entry->dtype);
    ql_chroma_entry *chroma = ql_carry(w, entry->chroma, 1, sizeof *chroma);
    if (chroma) {
        QL_CARRY(w, chroma->files, chroma->files_size);
        QL_CARRY(w, chroma->paths, chroma->path_count);
    }
    entry->chroma = chroma;
    size_t elements = 1;
    for (int axis = 0; axis < entry->array_rank; axis++)
        elements *= (size_t)entry->array_length[axis];
    QL_CARRY(w, entry->values, elements);
    QL_CARRY(w, entry->adjoint, entry->adjoint_count);
    QL_CARRY(w, entry->adjoint_steps, entry->adjoint_step_count);
    QL_CARRY(w, entry->g5, (size_t)entry->spins * (size_t)entry->spins);
}

/* The parts of a pass have one list of pairs, which travels once. */
static void carry_parts(ql_wire *w, ql_costed_part *parts, size_t count, const ql_plan *plans)
{
    const size_t *list = NULL, *carried = NULL;
    for (size_t i = 0; i < count; i++) {
        ql_part *part = &parts[i].part;
        part->plan = &plans[parts[i].pass];
        QL_CARRY(w, part->roots.items, part->roots.count);
        if (part->pairs.items != list) {
            list = part->pairs.items;
            carried = ql_carry(w, list, part->pairs.count, sizeof *list);
        }
        part->pairs.items = carried;
    }
}

static const void *carry_program(ql_wire *w, const void *original)
{
    ql_run_program *program = ql_carry(w, original, 1, sizeof *program);
    ql_plan *plans = ql_carry(w, program->plans, program->plan_count, sizeof *plans);
    for (size_t i = 0; i < program->plan_count; i++)
        carry_nodes(w, &plans[i]);
    QL_CARRY(w, program->shapes, program->entry_count);
    ql_costed_part *parts = ql_carry(w, program->parts, program->part_count, sizeof *parts);
    carry_parts(w, parts, program->part_count, plans);
    program->plans = plans;
    program->parts = parts;
    return program;
}

static const void *carry_data(ql_wire *w, const void *original)
{
    ql_run_input *data = ql_carry(w, original, 1, sizeof *data);
    ql_entry *entries = ql_carry(w, data->entries, data->entry_count, sizeof *entries);
    for (size_t i = 0; i < data->entry_count; i++)
        carry_entry(w, &entries[i]);
    ql_plan *plans = ql_carry(w, data->plans, data->plan_count, sizeof *plans);
    for (size_t i = 0; i < data->plan_count; i++) {
        ql_plan *plan = &plans[i];
        *plan = (ql_plan){.times = plan->times, .falloffs = plan->falloffs, .falloff_count = plan->falloff_count};
        carry_nodes(w, plan);
    }
    data->entries = entries;
    data->plans = plans;
    return data;
}

ql_bytes ql_run_program_pack(ql_arena *arena, const ql_run_program *program)
{
    return ql_wire_pack(arena, carry_program, program);
}

const ql_run_program *ql_run_program_unpack(void *bytes)
{
    return ql_wire_unpack(carry_program, bytes);
}

ql_bytes ql_run_input_pack(ql_arena *arena, const ql_run_input *data)
{
    return ql_wire_pack(arena, carry_data, data);
}

const ql_run_input *ql_run_input_unpack(void *bytes)
{
    return ql_wire_unpack(carry_data, bytes);
}
