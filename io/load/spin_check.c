/* An equal-time line is g5-Hermitian, P[a,b,i,j] = g5[a,c] conj(P[d,c,j,i]) g5[d,b], with the g5 of its own basis.
 *
 * A free quark's is so in both bases, since it lacks the g4 that tells them apart. Its forward line A + B g4 + i C p.g
 * has g4 but no g5, and each basis has the other's g5 for its g4, up to a sign. So there the forward line decides.
 * For the same reason a static quark's (1 + g4) / 2 is g5-Hermitian in the other basis alone, which means nothing. */
#include "io/load/spin_check.h"

#include "formula/spin.h"
#include "plan/interpret.h"
#include "plan/planner.h"

enum { SPINS = 4, BLOCK = SPINS * SPINS, MOST_SOURCES = 3 };

static const double TOLERANCE = 1e-5;
static const double MUCH = 0.1; /* Of g4 in a forward line. (1 + g4) / 2 has 0.71. */

/* Some of a line's vectors: [i][j][a][b]. None if it is not stored, or does not have four spins. */
typedef struct sample {
    const ql_complex *values;
    int64_t vectors;
} sample;

typedef struct checker {
    const ql_loaded_job *loaded;
    ql_source source;
    ql_arena *arena;
    sample g4, g5; /* The job's. */
    ql_complex known_g4[QL_SPIN_BASES][BLOCK], known_g5[QL_SPIN_BASES][BLOCK];
} checker;

/* A line that is made of the job's constants alone is in the job's basis. */
static bool reads_data(const ql_plan *plan)
{
    for (size_t node = 0; node < plan->node_count; node++)
        if (plan->nodes[node].kind == QL_NODE_STORED)
            return true;
    return false;
}

static ql_status compute(const checker *c, ql_arena *scratch, const ql_job *job, uint32_t symbol, sample *out,
                         ql_error *err)
{
    ql_expansion expansion;
    ql_plan plan;
    const ql_complex *values;
    QL_TRY(ql_wick_sample(scratch, job, &c->source, symbol, &expansion, err));
    QL_TRY(ql_plan_create(scratch, &expansion.diagrams, &(ql_plan_options){0}, &plan, &(ql_plan_summary){0}, err));
    if (job->symbols[symbol].key_count && !reads_data(&plan))
        return QL_OK;
    QL_TRY(ql_plan_interpret(scratch, &plan, &c->source, &values, err));
    *out =
        (sample){QL_COPY(c->arena, values, (size_t)plan.value_count), llround(sqrt((double)plan.value_count / BLOCK))};
    return QL_OK;
}

/* What is wrong with a tensor that the job needs is for the run to report. */
static ql_status take_sample(const checker *c, uint32_t symbol, ql_pair pair, sample *out, ql_error *err)
{
    ql_job job = c->loaded->job;
    job.times = (ql_times){job.times.extent, job.times.antiperiodic, &pair.source, &pair.separation, 1, 1};
    ql_arena *scratch = ql_arena_child(c->arena);
    *out = (sample){0};
    ql_status status = compute(c, scratch, &job, symbol, out, err);
    ql_arena_destroy(scratch);
    return status == QL_ERR_INPUT ? QL_OK : status;
}

static double largest_element(sample line)
{
    double largest = 0;
    for (int64_t at = 0; at < line.vectors * line.vectors * BLOCK; at++)
        largest = fmax(largest, cabs(line.values[at]));
    return largest;
}

static bool is_hermitian(sample line, const ql_complex *g5)
{
    double allowed = TOLERANCE * largest_element(line);
    for (int64_t at = 0; at < line.vectors * line.vectors * BLOCK; at++) {
        int64_t i = at / BLOCK / line.vectors, j = at / BLOCK % line.vectors, a = at / SPINS % SPINS, b = at % SPINS;
        const ql_complex *mirror = line.values + (j * line.vectors + i) * BLOCK;
        ql_complex reversed = 0;
        for (int64_t c = 0; c < SPINS; c++)
            for (int64_t d = 0; d < SPINS; d++)
                reversed += g5[a * SPINS + c] * conj(mirror[d * SPINS + c]) * g5[d * SPINS + b];
        if (!(cabs(line.values[at] - reversed) <= allowed))
            return false;
    }
    return true;
}

/* Whether g4 P = P or g4 P = -P, as for a static or non-relativistic quark. */
static bool is_projected(sample line, const ql_complex *g4)
{
    double allowed = TOLERANCE * largest_element(line);
    bool upper = true, lower = true;
    for (int64_t at = 0; at < line.vectors * line.vectors * BLOCK; at++) {
        int64_t a = at / SPINS % SPINS;
        ql_complex product = 0;
        for (int64_t c = 0; c < SPINS; c++)
            product += g4[a * SPINS + c] * line.values[at + (c - a) * SPINS];
        upper &= cabs(product - line.values[at]) <= allowed;
        lower &= cabs(product + line.values[at]) <= allowed;
    }
    return upper || lower;
}

/* |tr_spin(gamma^H P)| / (2 |P|), in the Frobenius norm: from 0 to 1. */
static double share_of(sample line, const ql_complex *gamma)
{
    double along = 0, whole = 0;
    for (const ql_complex *block = line.values; block < line.values + line.vectors * line.vectors * BLOCK;
         block += BLOCK) {
        ql_complex trace = 0;
        for (int at = 0; at < BLOCK; at++) {
            trace += conj(gamma[at]) * block[at];
            whole = hypot(whole, cabs(block[at]));
        }
        along = hypot(along, cabs(trace));
    }
    return along / (2 * whole);
}

