#include "passes/selection.h"

#include "base/text.h"
#include "formula/draft.h"
#include "passes/formula_hash.h"

#include <string.h>

static uint64_t hash_of(const ql_formula_hashes *formulas)
{
    return ql_hash_step(ql_hash_bytes(formulas->rows, formulas->row_count * sizeof *formulas->rows),
                        ql_hash_bytes(formulas->columns, formulas->column_count * sizeof *formulas->columns));
}

ql_names ql_names_in_output(ql_arena *arena, const ql_job *job, const ql_correlator *correlators, size_t count)
{
    if (!count)
        return (ql_names){0};
    ql_interner in_job = {0};
    for (size_t r = 0; r < job->request_count; r++)
        ql_intern(arena, &in_job, job->requests[r].name, strlen(job->requests[r].name));
    QL_VEC(const char *) names = {0};
    ql_numbering unnamed = {0};
    for (const ql_correlator *c = correlators; c < correlators + count; c++) {
        QL_PUSH(arena, &names, c->name);
        if (c->formulas.row_count && ql_intern_find(&in_job, c->name, strlen(c->name)) == QL_NONE)
            ql_number(arena, &unnamed, hash_of(&c->formulas));
    }
    ql_formula_hashes *formulas = QL_NEW(arena, ql_formula_hashes, job->request_count);
    ql_hash_formulas(arena, job, formulas, QL_NEW(arena, ql_entry_mask, job->request_count));
    for (size_t r = 0; r < job->request_count; r++)
        if (ql_number_find(&unnamed, hash_of(&formulas[r])) != QL_NONE)
            QL_PUSH(arena, &names, job->requests[r].name);
    return (ql_names){names.items, names.count};
}

static ql_status choose(ql_arena *arena, const ql_job *job, const char *pattern, bool *chosen, ql_error *err)
{
    bool found = false;
    for (size_t i = 0; i < job->request_count; i++)
        if (!ql_is_one_point(job->requests[i].name) && ql_name_matches(pattern, job->requests[i].name))
            found = chosen[i] = true;
    if (found)
        return QL_OK;
    ql_nearest nearest = {.word = pattern};
    for (size_t i = 0; i < job->request_count; i++)
        ql_nearest_offer(&nearest, job->requests[i].name);
    return ql_fail_at(err, ((ql_place){job->files->name, 0, 0}), "--only names `%.200s`, which is no correlator%s",
                      pattern, ql_suggestion(arena, nearest.best));
}

ql_status ql_select_requests(ql_arena *arena, ql_job *job, ql_names patterns, ql_names names, ql_error *err)
{
    bool *chosen = QL_NEW(arena, bool, job->request_count);
    for (size_t i = 0; i < patterns.count; i++)
        QL_TRY(choose(arena, job, patterns.items[i], chosen, err));
    ql_interner named = {0};
    for (size_t i = 0; i < names.count; i++)
        ql_intern(arena, &named, names.items[i], strlen(names.items[i]));
    QL_VEC(ql_request) kept = {0};
    uint64_t hash = 0;
    for (size_t i = 0; i < job->request_count; i++) {
        const char *name = job->requests[i].name;
        chosen[i] =
            ql_is_one_point(name) ? chosen[i - 1] : chosen[i] || ql_intern_find(&named, name, strlen(name)) != QL_NONE;
        if (chosen[i]) {
            QL_PUSH(arena, &kept, job->requests[i]);
            hash = ql_hash_step(hash, i);
        }
    }
    job->selection = kept.count < job->request_count ? hash : 0;
    job->requests = kept.items;
    job->request_count = kept.count;
    return QL_OK;
}
