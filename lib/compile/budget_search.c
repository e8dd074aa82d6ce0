/* Shares the budget out between hoisted tensors, working space and reading ahead. */
#include "compile/budget_search.h"

#include "base/text.h"
#include "compile/stripes.h"
#include "lower/fuse.h"
#include "memory/precedence.h"

#include <inttypes.h>
#include <math.h>

enum { READ_AHEAD_SHARE = 16 }; /* Of the budget, or of the pool. */

/* The ring that feeds a device holds two pairs' leaves, or enough large ones to occupy a socket's readers. */
enum { RING_PAIRS = 2, RING_LEAVES = 12, FEWEST_RING_LEAVES = 4, USUAL_RING_LIMIT = 1 << 30 };

/* What the search for an order takes, as shares of one pair's time. */
static const double AMPLE_SEARCH = 0.02, TRIAL_SEARCH = 0.002;
/* Short of memory it goes on for this share of the time that the transfers take, for at most so many pairs. */
static const double FINAL_SEARCH = 0.05, PAIRS_SEARCHED_FOR = 16;
static const double HEAVY_TRAFFIC = 0.03; /* Of the time. */

enum { MOST_TRIED = 8000000 }; /* Nodes and terms, in all the candidates that compete. */

enum { FEWEST_STRIPES = 4, MOST_STRIPES = 64, SMALLEST_STRIPE = 128 << 10 }; /* The last in bytes. */
static const double STRIPED_SHARE = 0.5;

enum { SMALLEST_FUSED_SUM = 1 << 16 }; /* Elements. */

/* What a candidate may take of the budget, apart from the roots and the working space. */
typedef struct allowance {
    int64_t kept, read_ahead; /* INT64_MAX for `kept` lifts the budget. */
    double search_share;
    bool smallest_steps; /* Order and lower as if there were no room, whatever the budget. */
} allowance;

uint32_t ql_stored_leaf_of(const ql_plan *plan, const ql_phase *phase, const ql_action *action)
{
    if (action->kind != QL_ACTION_READ)
        return QL_NONE;
    uint32_t node = phase->node_of[action->tensor];
    return plan->nodes[node].kind == QL_NODE_STORED ? node : QL_NONE;
}

/* The leaves that a pair begins with, as far as they fit. With `at_least_one`, the first always does. */
static int64_t first_reads(const ql_candidate *candidate, int64_t limit, bool at_least_one)
{
    const ql_compile_input *input = &candidate->input;
    int64_t most = 0;
    for (ql_dependence which = QL_ON_SOURCE; which <= QL_ON_PAIR && input->pairs.count > 1; which++) {
        const ql_phase *phase = &candidate->phases[which];
        int64_t bytes = 0;
        for (uint32_t i = 0; i < phase->program.action_count; i++) {
            uint32_t leaf = ql_stored_leaf_of(input->plan, phase, &phase->program.actions[i]);
            int64_t more = leaf == QL_NONE ? 0 : ql_aligned(ql_node_bytes(input, leaf));
            if (bytes + more > limit && !(at_least_one && bytes == 0))
                break;
            bytes += more;
        }
        most = QL_MAX(most, bytes);
    }
    return most;
}

int64_t ql_ring_limit(const ql_compile_input *input)
{
    double limit = USUAL_RING_LIMIT;
    for (uint32_t node = 0; node < input->plan->node_count; node++)
        if (input->plan->nodes[node].kind != QL_NODE_COMPUTED)
            limit = fmax(limit, FEWEST_RING_LEAVES * (double)ql_node_bytes(input, node));
    int64_t host_memory = input->options.host_memory;
    return (int64_t)fmin(limit, host_memory > 0 ? (double)host_memory / 4 : 0x1p61);
}

