#include "app/print/plan_summary.h"

#include "app/cli/messages.h"
#include "app/print/plan_shapes.h"
#include "app/session/report.h"
#include "base/text.h"
#include "io/common/phrase.h"

#include <inttypes.h>
#include <stdarg.h>

enum { RANKS_LISTED = 16 };

QL_PRINTF(2, 3) static void print_fact(const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("  %-30s", label);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

static void print_job(const ql_explanation *e)
{
    int64_t correlators = 0, values = 0;
    double pairings = 0;
    for (size_t pass = 0; pass < e->plan->count; pass++) {
        const ql_expansion *expansion = &e->work->contracted->expansions[pass];
        for (size_t c = 0; c < expansion->correlator_count; c++)
            correlators += !ql_is_one_point(expansion->correlators[c].name);
        pairings += expansion->pairings;
        values += e->plan->plans[pass].value_count;
    }
    printf("Job\n");
    print_fact("correlators", "%s, with %s value%s for each pair", ql_count_text(correlators).text,
               ql_count_text(values).text, plural(values));
    for (size_t pass = 0; pass < e->plan->count; pass++) {
        const ql_times *times = &e->plan->plans[pass].times;
        int64_t sources = (int64_t)times->source_count, separations = (int64_t)times->separation_count;
        print_fact(pass ? "" : "pairs", "%s: %" PRId64 " source%s x %" PRId64 " separation%s",
                   ql_count_text(sources * separations).text, sources, plural(sources), separations,
                   plural(separations));
    }
    ql_plan_total total = ql_job_plan_total(e->plan);
    print_fact("Wick pairings", "%s for each pair", ql_large_count_text(pairings).text);
    print_fact("diagrams", "%s after merging, in %s famil%s", ql_count_text(total.diagrams).text,
               ql_count_text(total.families).text, total.families == 1 ? "y" : "ies");
    print_fact("plan", "%s tensors, made in %s", ql_count_text(total.nodes).text,
               ql_duration_text(e->forecast.plan_seconds).text);
}

/* All those of channels, whose sizes the user has yet to learn, and the first few of the others. */
static void print_matrices(const ql_job *job)
{
    enum { LISTED = 32 };
    int64_t count = 0, unlisted = 0;
    for (const ql_request *request = job->requests; request < job->requests + job->request_count; request++) {
        if (!request->is_matrix || *request->name == '/') /* The latter are one-point functions. */
            continue;
        if (!count++)
            printf("\nMatrices\n");
        if (count > LISTED && !request->quantum_numbers) {
            unlisted++;
            continue;
        }
        size_t rows = request->rows.count, columns = request->columns.count ? request->columns.count : rows;
        printf("  %-29s %zu x %zu", ql_shown(request->name).text, rows, columns);
        printf(request->copies > 1 ? ", the mean of %zu\n" : "\n", request->copies);
    }
    if (unlisted)
        printf("  and %s more\n", ql_count_text(unlisted).text);
}

static void print_flops(const char *label, double flops, double planned)
{
    char ratio[64] = "";
    if (planned > 0 && flops > 1.005 * planned)
        snprintf(ratio, sizeof ratio, "%.*f times as many", flops < 10 * planned ? 2 : 0, flops / planned);
    print_fact(label, "%-*s%s", *ratio ? 14 : 0, ql_amount_text(flops, "flop").text, ratio);
}

static void print_arithmetic(ql_arena *arena, const ql_explanation *e, const ql_figures *total)
{
    double within_pairs = 0, least = 0;
    for (const ql_costed_part *part = e->split->parts; part < e->split->parts + e->split->part_count; part++) {
        if (part > e->split->parts && part->pass == part[-1].pass)
            continue;
        const ql_plan *plan = part->part.plan;
        ql_by_dependence flops = {{0}}, runs = ql_runs_for(arena, &plan->times, part->part.pairs);
        for (uint32_t node = 0; node < plan->node_count; node++) {
            flops.of[plan->nodes[node].dependence] += ql_node_flops(plan, node);
            within_pairs += ql_node_flops(plan, node) * runs.of[QL_ON_PAIR];
        }
        least += ql_total_work(&flops, &runs);
        ql_print_shapes(arena, plan, &runs, ql_total_work(&flops, &runs));
    }

    printf("\nFlops\n");
    print_flops("without sharing", ql_job_plan_total(e->plan).unshared_flops, total->flops);
    print_flops("shared within each pair", within_pairs, total->flops);
    print_flops("shared between pairs too", least, total->flops);
    char repeats[96] = "";
    if (total->flops > 1.001 * least)
        snprintf(repeats, sizeof repeats, "; %.1f%% is repeated %s", 100 * (1 - least / total->flops),
                 e->split->stretch_count > e->plan->count ? "by ranks or parts, or to save memory or traffic"
                                                          : "to save memory or traffic");
    print_fact("this run", "%s in %s contractions%s", ql_amount_text(total->flops, "flop").text,
               ql_count_text(total->contractions).text, repeats);
}

static void print_memory(const ql_explanation *e, const ql_figures *total)
{
    printf("\nMemory%s\n", e->forecast.rank_count > 1 ? " (sizes on the fullest rank, traffic of all)" : "");
    print_fact("budget", "%s%s", e->forecast.memory ? ql_bytes_text((double)e->forecast.memory).text : "none",
               e->budget_origin);
    print_fact("peak", "%s", ql_bytes_text((double)total->peak_bytes).text);
    print_fact("peak of the order alone", "%s", ql_bytes_text((double)total->model_peak_bytes).text);
    print_fact("traffic", "%s in %s transfer%s, with %s eviction%s", ql_bytes_text((double)total->bytes_moved).text,
               ql_count_text(total->transfers).text, plural(total->transfers), ql_count_text(total->evictions).text,
               plural(total->evictions));
    print_fact("sums and permutes", "%s read and written", ql_bytes_text(e->forecast.sum_bytes).text);
    if (total->scratch_bytes > 0)
        print_fact("scratch file", "%s", ql_bytes_text((double)total->scratch_bytes).text);
    print_fact("output", "%s", ql_bytes_text(ql_job_plan_total(e->plan).values * sizeof(ql_complex)).text);
}

static void print_rank(const ql_outcome *forecast, int rank, const char *note)
{
    const ql_rank_figures *own = &forecast->ranks[rank].figures;
    const ql_figures *f = &own->counters.figures;
    printf("  %6d %8" PRId64 " %13s %11s %11s %13s%s\n", rank, own->pairs, ql_amount_text(f->flops, "flop").text,
           ql_bytes_text((double)f->peak_bytes).text, ql_bytes_text((double)f->bytes_moved).text,
           ql_duration_text(own->run_seconds).text, note);
}

static void print_ranks(const ql_outcome *forecast)
{
    int slowest = 0, fastest = 0, fullest = 0, busy = QL_MIN(forecast->parts * forecast->blocks, forecast->rank_count);
    for (int rank = 1; rank < busy; rank++) {
        const ql_rank_figures *own = &forecast->ranks[rank].figures;
        if (own->run_seconds > forecast->ranks[slowest].figures.run_seconds)
            slowest = rank;
        if (own->run_seconds < forecast->ranks[fastest].figures.run_seconds)
            fastest = rank;
        if (own->counters.figures.peak_bytes > forecast->ranks[fullest].figures.counters.figures.peak_bytes)
            fullest = rank;
    }
    printf("\nRanks\n");
    print_fact("split", "%d part%s of the trees x %d block%s of pairs", forecast->parts, plural(forecast->parts),
               forecast->blocks, plural(forecast->blocks));
    print_fact("with work", "%d of %d", busy, forecast->rank_count);
    printf("  %6s %8s %13s %11s %11s %13s\n", "rank", "pairs", "flops", "peak", "traffic", "time");
    if (busy > RANKS_LISTED) {
        print_rank(forecast, slowest, "  the slowest");
        print_rank(forecast, fastest, "  the fastest");
        print_rank(forecast, fullest, "  the fullest; --report lists all");
        return;
    }
    for (int rank = 0; rank < busy; rank++)
        print_rank(forecast, rank, "");
}

/* Work is saved when a rank finishes a pair of its part. */
static double longest_unit(const ql_outcome *forecast)
{
    double longest = 0;
    for (const ql_rank_outcome *rank = forecast->ranks; rank < forecast->ranks + forecast->rank_count; rank++)
        if (rank->figures.pairs > 0)
            longest = QL_MAX(longest, rank->figures.run_seconds / (double)rank->figures.pairs);
    return longest;
}

static void print_assumed_shapes(const ql_job *job)
{
    printf("\nAssumed shapes\n");
    for (const ql_entry *entry = job->entries; entry < job->entries + job->entry_count; entry++)
        if (entry->kind == QL_ENTRY_RANDOM && entry->array_rank)
            print_fact(entry->name, "%s", ql_list_phrase(entry->array_length, entry->array_rank).text);
}

static void print_ensemble(const ql_ensemble_forecast *e)
{
    const ql_outcome *total = &e->total;
    int size = e->ranks / e->groups;
    printf("\nEnsemble (all above is for one configuration)\n");
    print_fact("configurations", "%s, in %s round%s", ql_count_text((int64_t)e->configurations).text,
               ql_count_text(e->rounds).text, plural(e->rounds));
    print_fact("groups", "%d of %s%d rank%s", e->groups, e->ranks % e->groups ? "at least " : "", size, plural(size));
    print_fact("flops", "%s", ql_amount_text(ql_outcome_total(total).figures.flops, "flop").text);
    print_fact("time after planning", "%s", ql_duration_text(total->run_seconds).text);
    print_fact("efficiency", "%.1f%%, and %.1f%% with the planning", 100 * e->efficiency,
               100 * e->efficiency * total->run_seconds / (total->run_seconds + total->plan_seconds));
}

/* Caches spare much of this where the tensors are small. */
static void print_sum_time(const ql_explanation *e)
{
    double seconds = e->forecast.sum_bytes / e->forecast.rank_count / e->rates.memory_bytes;
    if (seconds >= 0.01 * e->forecast.run_seconds && seconds > 0)
        print_fact("sums and permutes", "up to %s more, at %s/s", ql_duration_text(seconds).text,
                   ql_bytes_text(e->rates.memory_bytes).text);
}

void ql_explain(ql_arena *arena, const ql_explanation *explanation)
{
    const ql_outcome *forecast = &explanation->forecast;
    ql_figures total = ql_outcome_total(forecast).figures;
    print_job(explanation);
    print_matrices(explanation->job);
    if (explanation->is_resized)
        print_assumed_shapes(explanation->job);
    print_arithmetic(arena, explanation, &total);
    print_memory(explanation, &total);
    if (forecast->rank_count > 1 || forecast->parts > 1)
        print_ranks(forecast);
    if (explanation->rough)
        printf("  Memory and traffic are estimates: a run gives each part's order more thought.\n");
    printf("\nTime to expect\n");
    print_fact("after planning", "%s", ql_duration_text(forecast->run_seconds).text);
    if (longest_unit(forecast) >= 1)
        print_fact("between checkpoints", "about %s", ql_duration_text(longest_unit(forecast)).text);
    print_fact("if a rank does", "%s and moves %s/s", ql_amount_text(explanation->rates.flops, "flop/s").text,
               ql_bytes_text(explanation->rates.load_bytes).text);
    print_sum_time(explanation);
    if (explanation->ensemble.configurations)
        print_ensemble(&explanation->ensemble);
}
