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

/* The account of one pass. */
typedef struct account {
    ql_arena *arena;
    const ql_diagrams *diagrams;
    const ql_plan *plan;
    ql_journal journal;
    uint64_t plan_hash; /* 0 until it is needed. */

    size_t first_pair; /* In the journal. */
    size_t pair_count, finished_count;
    bool *finished;
    open_pair **open; /* By pair; mostly NULL. */
    ql_complex *values, *registers;
    QL_VEC(unsaved_trees) unsaved;
} account;

struct ql_gatherer {
    ql_arena *arena;
    ql_journal journal;
    account *passes;
    size_t pass_count;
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

static uint64_t plan_hash(account *a)
{
    if (!a->plan_hash)
        a->plan_hash = ql_plan_hash(a->plan);
    return a->plan_hash;
}

static ql_complex *values_of(const account *a, size_t pair)
{
    return a->values + pair * (size_t)a->plan->value_count;
}

static void close_pair(account *a, size_t pair)
{
    if (a->open[pair])
        ql_arena_destroy(a->open[pair]->arena);
    a->open[pair] = NULL;
    a->finished[pair] = true;
    a->finished_count++;
}

static ql_status refuse_value(const account *a, ql_pair pair, int64_t value, ql_error *err)
{
    const ql_target *owner = NULL;
    for (size_t i = 0; i < a->diagrams->target_count; i++) {
        const ql_target *target = &a->diagrams->targets[i];
        if (target->tensor == QL_NONE && target->offset <= value && (!owner || target->offset > owner->offset))
            owner = target;
    }
    return ql_fail_at(err, owner ? owner->place : (ql_place){0},
                      "correlator `%s` is not finite at source %" PRId64 ", separation %" PRId64
                      ": its numbers overflow; rescale the tensors, or use double precision if this was single",
                      owner ? owner->name : "?", pair.source, pair.separation);
}

static ql_status assemble(account *a, size_t pair, const ql_complex *slots, ql_error *err)
{
    const ql_plan *plan = a->plan;
    ql_pair times = ql_pair_at(&plan->times, pair);
    ql_complex *values = values_of(a, pair);
    memcpy(a->registers, slots, (size_t)plan->slot_count * sizeof *slots);
    ql_plan_assemble(plan, pair, a->registers, values);
    for (int64_t i = 0; i < plan->value_count; i++)
        if (!isfinite(creal(values[i])) || !isfinite(cimag(values[i])))
            return refuse_value(a, times, i, err);
    close_pair(a, pair);
    return QL_OK;
}

static ql_status add_trees(account *a, size_t pair, ql_nodes roots, const ql_complex *slots, ql_error *err)
{
    const ql_plan *plan = a->plan;
    open_pair *open = a->open[pair];
    if (!open) {
        ql_arena *arena = ql_arena_child(a->arena);
        open = QL_NEW(arena, open_pair, 1);
        *open = (open_pair){arena, QL_NEW(arena, ql_complex, (size_t)plan->slot_count),
                            QL_NEW(arena, bool, plan->node_count), 0};
        a->open[pair] = open;
    }
    QL_FOR_NODES (root, roots) {
        const ql_node *node = &plan->nodes[root];
        memcpy(open->slots + node->slot, slots, (size_t)node->elements * sizeof *slots);
        slots += node->elements;
        open->filled += open->has_root[root] ? 0 : node->elements;
        open->has_root[root] = true;
    }
    return open->filled == plan->slot_count ? assemble(a, pair, open->slots, err) : QL_OK;
}

typedef struct entering {
    account *account;
    const ql_part *part;
    size_t pair;
    const ql_complex *slots;
} entering;

static ql_status enter(ql_arena *arena, void *context, ql_error *err)
{
    const entering *e = context;
    account *a = e->account;
    if (e->part->all_roots)
        QL_TRY(assemble(a, e->pair, e->slots, err));
    else
        QL_TRY(add_trees(a, e->pair, e->part->roots, e->slots, err));
    if (!a->journal.append)
        return QL_OK;
    if (!a->finished[e->pair]) {
        QL_PUSH(arena, &a->unsaved, (unsaved_trees){e->pair, e->part->roots});
        return QL_OK;
    }
    ql_record record = {.pair = a->first_pair + e->pair,
                        .numbers = values_of(a, e->pair),
                        .number_count = (size_t)a->plan->value_count};
    return a->journal.append(a->journal.context, &record, err);
}

ql_status ql_gatherer_enter(ql_gatherer *gatherer, const ql_costed_part *part, size_t pair, const ql_complex *slots,
                            ql_error *err)
{
    return ql_arena_run(gatherer->arena, enter, &(entering){&gatherer->passes[part->pass], &part->part, pair, slots},
                        err);
}

static ql_status save_trees(account *a, ql_error *err)
{
    QL_EACH (const unsaved_trees, trees, &a->unsaved) {
        const open_pair *open = a->open[trees->pair];
        if (!open)
            continue;
        ql_record record = {.pair = a->first_pair + trees->pair,
                            .plan_hash = plan_hash(a),
                            .roots = trees->roots.items,
                            .root_count = trees->roots.count,
                            .numbers = a->registers,
                            .number_count = ql_gather_slots(a->plan, trees->roots, open->slots, a->registers)};
        QL_TRY(a->journal.append(a->journal.context, &record, err));
    }
    a->unsaved.count = 0;
    return QL_OK;
}

ql_status ql_gatherer_save(ql_gatherer *gatherer, bool durable, ql_error *err)
{
    if (!gatherer->journal.append)
        return QL_OK;
    for (size_t pass = 0; pass < gatherer->pass_count; pass++)
        QL_TRY(save_trees(&gatherer->passes[pass], err));
    return gatherer->journal.flush(gatherer->journal.context, durable, err);
}

static bool fits_plan(account *a, const ql_record *record)
{
    if (record->plan_hash != plan_hash(a))
        return false;
    size_t slots = 0;
    for (size_t i = 0; i < record->root_count; i++) {
        uint32_t root = record->roots[i];
        if (root >= a->plan->node_count || a->plan->nodes[root].slot < 0)
            return false;
        slots += (size_t)a->plan->nodes[root].elements;
    }
    return slots == record->number_count;
}

/* What does not fit is left out, and so computed again. */
static ql_status restore(account *a, const ql_record *record, ql_error *err)
{
    uint64_t pair = record->pair - a->first_pair;
    if (record->pair < a->first_pair || pair >= a->pair_count || a->finished[pair])
        return QL_OK;
    if (record->root_count > 0 && fits_plan(a, record))
        return add_trees(a, pair, (ql_nodes){record->roots, record->root_count}, record->numbers, err);
    if (record->root_count == 0 && record->number_count == (size_t)a->plan->value_count) {
        memcpy(values_of(a, pair), record->numbers, record->number_count * sizeof *record->numbers);
        close_pair(a, pair);
    }
    return QL_OK;
}

static account open_account(const ql_gatherer *gatherer, const ql_diagrams *diagrams, const ql_plan *plan)
{
    ql_arena *arena = gatherer->arena;
    size_t pairs = plan->times.source_count * plan->times.separation_count;
    account a = {
        arena, diagrams, plan, gatherer->journal, .first_pair = ql_gatherer_pairs(gatherer), .pair_count = pairs};
    a.finished = QL_NEW(arena, bool, pairs);
    a.open = QL_NEW(arena, open_pair *, pairs);
    a.values = ql_arena_alloc(arena, pairs, (size_t)plan->value_count * sizeof *a.values);
    a.registers = QL_NEW(arena, ql_complex, (size_t)plan->register_count);
    return a;
}

ql_status ql_gatherer_create(ql_arena *arena, const ql_diagrams *diagrams, const ql_plan *plans, size_t pass_count,
                             ql_journal journal, ql_gatherer **out, ql_error *err)
{
    ql_gatherer *gatherer = *out = QL_NEW(arena, ql_gatherer, 1);
    *gatherer = (ql_gatherer){arena, journal, QL_NEW(arena, account, pass_count), 0};
    for (size_t pass = 0; pass < pass_count; gatherer->pass_count = ++pass)
        gatherer->passes[pass] = open_account(gatherer, &diagrams[pass], &plans[pass]);
    for (const ql_record *record; journal.replay;) {
        QL_TRY(journal.replay(journal.context, &record, err));
        if (!record)
            break;
        for (size_t pass = 0; pass < pass_count; pass++)
            QL_TRY(restore(&gatherer->passes[pass], record, err));
    }
    return QL_OK;
}

typedef QL_VEC(size_t) pair_list;

/* Numbers the roots so that two have the same number if the same open pairs lack them. Returns how many there are. */
static size_t classify_roots(const account *a, ql_nodes roots, const pair_list *open, uint32_t *class)
{
    size_t count = 1;
    QL_EACH (const size_t, pair, open) {
        ql_arena *scratch = ql_arena_child(a->arena);
        ql_numbering finer = {0};
        QL_FOR_NODES (root, roots)
            class[root] = ql_number(scratch, &finer, 2 * (uint64_t) class[root] + a->open[*pair]->has_root[root]);
        count = finer.keys.count;
        ql_arena_destroy(scratch);
    }
    return count;
}

/* The earlier run's parts come back here, each with the pairs that it had not reached. */
static void find_remnants(const account *a, const pair_list *open, ql_backlog *backlog)
{
    ql_arena *arena = a->arena;
    ql_ids roots = {0};
    for (uint32_t node = 0; node < a->plan->node_count; node++)
        if (a->plan->nodes[node].slot >= 0)
            QL_PUSH(arena, &roots, node);
    uint32_t *class = QL_NEW(arena, uint32_t, a->plan->node_count);
    size_t class_count = classify_roots(a, ql_nodes_of(&roots), open, class);
    ql_ids *members = QL_NEW(arena, ql_ids, class_count);
    QL_FOR_NODES (root, roots)
        QL_PUSH(arena, &members[class[root]], root);

    ql_part *remnants = QL_NEW(arena, ql_part, class_count);
    backlog->remnants = remnants;
    for (const ql_ids *trees = members; trees < members + class_count; trees++) {
        pair_list lacking = {0};
        QL_EACH (const size_t, pair, open)
            if (trees->count > 0 && !a->open[*pair]->has_root[trees->items[0]])
                QL_PUSH(arena, &lacking, *pair);
        if (lacking.count > 0)
            remnants[backlog->remnant_count++] =
                (ql_part){.roots = ql_nodes_of(trees), .pairs = {lacking.items, lacking.count}};
    }
}

static ql_backlog backlog_of(const account *a)
{
    pair_list untouched = {0}, open = {0};
    for (size_t pair = 0; pair < a->pair_count; pair++)
        if (!a->finished[pair])
            QL_PUSH(a->arena, a->open[pair] ? &open : &untouched, pair);
    ql_backlog backlog = {.untouched = {untouched.items, untouched.count}};
    if (open.count > 0)
        find_remnants(a, &open, &backlog);
    return backlog;
}

const ql_backlog *ql_gatherer_backlogs(const ql_gatherer *gatherer)
{
    ql_backlog *backlogs = QL_NEW(gatherer->arena, ql_backlog, gatherer->pass_count);
    size_t untouched = 0;
    for (size_t pass = 0; pass < gatherer->pass_count; pass++) {
        backlogs[pass] = backlog_of(&gatherer->passes[pass]);
        untouched += backlogs[pass].untouched.count;
    }
    return untouched < ql_gatherer_pairs(gatherer) ? backlogs : NULL;
}

size_t ql_gatherer_pairs(const ql_gatherer *gatherer)
{
    const account *last = gatherer->pass_count ? &gatherer->passes[gatherer->pass_count - 1] : NULL;
    return last ? last->first_pair + last->pair_count : 0;
}

size_t ql_gatherer_finished(const ql_gatherer *gatherer)
{
    size_t finished = 0;
    for (size_t pass = 0; pass < gatherer->pass_count; pass++)
        finished += gatherer->passes[pass].finished_count;
    return finished;
}

ql_status ql_gatherer_values(const ql_gatherer *gatherer, size_t pass, const ql_complex **values, ql_error *err)
{
    const account *a = &gatherer->passes[pass];
    if (a->finished_count != a->pair_count)
        return ql_fail(err, QL_ERR_INTERNAL, "all work is done, but only %zu of %zu pairs are whole", a->finished_count,
                       a->pair_count);
    *values = a->values;
    return QL_OK;
}
