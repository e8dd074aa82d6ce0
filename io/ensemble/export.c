#include "io/ensemble/export.h"

#include "io/common/phrase.h"
#include "io/ensemble/vacuum.h"
#include "io/results/measurements.h"
#include "tensor/numbers.h"

#include <inttypes.h>
#include <string.h>

/* The root group that holds all that is not a real part. A correlator's name cannot have a `[`. */
#define GVAR_EXTRAS "[extra]"

/* One element of a correlator, stepping through all of them. */
typedef struct element {
    const ql_correlator *correlator;
    const char *flat_name;
    size_t number, count;
    int64_t index[QL_MAX_OUTPUT_RANK], length[QL_MAX_OUTPUT_RANK];
} element;

static const char *flat_name(ql_arena *arena, const char *name)
{
    char *flat = ql_arena_printf(arena, "%s", name);
    for (char *slash = flat; (slash = strchr(slash, '/'));)
        *slash = '.';
    return flat;
}

static element first_element(ql_arena *arena, const ql_correlator *correlator)
{
    element e = {correlator, flat_name(arena, correlator->name), .count = (size_t)ql_correlator_elements(correlator)};
    for (int axis = 0; axis < correlator->rank; axis++)
        e.length[axis] = correlator->axes[axis].length;
    return e;
}

static bool next_element(element *e)
{
    e->number++;
    return ql_next_index(e->index, e->length, e->correlator->rank);
}

ql_status ql_export_check_names(ql_arena *arena, const ql_contents *contents, ql_error *err)
{
    ql_interner names = {0};
    for (size_t c = 0; c < contents->correlator_count; c++) {
        const char *name = contents->correlators[c].name, *flat = flat_name(arena, name);
        uint32_t twin = ql_intern(arena, &names, flat, strlen(flat));
        if (twin < c)
            return ql_fail(err, QL_ERR_INPUT, "`%s` and `%s` would both be called `%s`; choose one with --only",
                           contents->correlators[twin].name, name, flat);
    }
    return QL_OK;
}

typedef struct averaging {
    const ql_contents *contents;
    ql_moments **moments; /* For each correlator. NULL if the values are only to be verified. */
} averaging;

static ql_status add_configuration(void *context, const ql_ensemble_batch *batch, ql_error *err)
{
    (void)err;
    const averaging *a = context;
    for (size_t c = 0; a->moments && c < a->contents->correlator_count; c++)
        for (size_t i = 0, points = ql_contents_points(a->contents, &a->contents->correlators[c]); i < points; i++)
            ql_moments_add(&a->moments[c][i], batch->first, batch->values[c][i]);
    return QL_OK;
}

static ql_phrase index_phrase(const element *e)
{
    ql_phrase index = {0};
    for (int axis = 0; axis < e->correlator->rank; axis++)
        ql_phrase_add(&index, "%s%" PRId64 "%s", axis ? "," : "[", e->index[axis],
                      axis + 1 < e->correlator->rank ? "" : "]");
    return index;
}

const char *ql_export_name(ql_arena *arena, const ql_correlator *correlator, size_t number)
{
    element e = first_element(arena, correlator);
    for (int axis = correlator->rank - 1; axis >= 0; number /= (size_t)e.length[axis--])
        e.index[axis] = (int64_t)(number % (size_t)e.length[axis]);
    return ql_arena_printf(arena, "%s%s", e.flat_name, index_phrase(&e).text);
}

static ql_status check_real(ql_arena *arena, const ql_export *prepared, size_t c, ql_error *err)
{
    element e = first_element(arena, &prepared->contents->correlators[c]);
    do {
        if (ql_signal_is_imaginary(&prepared->signals[c], prepared->phases[c], e.number))
            return ql_fail(err, QL_ERR_INPUT,
                           "`%s%s` %s, and this format loads real numbers; choose with --part real or --part "
                           "imaginary, and export other correlators apart with --only",
                           e.correlator->name, index_phrase(&e).text,
                           prepared->phases[c] ? "stays complex however its matrix's operators are turned"
                                               : "is mostly imaginary");
    } while (next_element(&e));
    return QL_OK;
}

