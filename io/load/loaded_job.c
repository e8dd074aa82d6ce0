#include "io/load/loaded_job.h"

#include "base/text.h"
#include "formula/resize.h"
#include "host/budget.h"
#include "io/load/loops.h"
#include "io/results/output.h"

#include <string.h>

void ql_contracted_clear(ql_contracted *contracted)
{
    ql_arena_destroy(contracted->arena);
    ql_arena_destroy(contracted->job_arena);
    *contracted = (ql_contracted){0};
}

size_t ql_work_pairs(const ql_job_work *work)
{
    size_t pairs = 0;
    for (size_t i = 0; i < work->passes.count; i++)
        pairs += work->passes.items[i].sources.count * work->passes.items[i].separation_count;
    return pairs;
}

static ql_status find_passes(ql_arena *arena, void *context, ql_error *err)
{
    (void)err;
    ql_loaded_job *loaded = context;
    loaded->whole.passes = ql_passes_of(arena, &loaded->job);
    return QL_OK;
}

ql_status ql_loaded_job_read(ql_loaded_job *loaded, const char *path, const ql_job *job, const ql_job_options *options,
                             ql_error *err)
{
    *loaded = (ql_loaded_job){.arena = ql_arena_create(), .job_arena = ql_arena_create()};
    if (!loaded->arena || !loaded->job_arena)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    if (job)
        loaded->job = *job;
    else
        QL_TRY(ql_job_load(loaded->job_arena, path, options, &loaded->job, err));
    job = &loaded->job;
    QL_TRY(ql_store_create(job->entries, job->entry_count, job->times.extent, &loaded->store, err));
    ql_store_supply(loaded->store, options->supplies);
    return ql_arena_run(loaded->arena, find_passes, loaded, err);
}

typedef struct selecting {
    ql_loaded_job *loaded;
    ql_names patterns;
    const char *output;
} selecting;

static ql_status select_requests(ql_arena *arena, void *context, ql_error *err)
{
    const selecting *s = context;
    ql_output output = {0};
    ql_error ignored; /* Whoever extends it will say what is wrong. */
    if (s->output && ql_output_read_record(arena, s->output, &output, &ignored) != QL_OK)
        output.correlator_count = 0;
    ql_names present = ql_names_in_output(arena, &s->loaded->job, output.correlators, output.correlator_count);
    QL_TRY(ql_select_requests(arena, &s->loaded->job, s->patterns, present, err));
    return ql_arena_run(s->loaded->arena, find_passes, s->loaded, err);
}

ql_status ql_loaded_job_select(ql_loaded_job *loaded, ql_names patterns, const char *output, ql_error *err)
{
    return ql_arena_run(loaded->job_arena, select_requests, &(selecting){loaded, patterns, output}, err);
}

ql_status ql_loaded_job_resize(ql_loaded_job *loaded, int64_t vectors, ql_error *err)
{
    ql_job *job = &loaded->job;
    QL_TRY(ql_resize_entries(loaded->job_arena, job, vectors, err));
    ql_store_destroy(loaded->store);
    return ql_store_create(job->entries, job->entry_count, job->times.extent, &loaded->store, err);
}

static uint64_t key_of(const ql_loaded_job *loaded, ql_passes passes)
{
    return ql_hash_step(loaded->job.plan_fingerprint + loaded->job.selection, ql_passes_hash(passes)) | 1;
}

static uint64_t with_shape(uint64_t hash, const ql_shape *shape)
{
    return ql_hash_step(hash, ql_hash_bytes(shape->length, (size_t)shape->rank * sizeof *shape->length));
}

typedef struct contracting {
    ql_loaded_job *loaded;
    ql_job_work *work;
    const ql_contracted *from;
    ql_contracted *made;
    const ql_warnings *warnings;
    bool lacks_data;
} contracting;

