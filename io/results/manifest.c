/* Every field is text with a NUL after it, and every list begins with its length. */
#include "io/results/manifest.h"

#include "base/vec.h"
#include "ir/quantum_numbers.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct packer {
    ql_arena *arena;
    QL_VEC(char) bytes;
} packer;

static void put_text(packer *p, const char *text)
{
    size_t size = text ? strlen(text) + 1 : 1;
    QL_RESERVE(p->arena, &p->bytes, p->bytes.count + size);
    memcpy(p->bytes.items + p->bytes.count, text ? text : "", size);
    p->bytes.count += size;
}

static void put_count(packer *p, uint64_t count)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, count);
    put_text(p, digits);
}

static void put_settings(packer *p, ql_settings settings)
{
    put_count(p, settings.count);
    for (size_t i = 0; i < settings.count; i++) {
        put_text(p, settings.items[i].name);
        put_text(p, settings.items[i].text);
    }
}

static void put_figures(packer *p, ql_named_figures figures)
{
    put_count(p, figures.count);
    for (size_t i = 0; i < figures.count; i++) {
        put_text(p, figures.items[i].name);
        put_text(p, ql_arena_printf(p->arena, "%.17g", figures.items[i].value));
    }
}

static void put_integers(packer *p, const int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put_count(p, (uint64_t)values[i]);
}

static void put_list(packer *p, const int64_t *values, size_t count)
{
    put_count(p, count);
    put_integers(p, values, count);
}

static void put_quantum_numbers(packer *p, const ql_quantum_numbers *q, int64_t rows)
{
    put_text(p, q->channel);
    put_text(p, q->irrep);
    put_text(p, q->flavour);
    put_integers(p, q->momentum, 3);
    put_integers(p, (int64_t[]){q->irrep_row, q->twice_isospin, q->twice_i3, q->g_parity, q->baryon_number}, 5);
    for (const ql_row_hadrons *row = q->rows; row < q->rows + rows; row++) {
        put_count(p, row->count);
        for (size_t i = 0; i < row->count; i++) {
            put_text(p, row->items[i].hadron);
            put_count(p, (uint64_t)row->items[i].p2);
        }
    }
}

static void put_correlator(packer *p, const ql_correlator *correlator)
{
    put_text(p, correlator->name);
    put_count(p, (uint64_t)correlator->rank);
    for (const ql_axis *axis = correlator->axes; correlator->rank && axis < correlator->axes + correlator->rank;
         axis++) {
        put_text(p, axis->label);
        put_count(p, (uint64_t)axis->length);
        put_count(p, axis->names ? (uint64_t)axis->length : 0);
        for (int64_t i = 0; axis->names && i < axis->length; i++)
            put_text(p, axis->names[i]);
    }
    const ql_formula_hashes *formulas = &correlator->formulas;
    put_list(p, correlator->separations, correlator->separation_count);
    put_list(p, (const int64_t *)formulas->rows, formulas->row_count);
    put_list(p, (const int64_t *)formulas->columns, formulas->column_count);
    put_count(p, (uint64_t)correlator->quarks);
    put_count(p, correlator->lacks_one_points);
    put_count(p, correlator->quantum_numbers != NULL);
    if (correlator->quantum_numbers && correlator->rank)
        put_quantum_numbers(p, correlator->quantum_numbers, correlator->axes->length);
}

const char *ql_manifest_pack(ql_arena *arena, const ql_contents *contents, size_t *size)
{
    packer p = {.arena = arena};
    const ql_run_record *run = &contents->run;
    put_count(&p, contents->times.antiperiodic);
    put_text(&p, run->job_text);
    put_text(&p, run->version);
    put_text(&p, run->report);
    put_settings(&p, run->includes);
    put_settings(&p, run->variables);
    put_settings(&p, run->options);
    put_settings(&p, run->entries);
    put_figures(&p, run->figures);
    put_figures(&p, run->counters);
    put_figures(&p, run->profile);
    put_count(&p, contents->correlator_count);
    for (size_t c = 0; c < contents->correlator_count; c++)
        put_correlator(&p, &contents->correlators[c]);
    *size = p.bytes.count;
    return p.bytes.items;
}

/* After a failure every text is empty and every count is 0. */
typedef struct unpacker {
    ql_arena *arena;
    const char *at, *end;
    bool failed;
} unpacker;

static const char *take_text(unpacker *u)
{
    const char *text = u->at, *last = u->failed ? NULL : memchr(text, '\0', (size_t)(u->end - text));
    u->failed = !last;
    u->at = last ? last + 1 : u->end;
    return last ? text : "";
}

static uint64_t take_count(unpacker *u, uint64_t most)
{
    const char *text = take_text(u);
    char *end;
    uint64_t count = strtoull(text, &end, 10);
    u->failed |= end == text || *end || count > most;
    return u->failed ? 0 : count;
}

/* Each item takes a byte at least. */
static size_t take_length(unpacker *u)
{
    return take_count(u, (uint64_t)(u->end - u->at));
}