/* Sizes the ring that feeds a device with memory of its own, and mirrors it in the pool if the budget has room. */
static void add_ring(ql_candidate *candidate)
{
    const ql_compile_options *options = &candidate->input.options;
    double one_pair = 0, all_pairs = 0, largest = QL_ALIGNMENT;
    for (int which = 0; which < QL_PHASES; which++) {
        const ql_program *program = &candidate->phases[which].program;
        for (uint32_t i = 0; i < program->action_count; i++) {
            if (program->actions[i].kind != QL_ACTION_READ)
                continue;
            double bytes = (double)ql_aligned(program->tensors[program->actions[i].tensor].bytes);
            one_pair += bytes;
            all_pairs += bytes * (double)candidate->hoisting.runs[which];
            largest = fmax(largest, bytes);
        }
    }
    double limit = (double)candidate->input.ring_limit;
    double wanted = fmin(fmax(RING_PAIRS * one_pair, RING_LEAVES * largest), fmin(all_pairs, limit));
    candidate->read_ahead_bytes = ql_aligned((int64_t)fmax(wanted, largest));

    int64_t end = ql_aligned(candidate->bytes[QL_TIER_POOL]);
    bool has_room = options->memory == 0 || candidate->read_ahead_bytes <= options->memory - end;
    candidate->mirror = has_room && all_pairs > 0 && candidate->input.pairs.count > 1 ? end : QL_NOWHERE;
    if (candidate->mirror != QL_NOWHERE)
        candidate->bytes[QL_TIER_POOL] = end + candidate->read_ahead_bytes;
}

static void place_phases(ql_arena *arena, int64_t capacity, ql_candidate *candidate)
{
    const ql_compile_input *input = &candidate->input;
    const int64_t *homes = candidate->persistent.bytes;
    ql_memory_options options = {
        .capacity = capacity,
        .host_capacity = ql_host_tier_limit(input) - homes[QL_TIER_HOST],
        .eviction = input->options.eviction,
        .machine = input->machine,
    };
    for (int which = 0; which < QL_PHASES; which++) {
        ql_phase *phase = &candidate->phases[which];
        phase->program = ql_program_create(arena, &phase->workload, &options);
        if (input->options.is_gpu)
            ql_gather_steps(arena, &phase->program, QL_LONGEST_STRETCH);
        double runs = (double)candidate->hoisting.runs[which];
        candidate->seconds += runs * phase->program.seconds;
        candidate->transfer_seconds += runs * (double)phase->program.bytes_moved / input->machine.load_bytes;
        candidate->evicts |= phase->program.evictions > 0;
        for (int tier = 0; tier < QL_TIER_COUNT; tier++)
            candidate->bytes[tier] = QL_MAX(candidate->bytes[tier], homes[tier] + phase->program.bytes[tier]);
    }
}

/* Completes a candidate that has its hoisting and persistent memory. If its working space is too small, its seconds are
 * infinite, and its peak is what it would need. */
static ql_status complete(ql_arena *arena, const allowance *allowed, ql_candidate *candidate, ql_error *err)
{
    const ql_compile_input *input = &candidate->input;
    bool is_ample = allowed->kept == INT64_MAX, is_separate = input->options.is_gpu;
    int64_t for_reading = allowed->read_ahead;
    if (is_separate) /* A mirror of part of the ring would be of no use. */
        for_reading = for_reading >= USUAL_RING_LIMIT ? USUAL_RING_LIMIT : 0;
    int64_t taken = candidate->persistent.bytes[QL_TIER_POOL] + for_reading, needed = 0;
    int64_t capacity = is_ample ? INT64_MAX : input->options.memory - taken;
    ql_phase_limits limits = {allowed->smallest_steps ? 0 : QL_MAX(capacity, 0), allowed->search_share};
    for (ql_dependence which = QL_ON_NOTHING; which <= QL_ON_PAIR; which++) {
        ql_phase *phase = &candidate->phases[which];
        QL_TRY(ql_compile_phase(arena, input, &candidate->hoisting, &candidate->persistent, which, limits, phase, err));
        int64_t smallest = ql_smallest_capacity(&phase->workload);
        needed = QL_MAX(needed, smallest);
    }
    if (needed > capacity) {
        candidate->seconds = INFINITY;
        candidate->peak_bytes = taken + needed;
        return QL_OK;
    }
    place_phases(arena, capacity, candidate);
    int64_t pool = candidate->bytes[QL_TIER_POOL];
    if (is_separate)
        add_ring(candidate);
    else
        candidate->read_ahead_bytes =
            first_reads(candidate, is_ample ? pool / READ_AHEAD_SHARE : for_reading, is_ample);
    candidate->peak_bytes = candidate->bytes[QL_TIER_POOL] + (is_separate ? 0 : candidate->read_ahead_bytes);
    return QL_OK;
}

