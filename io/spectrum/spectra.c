/* Threads take the matrices in turn. One at a time reads, and then analyses in an arena of its own. */
#include "io/spectrum/spectra.h"

#include "analysis/spectrum/lapack.h"
#include "base/text.h"
#include "cpu/blas.h"
#include "host/budget.h"
#include "host/cores.h"
#include "io/common/hdf5_read.h"
#include "io/spectrum/frames.h"
#include "io/spectrum/matrix.h"

#include <pthread.h>
#include <string.h>

typedef struct work {
    const ql_spectra_options *options;
    ql_spectra *spectra;
    const size_t *places;
    pthread_mutex_t lock; /* For HDF5 and the fields below. */
    size_t next, failed;  /* The second is the first matrix that failed, or the count. */
    ql_error *err;
} work;

typedef struct worker {
    work *work;
    ql_arena *arena, *scratch;
    pthread_t thread;
    ql_matrix_levels *matrix;
    ql_measurements measurements;
} worker;

static ql_status read_matrix(ql_arena *arena, void *context, ql_error *err)
{
    worker *w = context;
    const ql_reader *reader = &w->work->spectra->reader;
    w->scratch = ql_arena_child(arena);
    return ql_read_measurements(w->scratch, reader, (size_t)(w->matrix->correlator - reader->contents.correlators),
                                w->work->places, &w->measurements, err);
}

/* A window or a t0 that was chosen for other matrices need not suit a single hadron. */
static ql_status analyse_matrix(ql_arena *arena, void *context, ql_error *err)
{
    const worker *w = context;
    const ql_spectrum_options *given = &w->work->options->analysis, plain = {.bin_size = given->bin_size};
    QL_TRY(ql_analyse_matrix(arena, &w->measurements, w->work->spectra->reader.contents.times.extent,
                             w->matrix->is_wanted ? given : &plain, w->matrix, err));
    ql_arena_destroy(w->scratch);
    return QL_OK;
}

static void *take_matrices(void *context)
{
    worker *w = context;
    work *all = w->work;
    ql_blas_enter();
    pthread_mutex_lock(&all->lock);
    ql_hdf5_enter();
    while (all->next < all->failed) {
        size_t number = all->next++;
        w->matrix = &all->spectra->items[number];
        if (w->matrix->refusal)
            continue;
        ql_error err = {0};
        ql_status status = ql_arena_run(w->arena, read_matrix, w, &err);
        pthread_mutex_unlock(&all->lock);
        status = status == QL_OK ? ql_arena_run(w->arena, analyse_matrix, w, &err) : status;
        pthread_mutex_lock(&all->lock);
        if (status != QL_OK && number < all->failed) {
            all->failed = number;
            *all->err = err;
        }
    }
    pthread_mutex_unlock(&all->lock);
    return NULL;
}

static size_t count_workers(const ql_spectra *s, int most)
{
    ql_cores cores = {0};
    size_t count = (size_t)most;
    if (!count)
        count = s->count > 1 && ql_cores_open(&cores, &(ql_error){0}) == QL_OK ? (size_t)cores.workers : 1;
    ql_cores_close(&cores);
    double largest = 1;
    for (const ql_matrix_levels *m = s->items; m < s->items + s->count; m++)
        largest = fmax(largest, (double)ql_contents_points(&s->reader.contents, m->correlator));
    double room =
        (double)ql_host_limit("", 1).bytes / 2 / (largest * (double)s->configuration_count * sizeof(ql_complex));
    return QL_MAX((size_t)fmin(room, (double)QL_MIN(count, s->count)), 1);
}

static ql_status analyse_all(ql_arena *arena, work *all, ql_error *err)
{
    ql_spectra *s = all->spectra;
    size_t count = count_workers(s, all->options->threads), started = 1;
    worker *workers = QL_NEW(arena, worker, count);
    s->arenas = QL_NEW(arena, ql_arena *, count);
    for (; s->arena_count < count; s->arena_count++) {
        workers[s->arena_count] = (worker){all, .arena = s->arenas[s->arena_count] = ql_arena_create()};
        if (!s->arenas[s->arena_count])
            return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    }
    ql_blas blas;
    if (ql_blas_open(QL_DOUBLE, (int)count, &blas, &(ql_error){0}) != QL_OK) /* It cannot serve several. */
        count = 1;
    while (started < count && pthread_create(&workers[started].thread, NULL, take_matrices, &workers[started]) == 0)
        started++;
    take_matrices(workers);
    for (size_t i = 1; i < started; i++)
        pthread_join(workers[i].thread, NULL);
    ql_blas_close(&blas);
    return all->failed < s->count ? err->status : QL_OK;
}

typedef struct link_in_chain {
    const char *stream;
    int64_t number;
    size_t position;
} link_in_chain;

static int by_chain(const void *left, const void *right)
{
    const link_in_chain *a = left, *b = right;
    int streams = strcmp(a->stream, b->stream);
    return streams                  ? streams
           : a->number != b->number ? QL_COMPARE(a->number, b->number)
                                    : QL_COMPARE(a->position, b->position);
}

