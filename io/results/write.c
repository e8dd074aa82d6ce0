/* H5DSattach_scale rewrites a scale's list of users at each call, which takes quadratic time. So the attributes of
 * HDF5's dimension scale specification are written directly, and each list once, at the end. */
#include "io/results/write.h"

#include "base/hash.h"
#include "io/results/manifest.h"
#include "ir/quantum_numbers.h"

#include <inttypes.h>
#include <string.h>

typedef struct scale_user {
    hobj_ref_t dataset;
    int dimension, padding; /* Named, so that no stray bytes reach the file. */
} scale_user;

typedef struct scale {
    const char *name, *label;
    hobj_ref_t reference;
    QL_VEC(scale_user) users;
} scale;

struct ql_output_writer {
    ql_arena *arena;
    ql_writer *writer;
    const ql_contents *contents;
    QL_VEC(scale) scales; /* The leading axes' first. */
    int leading;
    ql_numbering axes;      /* By their hashes, in the order of the other scales. */
    ql_interner labels;     /* Of those axes. */
    ql_ids last_suffix;     /* For each label. */
    ql_interner root_names; /* Scales lie in the root, the one group that netCDF readers search from everywhere. */
};

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void write_text(const ql_output_writer *layout, hid_t parent, const char *name, const char *text)
{
    ql_writer_close(layout->writer, ql_writer_texts(layout->writer, layout->arena, parent, name, QL_SCALAR, &text));
}

static void write_settings(ql_writer *w, hid_t run, const char *name, ql_settings settings)
{
    hid_t group = ql_writer_group(w, run, name);
    for (size_t i = 0; i < settings.count; i++) {
        const char *text = or_empty(settings.items[i].text);
        ql_writer_attribute(w, group, settings.items[i].name, w->text_type, QL_SCALAR, &text);
    }
    ql_writer_close(w, group);
}

static void write_figures(ql_writer *w, hid_t run, const char *name, ql_named_figures figures)
{
    hid_t group = ql_writer_group(w, run, name);
    for (size_t i = 0; i < figures.count; i++)
        ql_writer_attribute(w, group, figures.items[i].name, H5T_NATIVE_DOUBLE, QL_SCALAR, &figures.items[i].value);
    ql_writer_close(w, group);
}

static void write_rounding(const ql_output_writer *layout, hid_t run)
{
    const ql_contents *contents = layout->contents;
    size_t count = 0;
    for (size_t c = 0; c < contents->correlator_count; c++)
        count += ql_contents_points(contents, &contents->correlators[c]);
    int16_t *joined = QL_NEW(layout->arena, int16_t, count), *next = joined;
    for (size_t c = 0; c < contents->correlator_count; c++) {
        size_t points = ql_contents_points(contents, &contents->correlators[c]);
        memcpy(next, contents->rounding[c], points * sizeof *next);
        next += points;
    }
    ql_writer_array(layout->writer, run, "rounding", H5T_NATIVE_INT16, 1, &(int64_t){(int64_t)count}, joined);
}

/* One number, unless the configurations differ. */
static void write_source_counts(ql_writer *w, const ql_contents *contents)
{
    const int64_t *counts = contents->source_counts;
    bool differ = false;
    for (size_t c = 1; c < contents->configuration_count; c++)
        differ |= counts[c] != counts[0];
    ql_writer_attribute(w, w->file, "sources_averaged", H5T_NATIVE_INT64,
                        differ ? (int64_t)contents->configuration_count : QL_SCALAR, counts);
}

static void write_record(ql_output_writer *layout)
{
    ql_writer *w = layout->writer;
    const ql_contents *contents = layout->contents;
    const ql_run_record *record = &contents->run;
    int64_t count = 0;
    const char **names = QL_NEW(layout->arena, const char *, contents->correlator_count);
    for (size_t i = 0; i < contents->correlator_count; i++)
        if (!ql_is_one_point(contents->correlators[i].name))
            names[count++] = contents->correlators[i].name;
    hid_t run = ql_writer_group(w, w->file, "run");
    ql_writer_attribute(w, run, "job_fingerprint", H5T_NATIVE_UINT64, QL_SCALAR, &record->job_fingerprint);
    ql_writer_attribute(w, run, "input_fingerprint", H5T_NATIVE_UINT64, QL_SCALAR, &record->input_fingerprint);
    write_text(layout, run, "job", record->job_text);
    write_text(layout, run, "version", record->version);
    write_text(layout, run, "report", record->report);
    ql_writer_close(w, ql_writer_texts(w, layout->arena, run, "correlators", count, names));
    size_t size;
    const char *manifest = ql_manifest_pack(layout->arena, contents, &size);
    ql_writer_array(w, run, "manifest", H5T_NATIVE_UCHAR, 1, &(int64_t){(int64_t)size}, manifest);
    if (record->digests.width)
        ql_writer_array(w, run, "digests", H5T_NATIVE_UINT64, 2,
                        (int64_t[]){(int64_t)record->digests.count, (int64_t)record->digests.width},
                        record->digests.count ? record->digests.words : NULL);
    if (contents->rounding)
        write_rounding(layout, run);
    write_settings(w, run, "includes", record->includes);
    write_settings(w, run, "variables", record->variables);
    write_settings(w, run, "options", record->options);
    write_figures(w, run, "figures", record->figures);
    write_figures(w, run, "counters", record->counters);
    write_figures(w, run, "profile", record->profile);
    ql_writer_close(w, run);
}

