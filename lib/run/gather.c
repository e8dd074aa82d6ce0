#include "run/gather.h"

#include "base/hash.h"
#include "ir/plan_hash.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A pair of which some trees are in. */
typedef struct open_pair {
    ql_arena *arena; /* Owns all of this. */
    ql_complex *slots;
    bool *has_root; /* By node. */
    int64_t filled;
} open_pair;

typedef struct unsaved_trees {
    size_t pair;
    ql_nodes roots;
} unsaved_trees;

struct ql_gatherer {
    ql_arena *arena;
    const ql_diagrams *diagrams;
    const ql_plan *plan;
    ql_journal journal;
    uint64_t plan_hash; /* 0 until it is needed. */

    size_t pair_count, finished_count;
    bool *finished;
    open_pair **open; /* By pair; mostly NULL. */
    ql_complex *values, *registers;
    QL_VEC(unsaved_trees) unsaved;
};

size_t ql_gather_slots(const ql_plan *plan, ql_nodes roots, const ql_complex *slots, ql_complex *gathered)
{
    size_t count = 0;
    QL_FOR_NODES (root, roots) {
        const ql_node *node = &plan->nodes[root];
        memcpy(gathered + count, slots + node->slot, (size_t)node->elements * sizeof *slots);
        count += (size_t)node->elements;
    }
    return count;
}

static uint64_t plan_hash(ql_gatherer *gatherer)
{
    if (!gatherer->plan_hash)
        gatherer->plan_hash = ql_plan_hash(gatherer->plan);
    return gatherer->plan_hash;
}

static ql_complex *values_of(const ql_gatherer *gatherer, size_t pair)
{
    return gatherer->values + pair * (size_t)gatherer->plan->value_count;
}

static void close_pair(ql_gatherer *gatherer, size_t pair)
{
    if (gatherer->open[pair])
        ql_arena_destroy(gatherer->open[pair]->arena);
    gatherer->open[pair] = NULL;
    gatherer->finished[pair] = true;
    gatherer->finished_count++;
}

static ql_status refuse_value(const ql_gatherer *gatherer, ql_pair pair, int64_t value, ql_error *err)
{
    const ql_target *owner = NULL;
    for (size_t i = 0; i < gatherer->diagrams->target_count; i++) {
        const ql_target *target = &gatherer->diagrams->targets[i];
        if (target->tensor == QL_NONE && target->offset <= value && (!owner || target->offset > owner->offset))
            owner = target;
    }
    return ql_fail_at(err, owner ? owner->place : (ql_place){0},
                      "correlator `%s` is not finite at source %" PRId64 ", separation %" PRId64
                      ": its numbers overflow; rescale the tensors, or use double precision if this was single",
                      owner ? owner->name : "?", pair.source, pair.separation);
}

static ql_status assemble(ql_gatherer *gatherer, size_t pair, const ql_complex *slots, ql_error *err)
{
    const ql_plan *plan = gatherer->plan;
    ql_pair times = ql_pair_at(&plan->times, pair);
    ql_complex *values = values_of(gatherer, pair);
    memcpy(gatherer->registers, slots, (size_t)plan->slot_count * sizeof *slots);
    ql_plan_assemble(plan, pair, gatherer->registers, values);
    for (int64_t i = 0; i < plan->value_count; i++)
        if (!isfinite(creal(values[i])) || !isfinite(cimag(values[i])))
            return refuse_value(gatherer, times, i, err);
    close_pair(gatherer, pair);
    return QL_OK;
}