static ql_status candidate_amply(ql_arena *arena, const ql_compile_input *input, ql_hoisting hoisting,
                                 ql_candidate *candidate, bool *fits, ql_error *err)
{
    int64_t budget = input->options.memory;
    *candidate = (ql_candidate){.input = *input, .hoisting = hoisting};
    double kept = ql_kept_bytes(&candidate->hoisting);
    *fits = false;
    if (budget > 0 && kept > (double)budget)
        return QL_OK;
    if (kept > 0x1p61)
        return ql_fail(err, QL_ERR_INPUT, "the tensors kept from pair to pair take %s", ql_bytes_text(kept).text);
    candidate->persistent = ql_place_persistent(arena, input, &candidate->hoisting, INT64_MAX);
    QL_TRY(complete(arena, &(allowance){INT64_MAX, 0, AMPLE_SEARCH, false}, candidate, err));
    *fits = budget == 0 || candidate->peak_bytes <= budget;
    return QL_OK;
}

/* ---- Short of memory: candidates compete by their estimated time ---- */

typedef struct comparison {
    ql_arena *arena;
    ql_candidate best; /* While none fits, the last. */
    allowance best_allowance;
    ql_arena *best_arena;
    double tried; /* The sizes of the candidates so far. */
} comparison;

static double size_of(const ql_plan *plan)
{
    return (double)plan->node_count + (double)plan->term_count;
}

/* Each candidate is ordered and lowered whole, so a very large plan gets few once one fits. */
static bool can_afford(const comparison *c, double size)
{
    return isinf(c->best.seconds) || c->tried + size <= MOST_TRIED;
}

static ql_candidate candidate_keeping(ql_arena *arena, const ql_compile_input *input, int64_t kept)
{
    ql_candidate candidate = {.input = *input, .hoisting = ql_hoist(arena, input, kept)};
    candidate.persistent = ql_place_persistent(arena, input, &candidate.hoisting, kept);
    return candidate;
}

/* Takes over `trial`, the arena of a candidate that has its persistent memory. */
static ql_status consider(comparison *c, ql_arena *trial, ql_candidate candidate, allowance allowed, ql_error *err)
{
    QL_TRY(complete(trial, &allowed, &candidate, err));
    c->tried += size_of(candidate.input.plan);
    if (candidate.seconds > c->best.seconds) {
        ql_arena_destroy(trial);
        return QL_OK;
    }
    ql_arena_destroy(c->best_arena);
    *c = (comparison){c->arena, candidate, allowed, trial, c->tried};
    return QL_OK;
}

/* The last has all the working space there is. */
static ql_status try_shares(comparison *c, const ql_compile_input *input, ql_error *err)
{
    int64_t budget = input->options.memory, last_kept = -1;
    int64_t read_ahead = input->pairs.count > 1 ? budget / READ_AHEAD_SHARE : 0;
    for (int quarters = 3; quarters >= 0 && can_afford(c, size_of(input->plan)); quarters--) {
        allowance allowed = {budget / 4 * quarters, quarters ? read_ahead : 0, TRIAL_SEARCH, false};
        ql_arena *trial = ql_arena_child(c->arena);
        ql_candidate candidate = candidate_keeping(trial, input, allowed.kept);
        bool is_new = candidate.persistent.bytes[QL_TIER_POOL] != last_kept || allowed.read_ahead != read_ahead;
        last_kept = candidate.persistent.bytes[QL_TIER_POOL];
        if (is_new)
            QL_TRY(consider(c, trial, candidate, allowed, err));
        else
            ql_arena_destroy(trial);
    }
    return QL_OK;
}

static bool is_traffic_heavy(const ql_candidate *candidate)
{
    return candidate->evicts && candidate->transfer_seconds > HEAVY_TRAFFIC * candidate->seconds;
}

/* The count of stripes must divide an index's range, so each is tried until one does. Then it doubles. */
static ql_status try_stripes(comparison *c, const ql_compile_input *input, ql_error *err)
{
    int64_t least_elements = SMALLEST_STRIPE / (int64_t)ql_element_bytes(input->options.precision);
    for (int64_t count = FEWEST_STRIPES;
         count <= MOST_STRIPES && is_traffic_heavy(&c->best) && can_afford(c, (double)count * size_of(input->plan));) {
        ql_arena *trial = ql_arena_child(c->arena);
        ql_striped_plan *striped = QL_NEW(trial, ql_striped_plan, 1);
        ql_striping striping = {count, STRIPED_SHARE, least_elements};
        if (!ql_stripe_plan(trial, input->plan, input->roots, striping, striped)) {
            ql_arena_destroy(trial);
            count++;
            continue;
        }
        ql_compile_input changed = *input;
        changed.plan = &striped->plan;
        changed.roots = striped->roots;
        QL_TRY(consider(c, trial, candidate_keeping(trial, &changed, c->best_allowance.kept), c->best_allowance, err));
        count *= 2;
    }
    return QL_OK;
}

