#include "compile/price.h"
#include "cpu/cpu.h"

#include <math.h>

/* Runs a body in an arena that lasts no longer. */
static ql_status run_briefly(ql_status (*body)(ql_arena *, void *, ql_error *), void *context, ql_error *err)
{
    ql_arena *arena = ql_arena_create();
    ql_status status =
        arena ? ql_arena_run(arena, body, context, err) : ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    ql_arena_destroy(arena);
    return status;
}

static int compare_ids(const void *a, const void *b)
{
    return QL_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static ql_nodes roots_of(ql_arena *arena, const ql_part *part)
{
    if (!part->all_roots) {
        uint32_t *roots = QL_COPY(arena, part->roots.items, part->roots.count);
        ql_sort(roots, part->roots.count, sizeof *roots, compare_ids);
        return (ql_nodes){roots, part->roots.count};
    }
    ql_ids roots = {0};
    for (uint32_t node = 0; node < part->plan->node_count; node++)
        if (part->plan->nodes[node].slot >= 0)
            QL_PUSH(arena, &roots, node);
    return ql_nodes_of(&roots);
}

/* Sums of sizes can then not overflow. */
static ql_status check_sizes(const ql_part *part, ql_error *err)
{
    double elements = 0;
    for (size_t node = 0; node < part->plan->node_count; node++)
        elements += (double)part->plan->nodes[node].elements;
    if (elements > 0x1p55)
        return ql_fail(err, QL_ERR_INPUT, "the job's tensors have %.3g elements in all, which is too many", elements);
    if (part->pairs.count >= QL_NONE)
        return ql_fail(err, QL_ERR_INPUT, "%zu (source, separation) pairs are too many", part->pairs.count);
    return QL_OK;
}

static ql_compile_input input_of(ql_arena *arena, const ql_part *part, ql_compile_options options,
                                 ql_reuse_schedule *reuse)
{
    *reuse = ql_reuse_schedule_create(arena, &part->plan->times, part->pairs);
    if (!options.work_bytes)
        options.work_bytes = ql_cpu_work_bytes;
    if (!options.is_gpu)
        options.host_memory = 0;
    ql_compile_input input = {
        .plan = part->plan,
        .roots = roots_of(arena, part),
        .pairs = {QL_COPY(arena, part->pairs.items, part->pairs.count), part->pairs.count},
        .reuse = reuse,
        .options = options,
        .machine = ql_machine_for(&options),
    };
    input.ring_limit = options.is_gpu ? ql_ring_limit(&input) : 0;
    return input;
}

/* ---- The order of pairs ---- */

typedef struct ordering {
    const ql_plan *plan;
    const ql_compile_options *options;
    size_t *pairs;
    size_t count;
    ql_price *price; /* Of the order that is chosen, if it is wanted. */
} ordering;

static ql_compile_input input_in_order(ql_arena *arena, const ordering *o, ql_pair_order order)
{
    ql_sort_pairs(arena, &o->plan->times, order, o->pairs, o->count);
    ql_part part = {.plan = o->plan, .all_roots = true, .pairs = {o->pairs, o->count}};
    return input_of(arena, &part, *o->options, QL_NEW(arena, ql_reuse_schedule, 1));
}

static ql_hoisting hoisting_in_order(ql_arena *arena, const ordering *o, ql_pair_order order)
{
    ql_compile_input input = input_in_order(arena, o, order);
    return ql_hoist(arena, &input, INT64_MAX);
}

static ql_price price_in_order(ql_arena *arena, const ordering *o, ql_pair_order order)
{
    ql_arena *work = ql_arena_child(arena);
    ql_compile_input input = input_in_order(work, o, order);
    ql_hoisting hoisting = ql_hoist(work, &input, ql_room_to_keep(o->options));
    ql_price price = ql_hoisting_price(&input, &hoisting, ql_room_to_keep(o->options));
    ql_arena_destroy(work);
    return price;
}

/* A sweep over the sinks keeps a buffer for each source that reaches the present sink. With room for 2 of 8 such
 * sources, 4 sweeps take every 4th source each, and a pair costs what it would in a job with only those. */
static ql_pair_order order_in_passes(const ordering *o, const ql_hoisting *by_sink)
{
    const int64_t *bytes = by_sink->buffer_bytes;
    double room = (double)ql_room_to_keep(o->options) - (double)bytes[QL_ON_NOTHING] - (double)bytes[QL_ON_SINK];
    double fitting = fmax(floor(room / (double)QL_MAX(bytes[QL_ON_SOURCE], 1)), 1);
    double reaching = by_sink->runs[QL_ON_SINK] ? (double)o->count / (double)by_sink->runs[QL_ON_SINK] : 1;
    return (ql_pair_order){QL_ON_SINK, (size_t)ceil(reaching / fitting)};
}

static ql_status order_pairs(ql_arena *arena, void *context, ql_error *err)
{
    const ordering *o = context;
    QL_TRY(check_sizes(&(ql_part){.plan = o->plan, .pairs = {o->pairs, o->count}}, err));
    ql_hoisting by_sink = hoisting_in_order(arena, o, (ql_pair_order){QL_ON_SINK, 1});
    ql_hoisting by_source = hoisting_in_order(arena, o, (ql_pair_order){QL_ON_SOURCE, 1});
    ql_pair_order order = {ql_kept_bytes(&by_sink) < ql_kept_bytes(&by_source) ? QL_ON_SINK : QL_ON_SOURCE, 1};
    if (fmin(ql_kept_bytes(&by_sink), ql_kept_bytes(&by_source)) > (double)ql_room_to_keep(o->options)) {
        ql_pair_order in_passes = order_in_passes(o, &by_sink);
        if (price_in_order(arena, o, in_passes).seconds < price_in_order(arena, o, order).seconds)
            order = in_passes;
    }
    if (o->price)
        *o->price = price_in_order(arena, o, order);
    ql_sort_pairs(arena, &o->plan->times, order, o->pairs, o->count);
    return QL_OK;
}

ql_status ql_order_pairs(const ql_plan *plan, const ql_compile_options *options, size_t *pairs, size_t count,
                         ql_error *err)
{
    return run_briefly(order_pairs, &(ordering){plan, options, pairs, count, NULL}, err);
}

static ql_status price_plan(ql_arena *arena, void *context, ql_error *err)
{
    ordering *o = context;
    o->count = o->plan->times.source_count * o->plan->times.separation_count;
    o->pairs = QL_NEW(arena, size_t, o->count);
    for (size_t i = 0; i < o->count; i++)
        o->pairs[i] = i;
    return order_pairs(arena, o, err);
}

ql_status ql_price_plan(const ql_plan *plan, const ql_compile_options *options, ql_price *price, ql_error *err)
{
    return run_briefly(price_plan, &(ordering){.plan = plan, .options = options, .price = price}, err);
}

/* ---- Making one ---- */

typedef struct drafting {
    const ql_part *part;
    const ql_compile_options *options;
    ql_compiled *compiled;
    int64_t *smallest_budget;
} drafting;

static ql_status draft(ql_arena *arena, void *context, ql_error *err)
{
    drafting *job = context;
    QL_TRY(check_sizes(job->part, err));
    ql_compiled *made = job->compiled = QL_NEW(arena, ql_compiled, 1);
    made->arena = arena;
    ql_compile_input input = input_of(arena, job->part, *job->options, &made->reuse);
    QL_TRY(ql_candidate_create(arena, &input, &made->candidate, err));
    return ql_model_peak(arena, &made->candidate, &made->model_peak_bytes, err);
}

ql_status ql_compile(const ql_part *part, const ql_compile_options *options, ql_compiled **out, ql_error *err)
{
    *out = NULL;
    ql_arena *arena = ql_arena_create();
    if (!arena)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    drafting job = {part, options, NULL, NULL};
    ql_status status = ql_arena_run(arena, draft, &job, err);
    if (status == QL_OK)
        *out = job.compiled;
    else
        ql_arena_destroy(arena);
    return status;
}

void ql_compiled_destroy(ql_compiled *compiled)
{
    if (compiled)
        ql_arena_destroy(compiled->arena);
}

static ql_status find_smallest_budget(ql_arena *arena, void *context, ql_error *err)
{
    const drafting *job = context;
    QL_TRY(check_sizes(job->part, err));
    ql_reuse_schedule reuse;
    return ql_candidate_smallest_budget(arena, input_of(arena, job->part, *job->options, &reuse), job->smallest_budget,
                                        err);
}

ql_status ql_smallest_budget(const ql_part *part, const ql_compile_options *options, int64_t *bytes, ql_error *err)
{
    return run_briefly(find_smallest_budget, &(drafting){part, options, NULL, bytes}, err);
}

/* ---- Figures ---- */

/* total + times * count, or INT64_MAX if that is less. */
static int64_t add_times(int64_t total, int64_t times, int64_t count)
{
    return ql_multiply(times, count, &count) && ql_add(total, count, &total) ? total : INT64_MAX;
}

static void add_counts(ql_figures *total, int64_t times, const ql_figures *more)
{
    total->contractions = add_times(total->contractions, times, more->contractions);
    total->evictions = add_times(total->evictions, times, more->evictions);
    total->transfers = add_times(total->transfers, times, more->transfers);
    total->bytes_moved = add_times(total->bytes_moved, times, more->bytes_moved);
}

void ql_figures_add(ql_figures *total, const ql_figures *more)
{
    add_counts(total, 1, more);
    total->flops += more->flops;
    total->peak_bytes = QL_MAX(total->peak_bytes, more->peak_bytes);
    total->model_peak_bytes = QL_MAX(total->model_peak_bytes, more->model_peak_bytes);
    total->scratch_bytes = QL_MAX(total->scratch_bytes, more->scratch_bytes);
}

ql_figures ql_compiled_sizes(const ql_compiled *compiled)
{
    return (ql_figures){
        .peak_bytes = compiled->candidate.peak_bytes,
        .model_peak_bytes = compiled->model_peak_bytes,
        .scratch_bytes = compiled->candidate.bytes[QL_TIER_SCRATCH],
    };
}

static ql_figures one_run_of(const ql_phase *phase)
{
    const ql_program *program = &phase->program;
    ql_figures run = {
        .evictions = program->evictions, .transfers = program->transfers, .bytes_moved = program->bytes_moved};
    for (uint32_t i = 0; i < program->action_count; i++) {
        if (program->actions[i].kind == QL_ACTION_STEP) {
            const ql_step *step = &phase->steps.items[program->actions[i].demand->step];
            run.flops += step->flops;
            run.contractions += ql_step_contractions(step);
        }
    }
    return run;
}

typedef struct prediction {
    const ql_compiled *compiled;
    ql_pairs pairs;
    ql_figures *figures;
    double *sum_bytes;
} prediction;

static ql_status predict(ql_arena *arena, void *context, ql_error *err)
{
    const prediction *job = context;
    const ql_reuse_schedule *reuse = &job->compiled->reuse;
    const ql_candidate *candidate = &job->compiled->candidate;
    QL_TRY(ql_reuse_schedule_check(reuse, job->pairs, err));
    *job->figures = ql_compiled_sizes(job->compiled);
    long double flops = 0; /* Rounded once, like the whole number that a run counts. */
    for (ql_dependence phase = QL_ON_NOTHING; phase <= QL_ON_PAIR; phase++) {
        int64_t runs = ql_count_runs(arena, reuse, phase, candidate->hoisting.buffers[phase], job->pairs);
        ql_figures run = one_run_of(&candidate->phases[phase]);
        add_counts(job->figures, runs, &run);
        flops += (long double)runs * run.flops;
    }
    job->figures->flops = (double)flops;
    return QL_OK;
}

ql_status ql_compiled_predict(const ql_compiled *compiled, ql_pairs pairs, ql_figures *figures, ql_error *err)
{
    return run_briefly(predict, &(prediction){compiled, pairs, figures, NULL}, err);
}

static ql_status predict_sum_bytes(ql_arena *arena, void *context, ql_error *err)
{
    const prediction *job = context;
    const ql_reuse_schedule *reuse = &job->compiled->reuse;
    const ql_candidate *candidate = &job->compiled->candidate;
    QL_TRY(ql_reuse_schedule_check(reuse, job->pairs, err));
    *job->sum_bytes = 0;
    for (ql_dependence phase = QL_ON_NOTHING; phase <= QL_ON_PAIR; phase++) {
        double runs = (double)ql_count_runs(arena, reuse, phase, candidate->hoisting.buffers[phase], job->pairs);
        QL_FOR_NODES (node, candidate->phases[phase].order)
            *job->sum_bytes += runs * ql_node_sum_bytes(&candidate->input, node);
    }
    return QL_OK;
}

ql_status ql_compiled_sum_bytes(const ql_compiled *compiled, ql_pairs pairs, double *bytes, ql_error *err)
{
    return run_briefly(predict_sum_bytes, &(prediction){compiled, pairs, NULL, bytes}, err);
}
