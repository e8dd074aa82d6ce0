/* Sums of scaled, permuted copies. Terms that walk an output alike are added in one pass, and the whole batch is done
 * slice by slice, so that a source which several outputs read, and an output which several passes write, stay in
 * cache meanwhile. */
#include "cpu/jobs.h"
#include "cpu/nest.h"

enum {
    SLICE_BYTES = 256 << 10,     /* Of all tensors together. */
    LEAST_SLICE_BYTES = 8 << 10, /* Of one. */

    SQUARE_SIDE = 32,
    MOST_IN_PASS = 12,
    MOST_COMPARED = 64,
    FLOPS_PER_ELEMENT = 48 /* What a large product would get done in the time. */
};

typedef struct pass {
    const ql_step_term *terms[MOST_IN_PASS];
    int count;
} pass;

/* The slowest loop of each of its passes can be cut into `units` equal parts, which cover the same elements in all. */
typedef struct output {
    const pass *passes;
    size_t pass_count;
    int64_t units;
} output;

/* A range of the pairs (slice, output). */
typedef struct sums_job {
    const output *outputs;
    int64_t output_count, slices, first, end;
} sums_job;

static int fastest_in_source(const ql_nest *nest)
{
    int fastest = 0;
    for (int i = 1; i < nest->count; i++)
        if (nest->loops[i].a < nest->loops[fastest].a)
            fastest = i;
    return fastest;
}

/* Writes or adds to `out` the sum of the pass's sources, each from `offset` on. */
static void combine_sources(const pass *p, int64_t offset, void *out, const ql_loop *inner, const ql_loop *outer,
                            bool overwrites, const ql_site *site)
{
    for (int first = 0, count; first < p->count; first += count) {
        int left = p->count - first;
        count = (int)ql_divide_up(left, ql_divide_up(left, QL_MOST_SOURCES));
        ql_scaled sources[QL_MOST_SOURCES];
        for (int s = 0; s < count; s++) {
            const ql_term *term = &p->terms[first + s]->term;
            const void *from = ql_element_at(site, term->a.node, term->a.offset + offset);
            sources[s] = (ql_scaled){from, term->coefficient, term->a.conjugated};
        }
        site->simd->combine(out, sources, count, inner, outer, overwrites && first == 0);
    }
}

/* The sources run along `outer` and the output along `inner`. Walking either across its runs would use each cache
 * line in part and few of the cache's sets, so a square is summed along the sources into the buffer, and turned from
 * there. */
static void turn_plane(const pass *p, int64_t offset, char *out, ql_loop inner, ql_loop outer, const ql_site *site)
{
    int64_t bytes = site->simd->element_bytes;
    int64_t pitch = SQUARE_SIDE + QL_LINE_BYTES / bytes;
    const ql_scaled square = {site->buffer, 1, false};
    for (int64_t j = 0; j < outer.length; j += SQUARE_SIDE)
        for (int64_t i = 0; i < inner.length; i += SQUARE_SIDE) {
            int64_t across = QL_MIN(SQUARE_SIDE, inner.length - i);
            int64_t down = QL_MIN(SQUARE_SIDE, outer.length - j);
            combine_sources(p, offset + i * inner.a + j * outer.a, site->buffer, &(ql_loop){down, 1, outer.a, 0},
                            &(ql_loop){across, pitch, inner.a, 0}, true, site);
            site->simd->combine(out + (i + j * outer.out) * bytes, &square, 1, &(ql_loop){across, 1, pitch, 0},
                                &(ql_loop){down, outer.out, 1, 0}, p->terms[0]->term.overwrites);
        }
}

static void run_nest(const pass *p, ql_nest *nest, const ql_site *site)
{
    const ql_term *lead = &p->terms[0]->term;
    ql_loop inner = nest->count && nest->loops[0].out == 1 ? ql_nest_take(nest, 0) : (ql_loop){1, 1, 1, 0};
    ql_loop outer = ql_nest_take(nest, inner.a == 1 ? 0 : fastest_in_source(nest));
    bool turns = outer.length > 1 && outer.a == 1 && inner.a > 1;
    do {
        char *out = ql_element_at(site, p->terms[0]->out, lead->offset + nest->out);
        if (turns)
            turn_plane(p, nest->a, out, inner, outer, site);
        else
            combine_sources(p, nest->a, out, &inner, &outer, lead->overwrites, site);
    } while (ql_nest_next(nest));
}

static double run_pass(const pass *p, int64_t first, int64_t end, int64_t units, const ql_site *site)
{
    const ql_term *lead = &p->terms[0]->term;
    ql_nest nest;
    ql_nest_start(&nest, lead, site->step->loops);
    if (nest.count) {
        ql_loop *slowest = &nest.loops[nest.count - 1];
        int64_t unit = slowest->length / units;
        nest.out = first * unit * slowest->out;
        nest.a = first * unit * slowest->a;
        slowest->length = (end - first) * unit;
    }
    double flops = 8 * (p->count - (lead->overwrites && lead->coefficient == 1));
    for (int i = 0; i < nest.count; i++)
        flops *= (double)nest.loops[i].length;
    run_nest(p, &nest, site);
    return flops;
}