/* A shell puts configuration 100 before 20, and that would hide the autocorrelation. */
static const size_t *order_configurations(ql_arena *arena, ql_spectra *s)
{
    size_t count = s->reader.contents.configuration_count, stream_count = 0;
    s->configuration_count = QL_MAX(count, 1);
    if (!count)
        return NULL;
    const char **streams = ql_fetch_texts(arena, s->reader.file, QL_DATASET, "streams", &stream_count);
    link_in_chain *links = QL_NEW(arena, link_in_chain, count);
    for (size_t c = 0; c < count; c++)
        links[c] = (link_in_chain){streams && stream_count == count ? streams[c] : "",
                                   s->reader.contents.configurations[c], c};
    ql_sort(links, count, sizeof *links, by_chain);
    size_t *places = QL_NEW(arena, size_t, count);
    int64_t *numbers = QL_NEW(arena, int64_t, count);
    for (size_t c = 0; c < count; c++) {
        places[links[c].position] = c;
        numbers[c] = links[c].number;
    }
    s->configurations = numbers;
    return places;
}

static const char *refusal_of(const ql_contents *contents, const ql_correlator *correlator)
{
    ql_square square = ql_square_of(correlator);
    if (!square.rows)
        return "it is not square";
    if (square.rows * square.inner > QL_MAX_OPERATORS)
        return "it has over 4,096 operators";
    return ql_contents_separations(contents, correlator) < 2 ? "it has only one separation" : NULL;
}

static ql_status choose_matrices(ql_arena *arena, const ql_spectra_options *options, ql_spectra *s, ql_error *err)
{
    const ql_contents *contents = &s->reader.contents;
    if (options->pattern_count) /* It refuses those that match nothing. */
        QL_TRY(ql_reader_list(&s->reader, options->patterns, options->pattern_count, err));
    QL_TRY(ql_reader_list(&s->reader, NULL, 0, err));
    s->items = QL_NEW(arena, ql_matrix_levels, contents->correlator_count);
    const ql_correlator *end = contents->correlators + contents->correlator_count;
    bool *is_wanted = QL_NEW(arena, bool, contents->correlator_count), has_any = false;
    for (const ql_correlator *c = contents->correlators; c < end; c++) {
        bool matches = !options->pattern_count;
        for (size_t i = 0; i < options->pattern_count; i++)
            matches |= ql_name_matches(options->patterns[i], c->name);
        if (!matches || ql_is_one_point(c->name))
            continue;
        is_wanted[c - contents->correlators] = true;
        s->items[s->count++] = (ql_matrix_levels){c, true, .refusal = refusal_of(contents, c)};
        has_any |= !s->items[s->count - 1].refusal;
    }
    if (!has_any)
        return s->count ? ql_fail(err, QL_ERR_INPUT, "`%s` has no spectrum, because %s%s", s->items->correlator->name,
                                  s->items->refusal, s->count > 1 ? "; nor has any other" : "")
                        : ql_reader_lacks(&s->reader, "/correlators", err);
    size_t wanted = s->count;
    for (const ql_correlator *c = contents->correlators; c < end; c++)
        if (!is_wanted[c - contents->correlators] && ql_is_constituent(c, s->items, wanted))
            s->items[s->count++] = (ql_matrix_levels){c, false, .refusal = refusal_of(contents, c)};
    return QL_OK;
}

/* All share their bins, so that their jackknife samples can be combined. */
static void set_errors(ql_arena *arena, ql_spectra *s, size_t chosen_size)
{
    s->bin_size = chosen_size;
    for (const ql_matrix_levels *m = s->items; m < s->items + s->count; m++) {
        if (m->refusal)
            continue;
        s->autocorrelation_time = fmax(s->autocorrelation_time, m->spectrum.autocorrelation.time);
        if (!chosen_size)
            s->bin_size = QL_MAX(s->bin_size, ql_bin_size_for(&m->spectrum.autocorrelation, s->configuration_count));
    }
    for (ql_matrix_levels *m = s->items; m < s->items + s->count; m++)
        if (!m->refusal)
            ql_spectrum_set_errors(arena, &m->spectrum, s->bin_size, chosen_size > 0);
}

ql_status ql_spectra_find(ql_arena *arena, const char *path, const ql_spectra_options *options, ql_spectra *out,
                          ql_error *err)
{
    QL_TRY(ql_reader_open(arena, path, &out->reader, err));
    out->reader.leaves_one_points = options->keep_vacuum;
    QL_TRY(choose_matrices(arena, options, out, err));
    work all = {options, out, order_configurations(arena, out), PTHREAD_MUTEX_INITIALIZER, 0, out->count, err};
    size_t bin_size = options->analysis.bin_size;
    if (bin_size > 1 && out->configuration_count / bin_size < 2)
        return ql_fail(err, QL_ERR_INPUT, "bins of %zu leave fewer than two, since %s has %zu configuration%s",
                       bin_size, path, out->configuration_count, out->configuration_count == 1 ? "" : "s");
    QL_TRY(analyse_all(arena, &all, err));
    set_errors(arena, out, bin_size);
    ql_set_frames(arena, out, options->length * options->anisotropy);
    return QL_OK;
}

void ql_spectra_close(ql_spectra *spectra)
{
    ql_reader_close(&spectra->reader);
    for (size_t i = 0; i < spectra->arena_count; i++)
        ql_arena_destroy(spectra->arenas[i]);
    spectra->arena_count = 0;
}