/* Closes the dataset. */
static void add_scale(ql_output_writer *layout, const char *name, const char *label, hid_t dataset)
{
    ql_writer *w = layout->writer;
    scale made = {.name = name, .label = label};
    ql_writer_fixed_text(w, dataset, "CLASS", QL_SCALAR, "DIMENSION_SCALE");
    ql_writer_fixed_text(w, dataset, "NAME", QL_SCALAR, label);
    ql_writer_note(w, H5Rcreate(&made.reference, dataset, ".", H5R_OBJECT, -1));
    ql_writer_close(w, dataset);
    QL_PUSH(layout->arena, &layout->scales, made);
}

static void add_numbers(ql_output_writer *layout, const char *name, const char *label, int64_t length,
                        const int64_t *values)
{
    ql_writer *w = layout->writer;
    add_scale(layout, name, label, ql_writer_dataset(w, w->file, name, H5T_NATIVE_INT64, 1, &length, values));
}

static bool claim_name(ql_output_writer *layout, const char *name)
{
    size_t known = layout->root_names.strings.count;
    return ql_intern(layout->arena, &layout->root_names, name, strlen(name)) == known;
}

/* xarray takes any dataset that is named like a scale for that axis' coordinates, in whatever group it lies. */
static void reserve_names(ql_output_writer *layout)
{
    static const char *const fixed[] = {
        "correlators", "run",      "configurations", "sources", "separations", "job",       "version", "report",
        "files",       "manifest", "streams",        "digests", "rounding",    "positions", "shifts",  "vacuum"};
    for (size_t i = 0; i < QL_COUNT(fixed); i++)
        claim_name(layout, fixed[i]);
    for (size_t c = 0; c < layout->contents->correlator_count; c++) {
        const char *name = layout->contents->correlators[c].name, *slash = strrchr(name, '/');
        claim_name(layout, slash ? slash + 1 : name);
    }
}

ql_output_writer *ql_layout_begin(ql_arena *arena, ql_writer *writer, const ql_contents *contents)
{
    ql_output_writer *layout = QL_NEW(arena, ql_output_writer, 1);
    *layout = (ql_output_writer){.arena = arena, .writer = writer, .contents = contents};
    reserve_names(layout);

    const ql_times *times = &contents->times;
    const int64_t sources = (int64_t)times->source_count;
    const char *boundary = times->antiperiodic ? "antiperiodic" : "periodic";
    ql_writer_attribute(writer, writer->file, "format", H5T_NATIVE_INT64, QL_SCALAR, &(int64_t){QL_OUTPUT_FORMAT});
    ql_writer_attribute(writer, writer->file, "time_extent", H5T_NATIVE_INT64, QL_SCALAR, &times->extent);
    ql_writer_attribute(writer, writer->file, "boundary", writer->text_type, QL_SCALAR, &boundary);
    if (contents->configuration_count)
        add_numbers(layout, "configurations", "configuration", (int64_t)contents->configuration_count,
                    contents->configurations);
    if (contents->streams)
        ql_writer_close(writer, ql_writer_texts(writer, arena, writer->file, "streams",
                                                (int64_t)contents->configuration_count, contents->streams));
    if (contents->shifts)
        ql_writer_array(writer, writer->file, "shifts", H5T_NATIVE_INT64, 1,
                        (int64_t[]){(int64_t)contents->configuration_count}, contents->shifts);
    if (contents->averaged)
        write_source_counts(writer, contents);
    else
        add_numbers(layout, "sources", "source", sources, times->sources);
    add_numbers(layout, "separations", "separation", (int64_t)times->separation_count, times->separations);
    layout->leading = (int)layout->scales.count;
    ql_writer_close(writer, ql_writer_group(writer, writer->file, "correlators"));
    write_record(layout);
    return layout;
}

