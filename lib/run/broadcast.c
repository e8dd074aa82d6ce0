/* One walk over the broadcast serves both directions, so the two cannot disagree. Packing appends a copy of each array,
 * and unpacking finds it again. Either way the walk gets that copy, and mends the pointer to it. */
#include "run/broadcast.h"

#include "ir/adjoint.h"
#include "ir/chroma_entry.h"

#include <stdalign.h>
#include <string.h>

typedef struct wire {
    char *bytes; /* NULL while the size is being measured. */
    size_t size;
    bool unpacking;
    ql_arena *scratch; /* Holds the copies meanwhile. */
} wire;

/* A NULL array stays NULL. */
static void *carry(wire *w, const void *items, size_t count, size_t size)
{
    if (!items)
        return NULL;
    size_t at = w->size;
    w->size += (count * size + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
    if (!w->bytes)
        return ql_arena_copy(w->scratch, items, count, size);
    return w->unpacking ? w->bytes + at : memcpy(w->bytes + at, items, count * size);
}

#define CARRY(w, items, count) ((items) = carry(w, items, count, sizeof *(items)))

static const char *carry_text(wire *w, const char *text)
{
    return text ? carry(w, text, strlen(w->unpacking ? w->bytes + w->size : text) + 1, 1) : NULL;
}

static void carry_plan(wire *w, ql_plan *plan)
{
    CARRY(w, plan->times.sources, plan->times.source_count);
    CARRY(w, plan->times.separations, plan->times.separation_count);
    CARRY(w, plan->keys, plan->key_count);
    CARRY(w, plan->leaf_keys, plan->leaf_key_count);
    CARRY(w, plan->constants, plan->constant_count);
    CARRY(w, plan->loops, plan->loop_count);
    CARRY(w, plan->terms, plan->term_count);
    CARRY(w, plan->nodes, plan->node_count);
    CARRY(w, plan->falloffs, plan->falloff_count);

    /* Only rank 0 assembles. */
    plan->scaled_roots = NULL;
    plan->signs = NULL;
    plan->scalar_steps = NULL;
    plan->deliveries = NULL;
    plan->scaled_root_count = plan->sign_count = plan->scalar_step_count = plan->delivery_count = 0;
}

static void carry_entry(wire *w, ql_entry *entry)
{
    entry->name = carry_text(w, entry->name);
    entry->place.file = carry_text(w, entry->place.file);
    for (int key = 0; key < entry->key_count; key++)
        entry->key_names[key] = carry_text(w, entry->key_names[key]);
    entry->file = carry_text(w, entry->file);
    entry->dataset = carry_text(w, entry->dataset);
    entry->dtype = carry_text(w, entry->dtype);
    ql_chroma_entry *chroma = carry(w, entry->chroma, 1, sizeof *chroma);
    if (chroma) {
        CARRY(w, chroma->files, chroma->files_size);
        CARRY(w, chroma->paths, chroma->path_count);
    }
    entry->chroma = chroma;
    size_t elements = 1;
    for (int axis = 0; axis < entry->array_rank; axis++)
        elements *= (size_t)entry->array_length[axis];
    CARRY(w, entry->values, elements);
    CARRY(w, entry->adjoint, entry->adjoint_count);
    CARRY(w, entry->adjoint_steps, entry->adjoint_step_count);
    CARRY(w, entry->g5, (size_t)entry->spins * (size_t)entry->spins);
}

/* The parts of a split have one list of pairs, which travels once. */
static void carry_parts(wire *w, ql_costed_part *parts, size_t count, const ql_plan *plan)
{
    const size_t *list = NULL, *carried = NULL;
    for (size_t i = 0; i < count; i++) {
        ql_part *part = &parts[i].part;
        part->plan = plan;
        CARRY(w, part->roots.items, part->roots.count);
        if (part->pairs.items != list) {
            list = part->pairs.items;
            carried = carry(w, list, part->pairs.count, sizeof *list);
        }
        part->pairs.items = carried;
    }
}

static const ql_run_broadcast *carry_broadcast(wire *w, const ql_run_broadcast *original)
{
    ql_run_broadcast *broadcast = carry(w, original, 1, sizeof *broadcast);
    carry_plan(w, &broadcast->plan);
    CARRY(w, broadcast->shapes, broadcast->entry_count);
    ql_entry *entries = carry(w, broadcast->entries, broadcast->entry_count, sizeof *entries);
    for (size_t i = 0; entries && i < broadcast->entry_count; i++)
        carry_entry(w, &entries[i]);
    ql_costed_part *parts = carry(w, broadcast->parts, broadcast->part_count, sizeof *parts);
    if (parts)
        carry_parts(w, parts, broadcast->part_count, &broadcast->plan);
    broadcast->entries = entries;
    broadcast->parts = parts;
    return broadcast;
}

ql_bytes ql_broadcast_pack(ql_arena *arena, const ql_run_broadcast *broadcast)
{
    wire measure = {.scratch = ql_arena_child(arena)};
    carry_broadcast(&measure, broadcast);
    ql_arena_destroy(measure.scratch);
    wire w = {.bytes = QL_NEW(arena, char, measure.size)};
    carry_broadcast(&w, broadcast);
    return (ql_bytes){w.bytes, w.size};
}

const ql_run_broadcast *ql_broadcast_unpack(void *bytes)
{
    return carry_broadcast(&(wire){.bytes = bytes, .unpacking = true}, bytes);
}