ql_status ql_export_prepare(ql_arena *arena, ql_ensemble *ensemble, ql_export_part part, ql_export *out, ql_error *err)
{
    const ql_contents *contents = &ensemble->contents;
    size_t count = contents->correlator_count, points = 0;
    QL_TRY(ql_export_check_names(arena, contents, err));
    QL_TRY(ql_ensemble_subtract_vacuum(ensemble, err));
    *out = (ql_export){contents, part, QL_NEW(arena, ql_signal, count), QL_NEW(arena, const ql_complex *, count)};
    ql_arena *scratch = ql_arena_child(arena);
    averaging a = {contents, part == QL_EXPORT_DEFAULT ? QL_NEW(scratch, ql_moments *, count) : NULL};
    for (size_t c = 0; a.moments && c < count; c++) {
        a.moments[c] = QL_NEW(scratch, ql_moments, ql_contents_points(contents, &contents->correlators[c]));
        points += ql_contents_points(contents, &contents->correlators[c]);
    }
    QL_TRY(ql_ensemble_read(ensemble, 0, add_configuration, &a, err));
    for (size_t c = 0; a.moments && c < count; c++) {
        if (ql_is_one_point(contents->correlators[c].name))
            continue;
        ql_signal *signal = &out->signals[c];
        *signal = (ql_signal){.moments = a.moments[c],
                              .rounding = contents->rounding ? contents->rounding[c] : NULL,
                              .configurations = contents->configuration_count,
                              .separations = ql_contents_separations(contents, &contents->correlators[c]),
                              .elements = (size_t)ql_correlator_elements(&contents->correlators[c]),
                              .sigmas = ql_sigmas_for(contents->configuration_count, points)};
        ql_square square = ql_square_of(&contents->correlators[c]);
        signal->rows = contents->correlators[c].rank ? square.rows : 0;
        signal->inner = square.inner;
        out->phases[c] = ql_signal_phases(arena, signal);
        QL_TRY(check_real(scratch, out, c, err));
        signal->moments = NULL;
    }
    ql_arena_destroy(scratch);
    return QL_OK;
}

/* An element at `count` separations and configurations, with the part that is to be loaded as its real part. */
static void turn_element(const ql_export *prepared, const ql_ensemble_batch *batch, size_t c, const element *e,
                         size_t count, ql_complex *out)
{
    ql_complex turn = ql_signal_turn(&prepared->signals[c], prepared->phases[c], e->number);
    for (size_t i = 0; i < count; i++) {
        ql_complex value = batch->values[c][i * e->count + e->number];
        out[i] = prepared->part == QL_EXPORT_IMAGINARY ? ql_complex_of(cimag(value), creal(value)) : turn * value;
    }
}

static int64_t operator_count(const ql_export *prepared, size_t c)
{
    return (int64_t)(prepared->signals[c].rows * prepared->signals[c].inner);
}

static void put_gvar_part(ql_writer *w, const ql_contents *contents, const ql_ensemble_batch *batch, const char *name,
                          size_t separations, const double *part)
{
    const int64_t length[] = {(int64_t)contents->configuration_count, (int64_t)separations};
    hid_t dataset = batch->first ? ql_writer_note(w, H5Dopen2(w->file, name, H5P_DEFAULT))
                                 : ql_writer_dataset(w, w->file, name, H5T_NATIVE_DOUBLE, 2, length, NULL);
    ql_writer_slab(w, dataset, H5T_NATIVE_DOUBLE, (int64_t)batch->first, (int64_t)batch->count, part);
    ql_writer_close(w, dataset);
}

static void put_gvar_extras(ql_arena *arena, ql_writer *w, const ql_export *prepared)
{
    const ql_contents *contents = prepared->contents;
    const int64_t separations = (int64_t)contents->times.separation_count;
    const int64_t configurations = (int64_t)contents->configuration_count;
    ql_writer_array(w, w->file, GVAR_EXTRAS "/separations", H5T_NATIVE_INT64, 1, &separations,
                    contents->times.separations);
    ql_writer_array(w, w->file, GVAR_EXTRAS "/configurations", H5T_NATIVE_INT64, 1, &configurations,
                    contents->configurations);
    if (contents->streams)
        ql_writer_close(w,
                        ql_writer_texts(w, arena, w->file, GVAR_EXTRAS "/streams", configurations, contents->streams));
    for (size_t c = 0; c < contents->correlator_count; c++) {
        const ql_correlator *correlator = &contents->correlators[c];
        if (correlator->separations && !ql_is_one_point(correlator->name))
            ql_writer_array(
                w, w->file,
                ql_arena_printf(arena, GVAR_EXTRAS "/separations_of/%s", flat_name(arena, correlator->name)),
                H5T_NATIVE_INT64, 1, (int64_t[]){(int64_t)correlator->separation_count}, correlator->separations);
        if (!prepared->phases[c])
            continue;
        const int64_t operators = operator_count(prepared, c);
        const char *name =
            ql_arena_printf(arena, GVAR_EXTRAS "/phases/%s", flat_name(arena, contents->correlators[c].name));
        ql_writer_array(w, w->file, name, w->complex_type, 1, &operators, prepared->phases[c]);
    }
}