static double run(const void *data, const ql_site *site)
{
    const sums_job *job = data;
    double flops = 0;
    for (int64_t at = job->first; at < job->end; at++) {
        const output *out = &job->outputs[at % job->output_count];
        int64_t first = ql_part_start(out->units, at / job->output_count, job->slices);
        int64_t end = ql_part_start(out->units, at / job->output_count + 1, job->slices);
        for (size_t i = 0; first < end && i < out->pass_count; i++)
            flops += run_pass(&out->passes[i], first, end, out->units, site);
    }
    return flops;
}

static int64_t common_divisor(int64_t x, int64_t y)
{
    while (y) {
        int64_t rest = x % y;
        x = y;
        y = rest;
    }
    return x;
}

static void find_footprint(const ql_term *term, const ql_loop *loops, ql_footprint *footprint)
{
    footprint->count = 0;
    for (const ql_loop *loop = loops + term->first_loop; loop < loops + term->first_loop + term->loop_count; loop++)
        ql_footprint_add(footprint, (ql_dimension){loop->length, loop->out});
}

/* Whether any two passes write either the same elements or none in common. */
static bool passes_align(const output *out, const ql_loop *loops)
{
    ql_footprint first, other;
    int64_t offsets[MOST_COMPARED];
    size_t count = 0;
    find_footprint(&out->passes[0].terms[0]->term, loops, &first);
    for (size_t i = 0; i < out->pass_count; i++) {
        const ql_term *term = &out->passes[i].terms[0]->term;
        find_footprint(term, loops, &other);
        if (!ql_footprint_equal(&first, &other))
            return false;
        size_t seen = 0;
        for (; seen < count && offsets[seen] != term->offset; seen++)
            if (ql_footprint_may_meet(&first, offsets[seen] - term->offset))
                return false;
        if (seen == MOST_COMPARED)
            return false;
        if (seen == count)
            offsets[count++] = term->offset;
    }
    return true;
}

/* A unit must not cut a source's runs short, or end within a cache line of the output. */
static int64_t units_of(const ql_cpu_job_list *list, const output *out)
{
    if (!passes_align(out, list->step->loops))
        return 1;
    int64_t units = 0;
    for (size_t i = 0; i < out->pass_count; i++) {
        ql_nest nest;
        ql_nest_start(&nest, &out->passes[i].terms[0]->term, list->step->loops);
        ql_loop slowest = ql_nest_take(&nest, QL_MAX(nest.count - 1, 0));
        int64_t grain = nest.count ? SQUARE_SIDE : QL_LINE_BYTES / list->simd->element_bytes;
        bool is_fine = slowest.a == 1;
        if (is_fine && slowest.length % grain == 0)
            slowest.length /= grain;
        else if (is_fine && nest.count)
            return 1;
        units = common_divisor(units, slowest.length);
    }
    return units;
}

static bool walk_alike(const ql_term *x, const ql_term *y)
{
    return x->first_loop == y->first_loop && x->loop_count == y->loop_count && x->offset == y->offset;
}

/* A term may move up to an earlier pass that is like it: that pass covers its elements, so they were overwritten. */
static output output_of(const ql_cpu_job_list *list, const ql_step_term *terms, size_t count)
{
    pass *passes = QL_NEW(list->scratch, pass, count);
    size_t pass_count = 0;
    for (size_t i = 0; i < count; i++) {
        int most = terms[i].term.overwrites ? 0 : MOST_IN_PASS;
        size_t at = pass_count - QL_MIN(pass_count, MOST_COMPARED);
        while (at < pass_count && (passes[at].count >= most || !walk_alike(&passes[at].terms[0]->term, &terms[i].term)))
            at++;
        pass_count += at == pass_count;
        passes[at].terms[passes[at].count++] = &terms[i];
    }
    output out = {QL_COPY(list->arena, passes, pass_count), pass_count, 1};
    out.units = units_of(list, &out);
    return out;
}

void ql_add_sums(ql_cpu_job_list *list, const ql_op *op)
{
    QL_VEC(output) outputs = {0};
    for (size_t first = 0, end = 0; first < op->term_count; first = end) {
        while (end < op->term_count && op->terms[end].out == op->terms[first].out)
            end++;
        QL_PUSH(list->scratch, &outputs, output_of(list, op->terms + first, end - first));
    }
    int64_t elements = 0;
    for (size_t i = 0; i < op->term_count; i++)
        elements += ql_product_size_of(&op->terms[i].term, list->step->loops).rows;
    int64_t bytes = elements * list->simd->element_bytes;
    int64_t slices = QL_MIN(2 * bytes / SLICE_BYTES, bytes / QL_MAX((int64_t)op->term_count, 1) / LEAST_SLICE_BYTES);
    int64_t most_units = 1;
    QL_EACH (output, out, &outputs)
        most_units = QL_MAX(most_units, out->units);

    sums_job job = {.outputs = QL_COPY(list->arena, outputs.items, outputs.count),
                    .output_count = (int64_t)outputs.count,
                    .slices = QL_MAX(1, QL_MIN(slices, most_units))};
    int64_t tiles = ql_tiles_for(list, (double)elements * FLOPS_PER_ELEMENT);
    for (int64_t tile = 0; tile < tiles; tile++) {
        job.first = job.end;
        job.end = ql_part_start(job.slices * job.output_count, tile + 1, tiles);
        if (job.first < job.end)
            ql_add_job(list, run, &job, sizeof job);
        ql_end_tile(list);
    }
    ql_end_stage(list);
}