/* A pass that lacks data does not end it, so that a survey can list what all of them lack. */
static ql_status contract_passes(ql_arena *arena, void *context, ql_error *err)
{
    contracting *c = context;
    ql_contracted *made = c->made;
    const ql_job *whole = &c->loaded->job;
    ql_source source = ql_store_source(c->loaded->store);
    ql_expansion *expansions = QL_NEW(arena, ql_expansion, c->work->passes.count);
    made->expansions = expansions;
    for (size_t i = 0; i < c->work->passes.count; made->count = ++i) {
        ql_job job = ql_pass_job(arena, whole, &c->work->passes.items[i]);
        ql_arena_limit(arena, job.host_bytes = ql_host_limit("", 1).bytes);
        ql_status status = ql_wick_contract(arena, &job, &source, c->warnings, &expansions[i], err);
        ql_arena_limit(arena, 0);
        if (status != QL_OK && !expansions[i].lacks_data)
            return status;
        c->lacks_data |= status != QL_OK;
    }
    ql_found_tensor *found = QL_NEW(arena, ql_found_tensor, whole->entry_count);
    for (size_t i = 0; i < whole->entry_count; i++) {
        found[i] = ql_store_first_found(c->loaded->store, i);
        made->shapes_key = with_shape(made->shapes_key, &found[i].shape);
    }
    made->found = found;
    made->entry_count = whole->entry_count;
    return QL_OK;
}

/* Gives the diagrams this job's times, and for the whole job lists its correlators. */
static ql_status adopt(ql_arena *arena, void *context, ql_error *err)
{
    (void)err;
    const contracting *c = context;
    ql_loaded_job *loaded = c->loaded;
    ql_passes passes = c->work->passes;
    ql_diagrams *diagrams = QL_NEW(arena, ql_diagrams, passes.count);
    for (size_t i = 0; i < passes.count; i++) {
        diagrams[i] = c->from->expansions[i].diagrams;
        diagrams[i].entries = loaded->job.entries;
        diagrams[i].times = ql_pass_times(arena, &loaded->job, &passes.items[i], true);
    }
    *c->work = (ql_job_work){passes, c->from, diagrams};
    if (c->work != &loaded->whole || c->lacks_data)
        return QL_OK;
    ql_correlator *correlators = QL_NEW(arena, ql_correlator, loaded->job.request_count);
    for (size_t i = 0; i < passes.count; i++)
        for (size_t k = 0; k < passes.items[i].submatrix_count; k++)
            correlators[passes.items[i].submatrices[k].request] = c->from->expansions[i].correlators[k];
    for (size_t i = 0; i < loaded->job.request_count; i++) {
        correlators[i].quarks = loaded->job.requests[i].quarks;
        correlators[i].lacks_one_points = loaded->job.requests[i].lacks_one_points;
    }
    loaded->correlators = correlators;
    loaded->work = loaded->whole;
    return QL_OK;
}

static ql_status survey(const ql_loaded_job *loaded, ql_error *err)
{
    return ql_store_survey(loaded->store, loaded->whole.diagrams, loaded->whole.passes.count, err);
}

/* An entry that the survey has not met matters at most by its shape, and not at all if it is missing. */
static bool has_same_shapes(const ql_loaded_job *loaded, const ql_contracted *kept)
{
    ql_source source = ql_store_source(loaded->store);
    for (uint32_t i = 0; i < kept->entry_count; i++) {
        const ql_found_tensor *before = &kept->found[i];
        ql_found_tensor now = ql_store_first_found(loaded->store, i);
        if (before->is_known && !now.is_known)
            now.is_known = source.shape(source.context, i, before->keys, &now.shape, &(ql_error){0}) == QL_OK;
        if (before->is_known && now.is_known && with_shape(0, &before->shape) != with_shape(0, &now.shape))
            return false;
    }
    return true;
}

ql_status ql_loaded_job_reuse(ql_loaded_job *loaded, const ql_contracted *kept, ql_error *err)
{
    if (kept->key != key_of(loaded, loaded->whole.passes))
        return QL_OK;
    QL_TRY(ql_arena_run(loaded->arena, adopt, &(contracting){loaded, &loaded->whole, .from = kept}, err));
    QL_TRY(survey(loaded, err));
    if (!has_same_shapes(loaded, kept))
        loaded->whole.contracted = loaded->work.contracted = NULL;
    return QL_OK;
}