static ql_status refuse(const ql_quark *quark, const char *evidence, int basis, ql_error *err)
{
    return ql_fail_at(err, quark->place,
                      "the quark `%s` is in the wrong spin basis: %s in the %s basis, and not in the job's. Write "
                      "`spin: %s`, or rotate the line in a definition",
                      quark->name, evidence, ql_spin_basis_names[basis], ql_spin_basis_names[basis]);
}

static ql_status check_forward_line(const checker *c, const ql_quark *quark, int64_t source, ql_error *err)
{
    const ql_times *times = &c->loaded->job.times;
    sample line;
    QL_TRY(take_sample(c, quark->lines.forward, (ql_pair){source, 1}, &line, err));
    if (largest_element(line) == 0)
        QL_TRY(take_sample(c, quark->lines.forward, (ql_pair){source, times->separations[times->separation_count / 2]},
                           &line, err));
    if (largest_element(line) == 0 || !c->g4.vectors || share_of(line, c->g4.values) > TOLERANCE)
        return QL_OK;
    for (int basis = 0; basis < QL_SPIN_BASES; basis++)
        if (share_of(line, c->known_g4[basis]) > MUCH)
            return refuse(quark, "it is free, and its forward line has a part along g4", basis, err);
    return QL_OK;
}

/* The line at the first source that has one. The job's own pairs say where a local line is stored. */
static ql_status check_line(const checker *c, const ql_quark *quark, bool is_local, ql_error *err)
{
    const ql_times *times = &c->loaded->job.times;
    sample line = {0};
    ql_pair pair = {0, is_local ? times->separations[0] : 0};
    for (size_t i = 0; i < QL_MIN(times->source_count, MOST_SOURCES) && largest_element(line) == 0; i++) {
        pair.source = times->sources[i];
        QL_TRY(take_sample(c, is_local ? quark->lines.local : quark->lines.forward, pair, &line, err));
    }
    if (largest_element(line) == 0 || (c->g4.vectors == 1 && is_projected(line, c->g4.values)))
        return QL_OK;
    bool fits_job = is_hermitian(line, c->g5.values), fits_all = fits_job;
    for (int basis = 0; basis < QL_SPIN_BASES; basis++) {
        bool fits = is_hermitian(line, c->known_g5[basis]);
        if (fits && !fits_job)
            return refuse(quark, "its equal-time line is g5-Hermitian", basis, err);
        fits_all &= fits;
    }
    return fits_all ? check_forward_line(c, quark, pair.source, err) : QL_OK;
}

static bool is_checked(const ql_loaded_job *loaded, size_t quark)
{
    bool is_used = false;
    for (size_t pass = 0; pass < loaded->whole.passes.count; pass++)
        is_used |= loaded->whole.contracted->expansions[pass].has_quark[quark];
    return is_used && loaded->job.quarks[quark].lines.backward == QL_NONE;
}

static bool repeats_an_earlier_quark(const ql_loaded_job *loaded, size_t quark)
{
    const ql_quark *quarks = loaded->job.quarks;
    for (size_t earlier = 0; earlier < quark; earlier++)
        if (is_checked(loaded, earlier) && quarks[earlier].lines.forward == quarks[quark].lines.forward &&
            quarks[earlier].lines.local == quarks[quark].lines.local)
            return true;
    return false;
}

static ql_status check(ql_arena *arena, void *context, ql_error *err)
{
    (void)arena;
    checker *c = context;
    const ql_job *job = &c->loaded->job;
    for (int basis = 0; basis < QL_SPIN_BASES; basis++) {
        ql_spin_gamma((ql_spin_basis)basis, 4, c->known_g4[basis]);
        ql_spin_gamma((ql_spin_basis)basis, 5, c->known_g5[basis]);
    }
    for (size_t q = 0; q < job->quark_count; q++) {
        if (!is_checked(c->loaded, q) || repeats_an_earlier_quark(c->loaded, q))
            continue;
        if (!c->g5.values) {
            QL_TRY(take_sample(c, job->g4, ql_pair_at(&job->times, 0), &c->g4, err));
            QL_TRY(take_sample(c, job->g5, ql_pair_at(&job->times, 0), &c->g5, err));
        }
        if (c->g5.vectors != 1)
            return QL_OK;
        QL_TRY(check_line(c, &job->quarks[q], false, err));
        if (job->quarks[q].lines.local != QL_NONE)
            QL_TRY(check_line(c, &job->quarks[q], true, err));
    }
    return QL_OK;
}

ql_status ql_check_spin_basis(const ql_loaded_job *loaded, const ql_supplies *supplies, ql_error *err)
{
    const ql_job *job = &loaded->job;
    ql_store *store;
    QL_TRY(ql_store_create(job->entries, job->entry_count, job->times.extent, &store, err));
    ql_store_supply(store, supplies);
    ql_arena *arena = ql_arena_create();
    checker c = {loaded, ql_store_source(store), .arena = arena};
    ql_status status = arena ? ql_arena_run(arena, check, &c, err) : ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    ql_arena_destroy(arena);
    ql_store_destroy(store);
    return status;
}
