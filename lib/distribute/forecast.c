#include "distribute/forecast.h"

#include <math.h>

/* A compiled part spends about this share of one pair's time on its order. Ranks do so side by side, but here one
 * process makes them all. */
static const double search_share = 0.02, seconds_for_searches = 15;

/* Adds the part's stretches, which begin at *next, to their ranks. */
static ql_status predict_part(const ql_split *split, const ql_compile_options *options, size_t *next,
                              ql_rank_outcome *ranks, double *sum_bytes, ql_error *err)
{
    size_t part = split->stretches[*next].pairs.part;
    ql_compiled *compiled;
    ql_status status = ql_compile(&split->parts[part].part, options, &compiled, err);
    for (; status == QL_OK && *next < split->stretch_count && split->stretches[*next].pairs.part == part; ++*next) {
        const ql_rank_pairs *stretch = &split->stretches[*next];
        ql_figures figures = {0};
        double bytes = 0;
        ql_pairs pairs = ql_unit_pairs(split->parts, stretch->pairs);
        status = ql_compiled_predict(compiled, pairs, &figures, err);
        if (status == QL_OK)
            status = ql_compiled_sum_bytes(compiled, pairs, &bytes, err);
        *sum_bytes += bytes;
        ql_figures_add(&ranks[stretch->rank].figures.counters.figures, &figures);
        ranks[stretch->rank].figures.pairs += (int64_t)stretch->pairs.count;
    }
    ql_compiled_destroy(compiled);
    return status;
}

ql_status ql_forecast(ql_arena *arena, const ql_split *split, int ranks, ql_machine rates, int threads,
                      ql_outcome *outcome, bool *rough, ql_error *err)
{
    ql_compile_options options = split->compile;
    double one_pair = 0;
    for (size_t i = 0; i < split->part_count; i++)
        one_pair += split->parts[i].first_work + split->parts[i].pair_work;
    *rough = split->part_count > 2 && search_share * one_pair / ql_machine_for(&options).flops > seconds_for_searches;
    if (*rough)
        options.search_seconds = seconds_for_searches / (double)split->part_count;
    ql_rank_outcome *each = QL_NEW(arena, ql_rank_outcome, (size_t)ranks);
    for (size_t next = 0; next < split->stretch_count;)
        QL_TRY(predict_part(split, &options, &next, each, &outcome->sum_bytes, err));

    outcome->run_seconds = 0;
    for (int rank = 0; rank < ranks; rank++) {
        ql_rank_figures *own = &each[rank].figures;
        own->threads = threads;
        own->run_seconds =
            own->counters.figures.flops / rates.flops + (double)own->counters.figures.bytes_moved / rates.load_bytes;
        outcome->run_seconds = fmax(outcome->run_seconds, own->run_seconds);
    }
    outcome->ranks = each;
    outcome->rank_count = ranks;
    outcome->parts = split->tree_parts;
    outcome->blocks = split->blocks;
    outcome->memory = options.memory;
    return QL_OK;
}