/* "row", then "row_2" for a different axis of that label, and so on. */
static const char *unique_name(ql_output_writer *layout, const char *label)
{
    uint32_t number = ql_intern(layout->arena, &layout->labels, label, strlen(label));
    if (number == layout->last_suffix.count)
        QL_PUSH(layout->arena, &layout->last_suffix, 1);
    const char *name = label;
    while (!claim_name(layout, name))
        name = ql_arena_printf(layout->arena, "%s_%u", label, ++layout->last_suffix.items[number]);
    return name;
}

/* Equal axes share a scale, so that xarray lines them up; but not within one correlator, which it does not allow. */
static size_t scale_of(ql_output_writer *layout, const ql_correlator *correlator, int position)
{
    const ql_axis *axis = &correlator->axes[position];
    uint64_t hash = ql_hash_step(ql_hash_bytes(axis->label, strlen(axis->label)), (uint64_t)axis->length);
    for (int64_t i = 0; axis->names && i < axis->length; i++)
        hash = ql_hash_step(hash, ql_hash_bytes(axis->names[i], strlen(axis->names[i])));
    for (int earlier = 0; earlier < position; earlier++)
        if (strcmp(correlator->axes[earlier].label, axis->label) == 0)
            hash = ql_mix(hash);
    size_t number = (size_t)layout->leading + ql_number(layout->arena, &layout->axes, hash);
    if (number < layout->scales.count)
        return number;
    const char *name = unique_name(layout, axis->label);
    if (axis->names) {
        ql_writer *w = layout->writer;
        add_scale(layout, name, axis->label,
                  ql_writer_texts(w, layout->arena, w->file, name, axis->length, axis->names));
        return number;
    }
    int64_t *positions = QL_NEW(layout->arena, int64_t, (size_t)axis->length);
    for (int64_t i = 0; i < axis->length; i++)
        positions[i] = i;
    add_numbers(layout, name, axis->label, axis->length, positions);
    return number;
}

/* "separations_2" and so on, for each list that differs from the job's. */
static size_t scale_of_separations(ql_output_writer *layout, const ql_correlator *correlator)
{
    ql_times own = ql_correlator_times(&layout->contents->times, correlator);
    if (ql_have_same_separations(&own, &layout->contents->times))
        return (size_t)layout->leading - 1;
    uint64_t hash = ql_hash_bytes(own.separations, own.separation_count * sizeof *own.separations);
    size_t number = (size_t)layout->leading + ql_number(layout->arena, &layout->axes, hash);
    if (number == layout->scales.count)
        add_numbers(layout, unique_name(layout, "separations"), "separation", (int64_t)own.separation_count,
                    own.separations);
    return number;
}

/* For h5py and xarray. A row has the texts "pi pi" and "2 0". */
static void write_quantum_numbers(const ql_output_writer *layout, hid_t dataset, const ql_quantum_numbers *q,
                                  int64_t rows)
{
    ql_writer *w = layout->writer;
    ql_arena *arena = layout->arena;
    const double isospin = (double)q->twice_isospin / 2, i3 = (double)q->twice_i3 / 2;
    ql_writer_attribute(w, dataset, "channel", w->text_type, QL_SCALAR, &q->channel);
    ql_writer_attribute(w, dataset, "momentum", H5T_NATIVE_INT64, 3, q->momentum);
    ql_writer_attribute(w, dataset, "irrep", w->text_type, QL_SCALAR, &q->irrep);
    ql_writer_attribute(w, dataset, "irrep_row", H5T_NATIVE_INT64, QL_SCALAR, &q->irrep_row);
    ql_writer_attribute(w, dataset, "isospin", H5T_NATIVE_DOUBLE, QL_SCALAR, &isospin);
    ql_writer_attribute(w, dataset, "I3", H5T_NATIVE_DOUBLE, QL_SCALAR, &i3);
    ql_writer_attribute(w, dataset, "G", H5T_NATIVE_INT64, QL_SCALAR, &q->g_parity);
    ql_writer_attribute(w, dataset, "baryon_number", H5T_NATIVE_INT64, QL_SCALAR, &q->baryon_number);
    ql_writer_attribute(w, dataset, "flavour", w->text_type, QL_SCALAR, &q->flavour);
    const char **hadrons = QL_NEW(arena, const char *, (size_t)rows),
               **shells = QL_NEW(arena, const char *, (size_t)rows);
    for (int64_t row = 0; row < rows; row++) {
        hadrons[row] = shells[row] = "";
        for (size_t i = 0; i < q->rows[row].count; i++) {
            ql_hadron_shell item = q->rows[row].items[i];
            hadrons[row] = ql_arena_printf(arena, "%s%s%s", hadrons[row], i ? " " : "", item.hadron);
            shells[row] = ql_arena_printf(arena, "%s%s%" PRId64, shells[row], i ? " " : "", item.p2);
        }
    }
    ql_writer_attribute(w, dataset, "hadrons", w->text_type, rows, hadrons);
    ql_writer_attribute(w, dataset, "shells", w->text_type, rows, shells);
}

