#include "passes/passes.h"

#include "ir/correlator.h"

ql_submatrix ql_whole_request(const ql_job *job, size_t request)
{
    const ql_request *r = &job->requests[request];
    size_t columns = r->columns.count ? r->columns.count : r->rows.count;
    return (ql_submatrix){request, {NULL, r->rows.count}, {NULL, r->is_matrix ? columns : 1}};
}

struct ql_submatrices {
    QL_VEC(ql_submatrix) list;
};

void ql_pass_list_add(ql_pass_list *list, ql_positions sources, const ql_times *times, ql_positions separations,
                      ql_submatrix submatrix)
{
    if (!sources.count || !separations.count || !submatrix.rows.count || !submatrix.columns.count)
        return;
    ql_arena *arena = list->arena;
    list->key.count = 0;
    for (size_t i = 0; i < separations.count; i++)
        QL_PUSH(arena, &list->key, times->separations[ql_position_at(separations, i)]);
    for (size_t i = 0; sources.items && i < sources.count; i++)
        QL_PUSH(arena, &list->key, (int64_t)sources.items[i]);
    QL_PUSH(arena, &list->key, (int64_t)separations.count);
    uint32_t number = ql_intern(arena, &list->rectangles, list->key.items, list->key.count * sizeof *list->key.items);
    if (number == list->passes.count) {
        QL_PUSH(
            arena, &list->passes,
            (ql_pass){sources, list->rectangles.strings.items[number].bytes, .separation_count = separations.count});
        QL_PUSH(arena, &list->members, (struct ql_submatrices){0});
    }
    QL_PUSH(arena, &list->members.items[number].list, submatrix);
    list->passes.items[number].submatrices = list->members.items[number].list.items;
    list->passes.items[number].submatrix_count++;
}

ql_passes ql_passes_of(ql_arena *arena, const ql_job *job)
{
    ql_pass_list list = {.arena = arena};
    for (size_t i = 0; i < job->request_count; i++) {
        const ql_request *request = &job->requests[i];
        ql_times times = ql_correlator_times(
            &job->times, &(ql_correlator){.separations = request->separations, request->separation_count});
        ql_pass_list_add(&list, (ql_positions){NULL, times.source_count}, &times,
                         (ql_positions){NULL, times.separation_count}, ql_whole_request(job, i));
    }
    return (ql_passes){list.passes.items, list.passes.count};
}

static uint64_t with_positions(uint64_t hash, ql_positions positions)
{
    hash = ql_hash_step(hash, positions.count);
    for (size_t i = 0; i < positions.count; i++)
        hash = ql_hash_step(hash, ql_position_at(positions, i));
    return hash;
}

uint64_t ql_passes_hash(ql_passes passes)
{
    uint64_t hash = passes.count;
    for (size_t p = 0; p < passes.count; p++) {
        const ql_pass *pass = &passes.items[p];
        hash = ql_hash_step(with_positions(hash, pass->sources), pass->submatrix_count);
        hash = ql_hash_step(hash, ql_hash_bytes(pass->separations, pass->separation_count * sizeof(int64_t)));
        for (const ql_submatrix *s = pass->submatrices; s < pass->submatrices + pass->submatrix_count; s++)
            hash = with_positions(with_positions(ql_hash_step(hash, s->request), s->rows), s->columns);
    }
    return hash;
}

ql_times ql_pass_times(ql_arena *arena, const ql_job *job, const ql_pass *pass, bool shifted)
{
    int64_t *sources = QL_NEW(arena, int64_t, pass->sources.count);
    for (size_t i = 0; i < pass->sources.count; i++) {
        int64_t source = job->times.sources[ql_position_at(pass->sources, i)];
        sources[i] = shifted ? source : ql_modulo(source - job->shift, job->times.extent);
    }
    ql_times times = job->times;
    times.sources = sources;
    times.source_count = pass->sources.count;
    times.separations = QL_COPY(arena, pass->separations, pass->separation_count);
    times.separation_count = pass->separation_count;
    return times;
}

static ql_members chosen_members(ql_arena *arena, const ql_members *all, size_t copies, ql_positions chosen)
{
    ql_member *items = QL_NEW(arena, ql_member, copies * chosen.count);
    for (size_t copy = 0; copy < copies; copy++)
        for (size_t i = 0; i < chosen.count; i++)
            items[copy * chosen.count + i] = all->items[copy * all->count + ql_position_at(chosen, i)];
    return (ql_members){.items = items, .count = chosen.count};
}

static bool are_equal(ql_positions a, ql_positions b)
{
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (ql_position_at(a, i) != ql_position_at(b, i))
            return false;
    return a.count == b.count;
}

static ql_request request_for(ql_arena *arena, const ql_job *job, const ql_submatrix *submatrix)
{
    const ql_request *whole = &job->requests[submatrix->request];
    ql_request request = *whole;
    if (!submatrix->rows.items && !submatrix->columns.items)
        return request;
    request.quantum_numbers = NULL; /* They describe all rows. */
    request.rows = chosen_members(arena, &whole->rows, whole->copies, submatrix->rows);
    if (whole->columns.count) {
        request.columns = chosen_members(arena, &whole->columns, whole->copies, submatrix->columns);
    } else if (!are_equal(submatrix->rows, submatrix->columns)) {
        request.columns = chosen_members(arena, &whole->rows, whole->copies, submatrix->columns);
        request.adjoint_columns = true;
    }
    return request;
}

ql_job ql_pass_job(ql_arena *arena, const ql_job *job, const ql_pass *pass)
{
    ql_request *requests = QL_NEW(arena, ql_request, pass->submatrix_count);
    for (size_t i = 0; i < pass->submatrix_count; i++)
        requests[i] = request_for(arena, job, &pass->submatrices[i]);
    ql_job part = *job;
    part.times = ql_pass_times(arena, job, pass, true);
    part.requests = requests;
    part.request_count = pass->submatrix_count;
    return part;
}