static ql_status add_trees(ql_gatherer *gatherer, size_t pair, ql_nodes roots, const ql_complex *slots, ql_error *err)
{
    const ql_plan *plan = gatherer->plan;
    open_pair *open = gatherer->open[pair];
    if (!open) {
        ql_arena *arena = ql_arena_child(gatherer->arena);
        open = QL_NEW(arena, open_pair, 1);
        *open = (open_pair){arena, QL_NEW(arena, ql_complex, (size_t)plan->slot_count),
                            QL_NEW(arena, bool, plan->node_count), 0};
        gatherer->open[pair] = open;
    }
    QL_FOR_NODES (root, roots) {
        const ql_node *node = &plan->nodes[root];
        memcpy(open->slots + node->slot, slots, (size_t)node->elements * sizeof *slots);
        slots += node->elements;
        open->filled += open->has_root[root] ? 0 : node->elements;
        open->has_root[root] = true;
    }
    return open->filled == plan->slot_count ? assemble(gatherer, pair, open->slots, err) : QL_OK;
}

ql_status ql_gatherer_enter(ql_gatherer *gatherer, const ql_part *part, size_t pair, const ql_complex *slots,
                            ql_error *err)
{
    if (part->all_roots)
        QL_TRY(assemble(gatherer, pair, slots, err));
    else
        QL_TRY(add_trees(gatherer, pair, part->roots, slots, err));
    if (!gatherer->journal.append)
        return QL_OK;
    if (!gatherer->finished[pair]) {
        QL_PUSH(gatherer->arena, &gatherer->unsaved, (unsaved_trees){pair, part->roots});
        return QL_OK;
    }
    ql_record record = {
        .pair = pair, .numbers = values_of(gatherer, pair), .number_count = (size_t)gatherer->plan->value_count};
    return gatherer->journal.append(gatherer->journal.context, &record, err);
}

ql_status ql_gatherer_save(ql_gatherer *gatherer, bool durable, ql_error *err)
{
    if (!gatherer->journal.append)
        return QL_OK;
    QL_EACH (const unsaved_trees, trees, &gatherer->unsaved) {
        const open_pair *open = gatherer->open[trees->pair];
        if (!open)
            continue;
        ql_record record = {
            trees->pair,         plan_hash(gatherer),
            trees->roots.items,  trees->roots.count,
            gatherer->registers, ql_gather_slots(gatherer->plan, trees->roots, open->slots, gatherer->registers)};
        QL_TRY(gatherer->journal.append(gatherer->journal.context, &record, err));
    }
    gatherer->unsaved.count = 0;
    return gatherer->journal.flush(gatherer->journal.context, durable, err);
}

static bool fits_plan(ql_gatherer *gatherer, const ql_record *record)
{
    if (record->plan_hash != plan_hash(gatherer))
        return false;
    size_t slots = 0;
    for (size_t i = 0; i < record->root_count; i++) {
        uint32_t root = record->roots[i];
        if (root >= gatherer->plan->node_count || gatherer->plan->nodes[root].slot < 0)
            return false;
        slots += (size_t)gatherer->plan->nodes[root].elements;
    }
    return slots == record->number_count;
}

/* What does not fit is left out, and so computed again. */
static ql_status restore(ql_gatherer *gatherer, const ql_record *record, ql_error *err)
{
    if (record->pair >= gatherer->pair_count || gatherer->finished[record->pair])
        return QL_OK;
    if (record->root_count > 0 && fits_plan(gatherer, record))
        return add_trees(gatherer, record->pair, (ql_nodes){record->roots, record->root_count}, record->numbers, err);
    if (record->root_count == 0 && record->number_count == (size_t)gatherer->plan->value_count) {
        memcpy(values_of(gatherer, record->pair), record->numbers, record->number_count * sizeof *record->numbers);
        close_pair(gatherer, record->pair);
    }
    return QL_OK;
}