static hid_t create_correlator(ql_output_writer *layout, const ql_correlator *correlator, hid_t group)
{
    ql_writer *w = layout->writer;
    int64_t length[QL_MAX_OUTPUT_RANK];
    int rank = ql_contents_shape(layout->contents, correlator, length);
    hid_t dataset = ql_writer_dataset(w, group, correlator->name, w->complex_type, rank, length, NULL);
    scale_user user = {0};
    ql_writer_note(w, H5Rcreate(&user.dataset, dataset, ".", H5R_OBJECT, -1));
    hobj_ref_t references[QL_MAX_OUTPUT_RANK];
    hvl_t lists[QL_MAX_OUTPUT_RANK];
    const char *labels[QL_MAX_OUTPUT_RANK];
    for (int axis = 0; axis < rank; axis++) {
        size_t number = axis < layout->leading ? (size_t)axis : scale_of(layout, correlator, axis - layout->leading);
        if (axis == layout->leading - 1)
            number = scale_of_separations(layout, correlator);
        scale *along = &layout->scales.items[number];
        user.dimension = axis;
        QL_PUSH(layout->arena, &along->users, user);
        references[axis] = along->reference;
        lists[axis] = (hvl_t){1, &references[axis]};
        labels[axis] = along->label;
    }
    hid_t list_type = ql_writer_note(w, H5Tvlen_create(H5T_STD_REF_OBJ));
    ql_writer_attribute(w, dataset, "DIMENSION_LIST", list_type, rank, lists);
    ql_writer_attribute(w, dataset, "DIMENSION_LABELS", w->text_type, rank, labels);
    ql_hdf5_release(list_type);
    if (correlator->quarks)
        ql_writer_attribute(w, dataset, "quarks", H5T_NATIVE_INT, QL_SCALAR, &correlator->quarks);
    if (correlator->quantum_numbers)
        write_quantum_numbers(layout, dataset, correlator->quantum_numbers, correlator->axes->length);
    return dataset;
}

void ql_layout_put(ql_output_writer *layout, const ql_correlator *correlator, size_t first, size_t count,
                   const ql_complex *values)
{
    ql_writer *w = layout->writer;
    if (w->failed)
        return;
    hid_t group = ql_writer_note(w, H5Gopen2(w->file, "correlators", H5P_DEFAULT));
    hid_t dataset = first ? ql_writer_note(w, H5Dopen2(group, correlator->name, H5P_DEFAULT))
                          : create_correlator(layout, correlator, group);
    if (count >= layout->contents->configuration_count)
        ql_writer_note(w, H5Dwrite(dataset, w->complex_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    else
        ql_writer_slab(w, dataset, w->complex_type, (int64_t)first, (int64_t)count, values);
    ql_writer_close(w, dataset);
    ql_writer_close(w, group);
}

void ql_layout_end(ql_output_writer *layout)
{
    ql_writer *w = layout->writer;
    hid_t type = ql_writer_note(w, H5Tcreate(H5T_COMPOUND, sizeof(scale_user)));
    ql_writer_note(w, H5Tinsert(type, "dataset", offsetof(scale_user, dataset), H5T_STD_REF_OBJ));
    ql_writer_note(w, H5Tinsert(type, "dimension", offsetof(scale_user, dimension), H5T_NATIVE_INT));
    QL_EACH (scale, along, &layout->scales) {
        if (!along->users.count)
            continue;
        hid_t dataset = ql_writer_note(w, H5Dopen2(w->file, along->name, H5P_DEFAULT));
        ql_writer_attribute(w, dataset, "REFERENCE_LIST", type, (int64_t)along->users.count, along->users.items);
        ql_writer_close(w, dataset);
    }
    ql_hdf5_release(type);
}
