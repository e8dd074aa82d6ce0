#include "io/spectrum/write.h"

#include "io/common/hdf5_write.h"
#include "ir/quantum_numbers.h"

#include <string.h>

typedef struct writing {
    const ql_spectra *spectra;
    ql_writer writer;
    ql_arena *arena;
    hid_t group; /* Of the matrix at hand. */
} writing;

/* NAME, NAME_error and NAME_samples. The last has the bins as its first axis. */
static void put_resampled(writing *w, const ql_spectrum *s, const char *name, const ql_resampled *items, int rank,
                          const int64_t *length)
{
    int64_t binned[] = {(int64_t)s->bins.count, length[0], rank > 1 ? length[1] : 1};
    size_t count = (size_t)(binned[1] * binned[2]), bins = s->bins.count;
    double *values = QL_NEW(w->arena, double, count), *errors = QL_NEW(w->arena, double, count);
    double *samples = QL_NEW(w->arena, double, count *bins), *shifts = QL_NEW(w->arena, double, bins);
    for (size_t i = 0; i < count; i++) {
        values[i] = items[i].value;
        errors[i] = items[i].error;
        ql_jackknife_shifts(s->bins, items[i].deviations, shifts);
        for (size_t bin = 0; bin < bins; bin++)
            samples[bin * count + i] = values[i] + shifts[bin];
    }
    ql_writer_array(&w->writer, w->group, name, H5T_NATIVE_DOUBLE, rank, length, values);
    ql_writer_array(&w->writer, w->group, ql_arena_printf(w->arena, "%s_error", name), H5T_NATIVE_DOUBLE, rank, length,
                    errors);
    ql_writer_array(&w->writer, w->group, ql_arena_printf(w->arena, "%s_samples", name), H5T_NATIVE_DOUBLE, rank + 1,
                    binned, samples);
}

static void put_levels(writing *w, const ql_spectrum *s)
{
    size_t levels = s->level_count, count = s->count, order = s->order;
    ql_resampled *energies = QL_NEW(w->arena, ql_resampled, levels);
    ql_resampled *principal = QL_NEW(w->arena, ql_resampled, levels * count);
    ql_resampled *sizes = QL_NEW(w->arena, ql_resampled, levels * order);
    ql_complex *vectors = QL_NEW(w->arena, ql_complex, levels * count * order);
    ql_complex *overlaps = QL_NEW(w->arena, ql_complex, levels * order);
    double *spreads = QL_NEW(w->arena, double, levels);
    for (size_t n = 0; n < levels; n++) {
        const ql_level *level = &s->levels[n];
        energies[n] = (ql_resampled){level->energy.value, level->error, level->energy.deviations};
        spreads[n] = level->spread;
        memcpy(principal + n * count, level->principal, count * sizeof *principal);
        memcpy(sizes + n * order, level->overlap_sizes, order * sizeof *sizes);
        memcpy(vectors + n * count * order, level->vectors, count * order * sizeof *vectors);
        memcpy(overlaps + n * order, level->overlaps, order * sizeof *overlaps);
    }
    const int64_t by_time[] = {(int64_t)levels, (int64_t)count, (int64_t)order};
    const int64_t by_operator[] = {(int64_t)levels, (int64_t)order};
    put_resampled(w, s, "energy", energies, 1, by_time);
    put_resampled(w, s, "principal", principal, 2, by_time);
    put_resampled(w, s, "overlap_size", sizes, 2, by_operator);
    ql_writer_array(&w->writer, w->group, "energy_spread", H5T_NATIVE_DOUBLE, 1, by_time, spreads);
    ql_writer_array(&w->writer, w->group, "eigenvectors", w->writer.complex_type, 3, by_time, vectors);
    ql_writer_array(&w->writer, w->group, "overlap", w->writer.complex_type, 2, by_operator, overlaps);
}

static void put_matrix(writing *w, hid_t parent, const ql_matrix_levels *m)
{
    ql_writer *writer = &w->writer;
    const ql_spectrum *s = &m->spectrum;
    const ql_quantum_numbers *q = m->correlator->quantum_numbers;
    w->group = ql_writer_group(writer, parent, m->correlator->name);
    ql_writer_attribute(writer, w->group, "t0", H5T_NATIVE_DOUBLE, QL_SCALAR, &s->t0);
    if (q) {
        ql_writer_attribute(writer, w->group, "momentum", H5T_NATIVE_INT64, 3, q->momentum);
        ql_writer_attribute(writer, w->group, "irrep", writer->text_type, QL_SCALAR, &q->irrep);
    }
    int64_t *separations = QL_NEW(w->arena, int64_t, s->count), count = (int64_t)s->count;
    for (size_t at = 0; at < s->count; at++)
        separations[at] = (int64_t)s->separations[at];
    ql_writer_array(writer, w->group, "separations", H5T_NATIVE_INT64, 1, &count, separations);
    ql_writer_close(writer, ql_writer_texts(writer, w->arena, w->group, "operators", (int64_t)s->order, m->operators));
    if (s->level_count)
        put_levels(w, s);
    ql_writer_close(writer, w->group);
}

static ql_status write_all(ql_arena *arena, void *context, ql_error *err)
{
    (void)err;
    writing *w = context;
    ql_writer *writer = &w->writer;
    const ql_spectra *s = w->spectra;
    const int64_t configurations = (int64_t)s->configuration_count, bin_size = (int64_t)s->bin_size;
    ql_writer_attribute(writer, writer->file, "bin_size", H5T_NATIVE_INT64, QL_SCALAR, &bin_size);
    if (s->configurations)
        ql_writer_array(writer, writer->file, "configurations", H5T_NATIVE_INT64, 1, &configurations,
                        s->configurations);
    hid_t matrices = ql_writer_group(writer, writer->file, "matrices");
    w->arena = ql_arena_child(arena);
    for (const ql_matrix_levels *m = s->items; m < s->items + s->count; m++, ql_arena_reset(w->arena))
        if (!m->refusal)
            put_matrix(w, matrices, m);
    ql_writer_close(writer, matrices);
    return QL_OK;
}

ql_status ql_spectra_write(const char *path, const ql_spectra *spectra, bool replace, ql_error *err)
{
    writing w = {.spectra = spectra};
    return ql_writer_run(&w.writer, path, replace, write_all, &w, err);
}
