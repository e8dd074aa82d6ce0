#include "io/job/job.h"
#include "io/store/store.h"
#include "plan/planner.h"
#include "tests/fuzz/target.h"
#include "wick/wick.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PAIRS = 64, MOST_DIAGRAMS = 32, MOST_FACTORS = 8 };

static void ignore_warning(void *context, const char *place, const char *message)
{
    (void)context;
    REQUIRE(place && *message);
}

static const ql_warnings WARNINGS = {.emit = ignore_warning};

static ql_entry without_file(ql_entry entry)
{
    if (entry.kind != QL_ENTRY_FILE)
        return entry;
    ql_shape shape = entry.has_take ? entry.take : (ql_shape){2, {2, 2}};
    entry.kind = QL_ENTRY_RANDOM;
    entry.array_rank = shape.rank;
    memcpy(entry.array_length, shape.length, sizeof shape.length);
    return entry;
}

static bool is_small(const ql_expansion *expansion)
{
    const ql_diagrams *diagrams = &expansion->diagrams;
    for (const ql_contraction *c = diagrams->contractions; c < diagrams->contractions + diagrams->contraction_count;
         c++)
        for (size_t i = 0; i < c->network_count; i++)
            if (c->networks[i].factor_count > MOST_FACTORS)
                return false;
    return expansion->pairings <= MOST_DIAGRAMS;
}

static void contract(ql_arena *arena, const ql_job *job, ql_store *store, bool plan)
{
    ql_source source = ql_store_source(store);
    ql_expansion expansion;
    ql_error err;
    bool whole = accepted(ql_wick_contract(arena, job, &source, &WARNINGS, &expansion, &err), &err);
    if ((whole || expansion.lacks_data) && job->times.source_count * job->times.separation_count <= MOST_PAIRS)
        whole = accepted(ql_store_survey(store, &expansion.diagrams, 1, &err), &err) && whole;
    if (whole && plan && expansion.diagrams.product_count && is_small(&expansion))
        accepted(ql_plan_create(arena, &expansion.diagrams, &(ql_plan_options){0}, &(ql_plan){0}, &(ql_plan_summary){0},
                                &err),
                 &err);
}

bool try_job(const char *text, size_t size, const char *const *settings, size_t setting_count, bool plan)
{
    ql_arena *arena = ql_arena_create();
    REQUIRE(arena);
    ql_job_options options = {settings, setting_count, .warnings = WARNINGS};
    ql_job job;
    ql_error err;
    bool is_read = accepted(ql_job_parse(arena, "job.yaml", text, size, &options, &job, &err), &err);
    if (is_read) {
        ql_entry *entries = calloc(job.entry_count + 1, sizeof *entries);
        REQUIRE(entries);
        for (size_t i = 0; i < job.entry_count; i++)
            entries[i] = without_file(job.entries[i]);
        job.entries = entries;
        ql_store *store;
        REQUIRE(ql_store_create(entries, job.entry_count, job.times.extent, &store, &err) == QL_OK);
        contract(arena, &job, store, plan);
        ql_store_destroy(store);
        free(entries);
    }
    ql_arena_destroy(arena);
    return is_read;
}
