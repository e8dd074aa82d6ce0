/* The ends of all extents cut the pool into segments, each of which remembers its last writer and its readers since. */
#include "gpu/runtime/hazards.h"

typedef struct segment {
    int64_t begin;
    uint32_t writer;
    ql_ids readers;
} segment;

typedef struct finder {
    ql_arena *arena;
    ql_ids *before;
    uint32_t *last_follower; /* Of each job; 0 for none, since the first job follows nothing. */
} finder;

static int by_begin(const void *first, const void *second)
{
    return QL_COMPARE(((const segment *)first)->begin, ((const segment *)second)->begin);
}

static size_t cut_segments(const ql_gpu_access *accesses, size_t count, segment *segments)
{
    for (size_t i = 0; i < count; i++) {
        segments[2 * i] = (segment){.begin = accesses[i].extent.begin, .writer = QL_NONE};
        segments[2 * i + 1] = (segment){.begin = accesses[i].extent.end, .writer = QL_NONE};
    }
    ql_sort(segments, 2 * count, sizeof *segments, by_begin);
    size_t kept = 0;
    for (size_t i = 0; i < 2 * count; i++)
        if (kept == 0 || segments[i].begin != segments[kept - 1].begin)
            segments[kept++] = segments[i];
    return kept;
}

static void follow(finder *f, uint32_t job, uint32_t earlier)
{
    if (earlier == QL_NONE || earlier == job || f->last_follower[earlier] == job)
        return;
    f->last_follower[earlier] = job;
    QL_PUSH(f->arena, &f->before[job], earlier);
}

static void touch(finder *f, segment *s, const ql_gpu_access *access)
{
    follow(f, access->job, s->writer);
    if (!access->extent.written) {
        QL_PUSH(f->arena, &s->readers, access->job);
        return;
    }
    QL_EACH (uint32_t, reader, &s->readers)
        follow(f, access->job, *reader);
    s->readers.count = 0;
    s->writer = access->job;
}

ql_ids *ql_gpu_find_hazards(ql_arena *arena, const ql_gpu_access *accesses, size_t count, uint32_t job_count)
{
    finder f = {arena, QL_NEW(arena, ql_ids, job_count), QL_NEW(arena, uint32_t, job_count)};
    segment *segments = QL_NEW(arena, segment, 2 * count);
    size_t segment_count = cut_segments(accesses, count, segments);
    for (const ql_gpu_access *access = accesses; access < accesses + count; access++) {
        segment first = {.begin = access->extent.begin};
        segment *s = bsearch(&first, segments, segment_count, sizeof *segments, by_begin);
        for (; s->begin < access->extent.end; s++)
            touch(&f, s, access);
    }
    return f.before;
}