static ql_status contract_anew(contracting *c, ql_error *err)
{
    ql_loaded_job *loaded = c->loaded;
    ql_contracted *made = c->made;
    c->work->contracted = NULL;
    ql_arena *job_arena = loaded->job_arena;
    loaded->job_arena = NULL;
    ql_contracted_clear(made);
    *made = (ql_contracted){.arena = ql_arena_create(), .job_arena = job_arena};
    if (!made->arena)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    QL_TRY(ql_arena_run(made->arena, contract_passes, c, err));
    c->from = made;
    return ql_arena_run(loaded->arena, adopt, c, err);
}

static ql_status contract_whole(ql_loaded_job *loaded, ql_contracted *kept, const ql_warnings *warnings,
                                bool checks_all, ql_error *err)
{
    contracting c = {loaded, &loaded->whole, .made = kept, .warnings = warnings};
    QL_TRY(contract_anew(&c, err));
    if (c.lacks_data) {
        ql_error first = *err;
        QL_TRY(survey(loaded, err));
        *err = first;
        return err->status;
    }
    ql_status found = checks_all ? survey(loaded, err) : QL_OK;
    bool has_open_loops = false;
    for (size_t i = 0; i < kept->count; i++)
        has_open_loops |= kept->expansions[i].has_open_loops;
    if (found == QL_OK && has_open_loops) {
        ql_source source = ql_store_source(loaded->store);
        QL_TRY(ql_check_open_loops(&loaded->job, &source, err));
    }
    if (found == QL_OK || !has_open_loops) /* Missing data are this job's own fault. */
        kept->key = key_of(loaded, loaded->whole.passes);
    return found;
}

ql_status ql_loaded_job_contract(ql_loaded_job *loaded, ql_contracted *kept, const ql_warnings *warnings, ql_error *err)
{
    return contract_whole(loaded, kept, warnings, true, err);
}

ql_status ql_loaded_job_contract_unchecked(ql_loaded_job *loaded, ql_contracted *kept, const ql_warnings *warnings,
                                           ql_error *err)
{
    return contract_whole(loaded, kept, warnings, false, err);
}

ql_status ql_loaded_job_narrow(ql_loaded_job *loaded, ql_passes passes, ql_contracted *kept, ql_error *err)
{
    loaded->work = (ql_job_work){.passes = passes};
    if (!passes.count)
        return QL_OK;
    contracting c = {loaded, &loaded->work, .from = kept, .made = kept};
    uint64_t key = ql_hash_step(key_of(loaded, passes), loaded->whole.contracted->shapes_key) | 1;
    if (kept->key == key)
        return ql_arena_run(loaded->arena, adopt, &c, err);
    QL_TRY(contract_anew(&c, err));
    kept->key = c.lacks_data ? 0 : key;
    return c.lacks_data ? err->status : QL_OK;
}

void ql_loaded_job_explain_memory(const ql_loaded_job *loaded, ql_error *err)
{
    const ql_contracted *contracted = loaded->work.contracted;
    if (err->status != QL_ERR_MEMORY || *err->place || !contracted || !contracted->count ||
        !strstr(err->message, "out of host memory"))
        return;
    const ql_expansion *expansion = contracted->expansions;
    for (size_t i = 1; i < contracted->count; i++)
        expansion = contracted->expansions[i].pairings > expansion->pairings ? &contracted->expansions[i] : expansion;
    const struct ql_largest_entry *largest = &expansion->largest;
    if (largest->name)
        ql_error_record(err, QL_ERR_MEMORY, largest->place,
                        "%s; the largest entry is `%s`, with %s of the job's %s diagrams", err->message, largest->name,
                        ql_large_count_text(largest->pairings).text, ql_large_count_text(expansion->pairings).text);
}

void ql_loaded_job_close(ql_loaded_job *loaded)
{
    ql_store_destroy(loaded->store);
    ql_arena_destroy(loaded->arena);
    ql_arena_destroy(loaded->job_arena);
    *loaded = (ql_loaded_job){0};
}