static ql_status search_longer(comparison *c, ql_error *err)
{
    allowance allowed = c->best_allowance;
    double pairs = fmin((double)c->best.input.pairs.count, PAIRS_SEARCHED_FOR);
    allowed.search_share = FINAL_SEARCH * pairs * c->best.transfer_seconds / c->best.seconds;
    ql_arena *trial = ql_arena_child(c->arena);
    ql_candidate candidate = {.input = c->best.input, .hoisting = c->best.hoisting, .persistent = c->best.persistent};
    QL_TRY(complete(trial, &allowed, &candidate, err));
    if (candidate.seconds < c->best.seconds)
        c->best = candidate; /* It leans on the old best, whose arena therefore stays. */
    else
        ql_arena_destroy(trial);
    return QL_OK;
}

/* The other candidates fuse steps by the budget, so what they lack says nothing of another budget. This one needs the
 * same in all. */
static ql_status consider_smallest(comparison *c, const ql_compile_input *input, ql_error *err)
{
    ql_arena *trial = ql_arena_child(c->arena);
    return consider(c, trial, candidate_keeping(trial, input, 0), (allowance){0, 0, TRIAL_SEARCH, true}, err);
}

ql_status ql_candidate_smallest_budget(ql_arena *arena, ql_compile_input input, int64_t *bytes, ql_error *err)
{
    comparison c = {arena, .best.seconds = INFINITY};
    input.options.memory = 1;
    QL_TRY(consider_smallest(&c, &input, err));
    *bytes = c.best.peak_bytes;
    return QL_OK;
}

static ql_status candidate_thriftily(ql_arena *arena, const ql_compile_input *input, ql_candidate *candidate,
                                     ql_error *err)
{
    comparison c = {arena, .best.seconds = INFINITY};
    QL_TRY(try_shares(&c, input, err));
    if (isinf(c.best.seconds))
        QL_TRY(consider_smallest(&c, input, err));
    if (isinf(c.best.seconds))
        return ql_fail(err, QL_ERR_INPUT,
                       "a memory budget of %s is too small for this job: the smallest that will do is %" PRId64
                       " bytes (%s)",
                       ql_bytes_text((double)input->options.memory).text, c.best.peak_bytes,
                       ql_bytes_text((double)c.best.peak_bytes).text);
    if (input->options.scheduler == QL_SCHEDULER_AUTO) {
        QL_TRY(try_stripes(&c, input, err));
        if (is_traffic_heavy(&c.best) && can_afford(&c, size_of(c.best.input.plan)))
            QL_TRY(search_longer(&c, err));
    }
    *candidate = c.best;
    return QL_OK;
}

/* Only for a GPU with ample memory: on the CPU the flops would cost more than the sums, and stripes need the traces. In
 * single precision, the plan's powers of two keep only its own nodes in range. */
static ql_compile_input with_sums_fused(ql_arena *arena, const ql_compile_input *input)
{
    const ql_machine *machine = &input->machine;
    ql_fusing fusing = {(machine->flops / 8) / (machine->memory_bytes / sizeof(ql_complex)), SMALLEST_FUSED_SUM};
    ql_fused_plan *fused = QL_NEW(arena, ql_fused_plan, 1);
    ql_compile_input changed = *input;
    if (input->options.is_gpu && input->options.precision == QL_DOUBLE &&
        ql_fuse_sums(arena, input->plan, input->roots, fusing, fused)) {
        changed.plan = &fused->plan;
        changed.roots = fused->roots;
    }
    return changed;
}

ql_status ql_candidate_create(ql_arena *arena, const ql_compile_input *input, ql_candidate *candidate, ql_error *err)
{
    ql_arena *trial = ql_arena_child(arena);
    bool fits;
    ql_compile_input fused = with_sums_fused(trial, input);
    QL_TRY(candidate_amply(trial, &fused, ql_hoist(trial, &fused, INT64_MAX), candidate, &fits, err));
    if (fits)
        return QL_OK;
    ql_hoisting within = ql_hoist(trial, &fused, ql_room_to_keep(&input->options));
    if (within.repeats_times)
        QL_TRY(candidate_amply(trial, &fused, within, candidate, &fits, err));
    if (fits)
        return QL_OK;
    ql_arena_destroy(trial);
    return candidate_thriftily(arena, input, candidate, err);
}
