#include "passes/gaps.h"

#include <string.h>

enum { MOST_OWNERS = 64 }; /* A row that more correlators share does not help to find one of them. */

typedef struct finder {
    ql_arena *arena, *scratch;
    const ql_job *job;
    const ql_earlier_output *earlier;
    ql_numbering marks;    /* Hashes of the earlier names, rows and columns, */
    QL_VEC(ql_ids) owners; /* and the correlators that have each. */
    size_t *tried_for;     /* By earlier correlator: the last request, counted from 1. */
} finder;

static uint64_t name_hash(const char *name)
{
    return ql_hash_bytes(name, strlen(name));
}

static void add_owner(finder *f, uint64_t mark, uint32_t correlator)
{
    uint32_t number = ql_number(f->scratch, &f->marks, mark);
    if (number == f->owners.count)
        QL_PUSH(f->scratch, &f->owners, (ql_ids){0});
    QL_PUSH(f->scratch, &f->owners.items[number], correlator);
}

/* For each of `now`, its position in `before`. */
static uint32_t *match(ql_arena *arena, const uint64_t *now, size_t count, const uint64_t *before, size_t before_count)
{
    ql_arena *scratch = ql_arena_child(arena);
    ql_numbering seen = {0};
    uint32_t *first = QL_NEW(scratch, uint32_t, before_count), *positions = QL_NEW(arena, uint32_t, count);
    for (uint32_t i = 0; i < before_count; i++)
        first[ql_number(scratch, &seen, before[i])] = i;
    for (size_t i = 0; i < count; i++) {
        uint32_t number = ql_number_find(&seen, now[i]);
        positions[i] = number == QL_NONE ? QL_NONE : first[number];
    }
    ql_arena_destroy(scratch);
    return positions;
}

static double count_kept(const uint32_t *positions, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        kept += positions[i] != QL_NONE;
    return (double)kept;
}

/* Rows may repeat, so counting the kept ones would not tell. */
static bool covers(ql_arena *arena, const uint64_t *some, size_t count, const uint64_t *all, size_t all_count)
{
    return count_kept(match(arena, all, all_count, some, count), all_count) == (double)all_count;
}

static int64_t open_elements(const ql_correlator *correlator)
{
    return ql_correlator_elements(correlator) /
           (int64_t)(correlator->formulas.row_count * correlator->formulas.column_count);
}

typedef struct candidate {
    ql_kept kept;
    double values;
} candidate;

static candidate compare(const finder *f, const ql_correlator *now, ql_entry_mask entries, uint32_t number)
{
    const ql_correlator *before = &f->earlier->correlators[number];
    const ql_formula_hashes *a = &now->formulas, *b = &before->formulas;
    ql_times ours = ql_correlator_times(&f->job->times, now), theirs = ql_correlator_times(&f->earlier->times, before);
    uint32_t *sources = match(f->arena, (const uint64_t *)ours.sources, ours.source_count,
                              (const uint64_t *)theirs.sources, theirs.source_count);
    for (size_t s = 0; s < ours.source_count; s++)
        sources[s] = f->earlier->changed[s] & entries ? QL_NONE : sources[s];
    ql_kept kept = {number,
                    sources,
                    match(f->arena, (const uint64_t *)ours.separations, ours.separation_count,
                          (const uint64_t *)theirs.separations, theirs.separation_count),
                    match(f->arena, a->rows, a->row_count, b->rows, b->row_count),
                    match(f->arena, a->columns, a->column_count, b->columns, b->column_count),
                    false};
    double values = count_kept(sources, ours.source_count) * count_kept(kept.separations, ours.separation_count) *
                    count_kept(kept.rows, a->row_count) * count_kept(kept.columns, a->column_count);
    kept.is_whole = count_kept(sources, ours.source_count) == (double)theirs.source_count &&
                    count_kept(kept.separations, ours.separation_count) == (double)theirs.separation_count &&
                    covers(f->scratch, a->rows, a->row_count, b->rows, b->row_count) &&
                    covers(f->scratch, a->columns, a->column_count, b->columns, b->column_count);
    return (candidate){kept, open_elements(now) == open_elements(before) ? values : 0};
}