void ql_export_gvar(ql_arena *arena, ql_writer *writer, const ql_export *prepared, const ql_ensemble_batch *batch)
{
    const char *other_group = prepared->part == QL_EXPORT_IMAGINARY ? GVAR_EXTRAS "/real/" : GVAR_EXTRAS "/imaginary/";
    const ql_contents *contents = prepared->contents;
    ql_arena *scratch = ql_arena_child(arena);
    if (!batch->first)
        put_gvar_extras(scratch, writer, prepared);
    for (size_t c = 0; c < contents->correlator_count && !writer->failed; c++, ql_arena_reset(scratch)) {
        if (ql_is_one_point(contents->correlators[c].name))
            continue;
        size_t separations = ql_contents_separations(contents, &contents->correlators[c]),
               count = batch->count * separations;
        ql_complex *values = QL_NEW(scratch, ql_complex, count);
        double *loaded = QL_NEW(scratch, double, count), *other = QL_NEW(scratch, double, count);
        element e = first_element(scratch, &contents->correlators[c]);
        do {
            turn_element(prepared, batch, c, &e, count, values);
            for (size_t i = 0; i < count; i++) {
                loaded[i] = creal(values[i]);
                other[i] = cimag(values[i]);
            }
            const char *name = ql_arena_printf(scratch, "%s%s%s", other_group, e.flat_name, index_phrase(&e).text);
            put_gvar_part(writer, contents, batch, name + strlen(other_group), separations, loaded);
            put_gvar_part(writer, contents, batch, name, separations, other);
        } while (next_element(&e));
    }
    ql_arena_destroy(scratch);
}

/* pyerrors picks an entry by its attributes, and needs each to be a list of one string of fixed size. */
static void label_entry(ql_arena *arena, ql_writer *w, hid_t entry, const element *e)
{
    for (int a = 0; a < e->correlator->rank; a++) {
        const ql_axis *axis = &e->correlator->axes[a];
        const char *label = axis->label;
        if (H5Aexists(entry, label) > 0)
            label = ql_arena_printf(arena, "%s_%d", label, a);
        ql_writer_fixed_text(w, entry, label, 1,
                             axis->names ? axis->names[e->index[a]] : ql_arena_printf(arena, "%" PRId64, e->index[a]));
    }
}

void ql_export_pyerrors(ql_arena *arena, ql_writer *writer, const ql_export *prepared, const ql_ensemble_batch *batch)
{
    const ql_contents *contents = prepared->contents;
    ql_arena *scratch = ql_arena_child(arena);
    ql_writer_attribute(writer, writer->file, "separations", H5T_NATIVE_INT64,
                        (int64_t)contents->times.separation_count, contents->times.separations);
    if (contents->streams)
        ql_writer_fixed_text(writer, writer->file, "stream", QL_SCALAR, contents->streams[batch->first]);
    for (size_t c = 0; c < contents->correlator_count && !writer->failed; c++) {
        if (ql_is_one_point(contents->correlators[c].name))
            continue;
        element e = first_element(scratch, &contents->correlators[c]);
        hid_t group = ql_writer_group(writer, writer->file, e.flat_name);
        int64_t count = (int64_t)ql_contents_separations(contents, e.correlator);
        ql_complex *values = QL_NEW(scratch, ql_complex, (size_t)count);
        if (e.correlator->separations)
            ql_writer_attribute(writer, group, "separations", H5T_NATIVE_INT64, count, e.correlator->separations);
        if (prepared->phases[c])
            ql_writer_attribute(writer, group, "phases", writer->complex_type, operator_count(prepared, c),
                                prepared->phases[c]);
        ql_writer_close(writer, group);
        do {
            turn_element(prepared, batch, c, &e, (size_t)count, values);
            const char *name = ql_arena_printf(scratch, "%s/%s_%zu", e.flat_name, e.flat_name, e.number);
            hid_t entry = ql_writer_group(writer, writer->file, name);
            label_entry(scratch, writer, entry, &e);
            ql_writer_array(writer, entry, "corr", writer->complex_type, 1, &count, values);
            ql_writer_close(writer, entry);
        } while (next_element(&e));
    }
    ql_arena_destroy(scratch);
}