ql_status ql_gatherer_create(ql_arena *arena, const ql_diagrams *diagrams, const ql_plan *plan, ql_journal journal,
                             ql_gatherer **out, ql_error *err)
{
    ql_gatherer *gatherer = *out = QL_NEW(arena, ql_gatherer, 1);
    size_t pairs = plan->times.source_count * plan->times.separation_count;
    *gatherer = (ql_gatherer){arena, diagrams, plan, journal, .pair_count = pairs};
    gatherer->finished = QL_NEW(arena, bool, pairs);
    gatherer->open = QL_NEW(arena, open_pair *, pairs);
    gatherer->values = ql_arena_alloc(arena, pairs, (size_t)plan->value_count * sizeof *gatherer->values);
    gatherer->registers = QL_NEW(arena, ql_complex, (size_t)plan->register_count);
    for (const ql_record *record; journal.replay;) {
        QL_TRY(journal.replay(journal.context, &record, err));
        if (!record)
            break;
        QL_TRY(restore(gatherer, record, err));
    }
    return QL_OK;
}

typedef QL_VEC(size_t) pair_list;

/* Numbers the roots so that two have the same number if the same open pairs lack them. Returns how many there are. */
static size_t classify_roots(const ql_gatherer *gatherer, ql_nodes roots, const pair_list *open, uint32_t *class)
{
    size_t count = 1;
    QL_EACH (const size_t, pair, open) {
        ql_arena *scratch = ql_arena_child(gatherer->arena);
        ql_numbering finer = {0};
        QL_FOR_NODES (root, roots)
            class[root] =
                ql_number(scratch, &finer, 2 * (uint64_t) class[root] + gatherer->open[*pair]->has_root[root]);
        count = finer.keys.count;
        ql_arena_destroy(scratch);
    }
    return count;
}

/* The earlier run's parts come back here, each with the pairs that it had not reached. */
static void find_remnants(const ql_gatherer *gatherer, const pair_list *open, ql_backlog *backlog)
{
    ql_arena *arena = gatherer->arena;
    ql_ids roots = {0};
    for (uint32_t node = 0; node < gatherer->plan->node_count; node++)
        if (gatherer->plan->nodes[node].slot >= 0)
            QL_PUSH(arena, &roots, node);
    uint32_t *class = QL_NEW(arena, uint32_t, gatherer->plan->node_count);
    size_t class_count = classify_roots(gatherer, ql_nodes_of(&roots), open, class);
    ql_ids *members = QL_NEW(arena, ql_ids, class_count);
    QL_FOR_NODES (root, roots)
        QL_PUSH(arena, &members[class[root]], root);

    ql_part *remnants = QL_NEW(arena, ql_part, class_count);
    backlog->remnants = remnants;
    for (const ql_ids *trees = members; trees < members + class_count; trees++) {
        pair_list lacking = {0};
        QL_EACH (const size_t, pair, open)
            if (trees->count > 0 && !gatherer->open[*pair]->has_root[trees->items[0]])
                QL_PUSH(arena, &lacking, *pair);
        if (lacking.count > 0)
            remnants[backlog->remnant_count++] =
                (ql_part){.plan = gatherer->plan, .roots = ql_nodes_of(trees), .pairs = {lacking.items, lacking.count}};
    }
}

ql_backlog ql_gatherer_backlog(const ql_gatherer *gatherer)
{
    pair_list untouched = {0}, open = {0};
    for (size_t pair = 0; pair < gatherer->pair_count; pair++)
        if (!gatherer->finished[pair])
            QL_PUSH(gatherer->arena, gatherer->open[pair] ? &open : &untouched, pair);
    ql_backlog backlog = {.untouched = {untouched.items, untouched.count}};
    if (open.count > 0)
        find_remnants(gatherer, &open, &backlog);
    return backlog;
}

size_t ql_gatherer_finished(const ql_gatherer *gatherer)
{
    return gatherer->finished_count;
}

ql_status ql_gatherer_values(const ql_gatherer *gatherer, const ql_complex **values, ql_error *err)
{
    if (gatherer->finished_count != gatherer->pair_count)
        return ql_fail(err, QL_ERR_INTERNAL, "all work is done, but only %zu of %zu pairs are whole",
                       gatherer->finished_count, gatherer->pair_count);
    *values = gatherer->values;
    return QL_OK;
}