static void try_owners(const finder *f, size_t request, const ql_correlator *now, ql_entry_mask entries, uint64_t mark,
                       candidate *best)
{
    uint32_t number = ql_number_find(&f->marks, mark);
    if (number >= f->owners.count || f->owners.items[number].count > MOST_OWNERS)
        return;
    QL_EACH (const uint32_t, owner, &f->owners.items[number]) {
        if (f->tried_for[*owner] == request + 1)
            continue;
        f->tried_for[*owner] = request + 1;
        candidate c = compare(f, now, entries, *owner);
        *best = c.values > best->values ? c : *best;
    }
}

const ql_kept *ql_find_kept(ql_arena *arena, const ql_job *job, const ql_correlator *correlators,
                            const ql_entry_mask *entries, const ql_earlier_output *earlier)
{
    finder f = {arena, ql_arena_child(arena), job, earlier, .tried_for = NULL};
    f.tried_for = QL_NEW(f.scratch, size_t, earlier->correlator_count);
    for (uint32_t c = 0; c < earlier->correlator_count; c++) {
        const ql_formula_hashes *formulas = &earlier->correlators[c].formulas;
        if (formulas->row_count)
            add_owner(&f, name_hash(earlier->correlators[c].name), c);
        for (size_t i = 0; i < formulas->row_count; i++)
            add_owner(&f, formulas->rows[i], c);
        for (size_t i = 0; i < formulas->column_count; i++)
            add_owner(&f, formulas->columns[i], c);
    }
    ql_kept *kept = QL_NEW(arena, ql_kept, job->request_count);
    for (size_t r = 0; r < job->request_count; r++) {
        const ql_correlator *now = &correlators[r];
        candidate best = {.kept.correlator = QL_NONE};
        try_owners(&f, r, now, entries[r], name_hash(now->name), &best);
        for (size_t i = 0; i < now->formulas.row_count; i++)
            try_owners(&f, r, now, entries[r], now->formulas.rows[i], &best);
        for (size_t i = 0; i < now->formulas.column_count; i++)
            try_owners(&f, r, now, entries[r], now->formulas.columns[i], &best);
        kept[r] = best.kept;
    }
    ql_arena_destroy(f.scratch);
    return kept;
}

/* An axis in two. */
typedef struct halves {
    ql_positions kept, lacking;
} halves;

static halves divide(ql_arena *arena, const uint32_t *earlier, size_t count)
{
    size_t kept = (size_t)count_kept(earlier, count), *items = QL_NEW(arena, size_t, count);
    for (size_t i = 0, next[] = {0, kept}; i < count; i++)
        items[next[earlier[i] == QL_NONE]++] = i;
    return (halves){{kept < count ? items : NULL, kept}, {items + kept, count - kept}};
}

static void add_gaps(ql_pass_list *list, const ql_job *job, size_t request, const ql_correlator *correlator,
                     const ql_kept *kept)
{
    ql_times times = ql_correlator_times(&job->times, correlator);
    ql_submatrix whole = ql_whole_request(job, request);
    ql_positions all_sources = {NULL, times.source_count}, all_separations = {NULL, times.separation_count};
    if (kept->correlator == QL_NONE) {
        ql_pass_list_add(list, all_sources, &times, all_separations, whole);
        return;
    }
    halves sources = divide(list->arena, kept->sources, times.source_count);
    halves separations = divide(list->arena, kept->separations, times.separation_count);
    halves rows = divide(list->arena, kept->rows, whole.rows.count);
    halves columns = divide(list->arena, kept->columns, whole.columns.count);
    ql_pass_list_add(list, sources.lacking, &times, all_separations, whole);
    ql_pass_list_add(list, sources.kept, &times, separations.lacking, whole);
    ql_pass_list_add(list, sources.kept, &times, separations.kept,
                     (ql_submatrix){request, rows.lacking, whole.columns});
    ql_pass_list_add(list, sources.kept, &times, separations.kept, (ql_submatrix){request, rows.kept, columns.lacking});
}

ql_passes ql_passes_for_gaps(ql_arena *arena, const ql_job *job, const ql_correlator *correlators, const ql_kept *kept)
{
    ql_pass_list list = {.arena = arena};
    for (size_t r = 0; r < job->request_count; r++)
        add_gaps(&list, job, r, &correlators[r], &kept[r]);
    return (ql_passes){list.passes.items, list.passes.count};
}