/* NULL if it is empty. */
static const void *take_list(unpacker *u, size_t *count)
{
    *count = take_length(u);
    uint64_t *values = *count ? QL_NEW(u->arena, uint64_t, *count) : NULL;
    for (size_t i = 0; i < *count; i++)
        values[i] = take_count(u, UINT64_MAX);
    return values;
}

static ql_settings take_settings(unpacker *u)
{
    size_t count = take_length(u);
    ql_setting *items = QL_NEW(u->arena, ql_setting, count);
    for (size_t i = 0; i < count; i++) {
        items[i].name = take_text(u);
        items[i].text = take_text(u);
    }
    return (ql_settings){items, count};
}

static ql_named_figures take_figures(unpacker *u)
{
    size_t count = take_length(u);
    ql_figure *items = QL_NEW(u->arena, ql_figure, count);
    for (size_t i = 0; i < count; i++) {
        items[i].name = take_text(u);
        items[i].value = strtod(take_text(u), NULL);
    }
    return (ql_named_figures){items, count};
}

static const ql_quantum_numbers *take_quantum_numbers(unpacker *u, size_t row_count)
{
    ql_quantum_numbers *q = QL_NEW(u->arena, ql_quantum_numbers, 1);
    q->channel = take_text(u);
    q->irrep = take_text(u);
    q->flavour = take_text(u);
    int64_t *const integers[] = {&q->momentum[0],   &q->momentum[1], &q->momentum[2], &q->irrep_row,
                                 &q->twice_isospin, &q->twice_i3,    &q->g_parity,    &q->baryon_number};
    for (size_t i = 0; i < QL_COUNT(integers); i++)
        *integers[i] = (int64_t)take_count(u, UINT64_MAX);
    ql_row_hadrons *rows = QL_NEW(u->arena, ql_row_hadrons, row_count);
    for (ql_row_hadrons *row = rows; row < rows + row_count; row++) {
        row->count = take_length(u);
        ql_hadron_shell *items = QL_NEW(u->arena, ql_hadron_shell, row->count);
        for (size_t i = 0; i < row->count; i++) {
            items[i].hadron = take_text(u);
            items[i].p2 = (int64_t)take_count(u, INT64_MAX);
        }
        row->items = items;
    }
    q->rows = rows;
    return q;
}

static ql_correlator take_correlator(unpacker *u)
{
    ql_correlator correlator = {.name = take_text(u)};
    correlator.rank = (int)take_count(u, QL_MAX_OUTPUT_RANK - 3);
    ql_axis *axes = QL_NEW(u->arena, ql_axis, (size_t)correlator.rank);
    for (ql_axis *axis = axes; axis < axes + correlator.rank; axis++) {
        axis->label = take_text(u);
        axis->length = (int64_t)take_count(u, INT64_MAX);
        size_t count = take_length(u);
        const char **names = count ? QL_NEW(u->arena, const char *, count) : NULL;
        for (size_t i = 0; i < count; i++)
            names[i] = take_text(u);
        axis->names = names;
        u->failed |= count && count != (size_t)axis->length;
    }
    correlator.axes = axes;
    correlator.separations = take_list(u, &correlator.separation_count);
    ql_formula_hashes *formulas = &correlator.formulas;
    formulas->rows = take_list(u, &formulas->row_count);
    formulas->columns = take_list(u, &formulas->column_count);
    bool has_axes = correlator.rank >= 2 && formulas->row_count == (size_t)axes[0].length &&
                    formulas->column_count == (size_t)axes[1].length;
    u->failed |= !has_axes && (formulas->row_count > 1 || formulas->column_count != formulas->row_count);
    correlator.quarks = (int)take_count(u, INT32_MAX);
    correlator.lacks_one_points = take_count(u, 1);
    if (take_count(u, correlator.rank == 2 && axes->names))
        correlator.quantum_numbers = take_quantum_numbers(u, (size_t)axes->length);
    return correlator;
}

bool ql_manifest_unpack(ql_arena *arena, const char *bytes, size_t size, ql_contents *contents)
{
    unpacker u = {arena, bytes, bytes + size, false};
    ql_run_record *run = &contents->run;
    contents->times.antiperiodic = take_count(&u, 1);
    run->job_text = take_text(&u);
    run->version = take_text(&u);
    run->report = take_text(&u);
    run->includes = take_settings(&u);
    run->variables = take_settings(&u);
    run->options = take_settings(&u);
    run->entries = take_settings(&u);
    run->figures = take_figures(&u);
    run->counters = take_figures(&u);
    run->profile = take_figures(&u);
    contents->correlator_count = take_length(&u);
    ql_correlator *correlators = QL_NEW(arena, ql_correlator, contents->correlator_count);
    for (size_t c = 0; c < contents->correlator_count; c++)
        correlators[c] = take_correlator(&u);
    contents->correlators = correlators;
    return !u.failed && u.at == u.end;
}
