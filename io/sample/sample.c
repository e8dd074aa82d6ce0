#include "io/sample/sample.h"

#include "io/common/hdf5_write.h"
#include "io/overwrite/overwrite.h"
#include "io/results/output.h"
#include "sample/colour_field.h"
#include "sample/exact.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { SOURCES = 2, NOISES = 4, CLASSES = 3, MESON_SHELLS = 4, MOST_COMPONENT = 2, MOST_CONFIGURATIONS = 1000 };

static const char job_format[] =
    "# %s quarks of mass m = %g on %d^3 x %d sites, with %d distillation vectors.\n"
    "# %s\n"
    "format: 1\n"
    "time: {extent: %d, sources: [0, %d], separations: 1..%d}\n"
    "\n"
    "tensors:\n"
    "  tau(to, from):                       # perambulator [spin, spin, vector, vector]\n"
    "    file: perambulators.h5\n"
    "    dataset: /light/source_{from}\n"
    "    hermitian: g5\n"
    "  phi(p, t):                           # meson elemental [vector, vector], with momentum p along z\n"
    "    file: elementals.h5\n"
    "    dataset: /meson/p0_0_{p}\n"
    "    adjoint: phi(-p, t)\n"
    "  eps(t):                              # baryon elemental [vector, vector, vector]\n"
    "    file: elementals.h5\n"
    "    dataset: /baryon/p0_0_0\n"
    "    antisymmetric: [0, 1, 2]\n"
    "\n"
    "quarks: {u: tau, d: tau}\n"
    "\n"
    "define:\n"
    "  pi(p, t): dbar(t)[a,i] g5[a,b] phi(p,t)[i,j] u(t)[b,j]\n"
    "  rho(t): dbar(t)[a,i] g3[a,b] phi(0,t)[i,j] u(t)[b,j]\n"
    "  cg5[a,b]: g2[a,c] g4[c,d] g5[d,b]\n"
    "  upper(t)[s,i]: (u(t)[s,i] + g4[s,a] u(t)[a,i]) / 2\n"
    "  proton(t)[s]: eps(t)[i,j,k] upper(t)[s,i] u(t)[a,j] cg5[a,b] d(t)[b,k]\n"
    "\n"
    "correlators:\n"
    "  pion: pi(0,t) adj(pi(0,t0))\n"
    "  rho: rho(t) adj(rho(t0))\n"
    "  two_pions:                           # a matrix; its columns are the rows' adjoints\n"
    "    rows:\n"
    "      - pi(0,t) pi(0,t)\n"
    "      - pi(1,t) pi(-1,t)\n"
    "  nucleon: proton(t)[s] adj(proton(t0)[s])\n";

/* exact.h5 comes last, and holds the checksums of the others: that is how a later sample knows them for its own. */
typedef enum sample_file { PERAMBULATORS, ELEMENTALS, JOB, GENERALISED_FILE, NOISE, EXACT, FILE_COUNT } sample_file;
static const char *const file_names[FILE_COUNT] = {"perambulators.h5", "elementals.h5", "job.yaml",
                                                   "generalised.h5",   "noise.h5",      "exact.h5"};

typedef struct sample {
    const char *folder;
    const ql_sample_options *options;
    const ql_lattice *lattice;
    ql_file_to_write files[FILE_COUNT]; /* Without a path if it is left alone. */
    ql_arena *arena;
    ql_free_field field;
    int64_t sources[SOURCES];
    ql_complex *tensor; /* Room for the largest. */
    ql_writer writer;
    bool writing;
} sample;

/* A dataset that holds one tensor for each time. */
typedef struct series {
    enum { PERAMBULATOR, LOCAL, GENERALISED, MESON, BARYON } kind;
    ql_momentum p;
    int to, from;
    bool is_strange;
    ql_derivative_axes axes[3]; /* On each quark of a baryon. A meson's are the first. */
} series;

static void compute_line(const sample *s, bool is_strange, int to, int from)
{
    ql_free_field field = s->field;
    field.lattice.mass = is_strange ? s->options->strange_mass : field.lattice.mass;
    (field.lattice.theta != 0 ? ql_colour_perambulator : ql_free_perambulator)(&field, to, from, s->tensor);
}

static void compute(const sample *s, series what, int t)
{
    if (what.kind == PERAMBULATOR || what.kind == LOCAL)
        compute_line(s, what.is_strange, t, what.kind == LOCAL ? t : what.from);
    else if (what.kind == GENERALISED)
        ql_free_generalised(&s->field, what.p, what.to, t, what.from, s->tensor);
    else if (what.kind == MESON && what.axes[0])
        ql_derivative_meson(&s->field, what.p, what.axes[0], t, s->tensor);
    else if (what.axes[2])
        ql_derivative_baryon(&s->field, what.p, what.axes, t, s->tensor);
    else if (what.kind == MESON)
        ql_free_meson(&s->field, what.p, t, s->tensor);
    else
        ql_free_baryon(&s->field, what.p, t, s->tensor);
}

static void add_noise(const sample *s, ql_momentum p, int t)
{
    double factor = ql_free_fluctuation(&s->field, p.n[0] * p.n[0] + p.n[1] * p.n[1] + p.n[2] * p.n[2], t);
    for (int i = 0; i < s->lattice->vectors * s->lattice->vectors; i++)
        s->tensor[i] *= factor;
}

static void write_series(sample *s, series what, const char *name)
{
    ql_writer *w = &s->writer;
    int64_t extent = s->lattice->extent, n = s->lattice->vectors;
    const int64_t line[] = {extent, QL_SPINS, QL_SPINS, n, n}, elemental[] = {extent, n, n, n};
    int rank = what.kind == MESON ? 3 : what.kind == BARYON ? 4 : 5;
    hid_t dataset = ql_writer_dataset(w, w->file, name, w->complex_type, rank, rank == 5 ? line : elemental, NULL);
    for (int t = 0; t < extent && !w->failed; t++) {
        compute(s, what, t);
        if (what.kind == MESON && s->options->configurations)
            add_noise(s, what.p, t);
        ql_writer_slab(w, dataset, w->complex_type, t, 1, s->tensor);
    }
    ql_writer_close(w, dataset);
}

static void write_perambulators(sample *s)
{
    for (int i = 0; i < SOURCES; i++) {
        int from = (int)s->sources[i];
        write_series(s, (series){PERAMBULATOR, .from = from}, ql_arena_printf(s->arena, "light/source_%d", from));
    }
    if (s->options->minimal)
        return;
    write_series(s, (series){.kind = LOCAL}, "local");
    write_series(s, (series){LOCAL, .is_strange = true}, "local_strange");
    for (int i = 0; i < SOURCES; i++)
        write_series(s, (series){PERAMBULATOR, .from = (int)s->sources[i], .is_strange = true},
                     ql_arena_printf(s->arena, "strange/source_%" PRId64, s->sources[i]));
}

/* "meson_d21" has D2 D1, and "baryon_d_1_3" has derivatives on its second and third quark. %.0d prints no 0. */
static void write_elemental(sample *s, series what)
{
    const int *p = what.p.n, *axes = what.axes;
    const char *group = what.kind == MESON ? "meson" : "baryon";
    if (axes[0] || axes[2])
        group = what.kind == MESON ? ql_arena_printf(s->arena, "meson_d%d", axes[0])
                                   : ql_arena_printf(s->arena, "baryon_d_%.0d_%d", axes[1], axes[2]);
    write_series(s, what, ql_arena_printf(s->arena, "%s/p%d_%d_%d", group, p[0], p[1], p[2]));
}

static void write_mesons(sample *s, ql_momentum p)
{
    for (int count = 0; count <= s->options->meson_derivatives; count++)
        for (int i = 0; i < ql_directions_count(count); i++)
            write_elemental(s, (series){MESON, p, .axes = {ql_directions_at(count, i)}});
}

/* Exchanging quarks gives the other places of the derivatives. */
static void write_baryons(sample *s, ql_momentum p)
{
    for (int count = 0; count <= s->options->baryon_derivatives; count++) {
        for (int i = 0; i < ql_directions_count(count); i++) {
            ql_derivative_axes axes = ql_directions_at(count, i);
            write_elemental(s, (series){BARYON, p, .axes = {0, 0, axes}});
            if (count == 2 && axes / 10 <= axes % 10)
                write_elemental(s, (series){BARYON, p, .axes = {0, axes / 10, axes % 10}});
        }
    }
}

static void write_elementals(sample *s)
{
    enum { SIDE = 2 * MOST_COMPONENT + 1 };
    for (int site = 0; site < SIDE * SIDE * SIDE; site++) {
        int x = site / SIDE / SIDE - MOST_COMPONENT, y = site / SIDE % SIDE - MOST_COMPONENT;
        int z = site % SIDE - MOST_COMPONENT, shell = x * x + y * y + z * z;
        ql_momentum p = {{x, y, z}};
        if (shell <= (!s->options->minimal ? MESON_SHELLS : s->options->configurations ? 2 : 1))
            write_mesons(s, p);
        if (shell <= s->options->baryon_p2)
            write_baryons(s, p);
    }
}

static void write_generalised(sample *s)
{
    for (int i = 0; i < SOURCES; i++) {
        int from = (int)s->sources[i], to = from + s->lattice->extent / 4;
        for (int z = -1; z <= 1; z++)
            write_series(s, (series){GENERALISED, {{0, 0, z}}, to, .from = from},
                         ql_arena_printf(s->arena, "vector/p0_0_%d/source_%d/sink_%d", z, from, to));
    }
}

static void write_noise(sample *s)
{
    ql_writer *w = &s->writer;
    int extent = s->lattice->extent, n = s->lattice->vectors;
    size_t noise_size = (size_t)n * QL_SPINS, solution_size = noise_size * QL_SPINS * CLASSES;
    ql_complex *noise = QL_NEW(s->arena, ql_complex, noise_size * NOISES * (size_t)extent);
    ql_complex *solutions = QL_NEW(s->arena, ql_complex, solution_size * NOISES * (size_t)extent);
    int *classes = QL_NEW(s->arena, int, (size_t)n *CLASSES);
    for (int j = 0; j < n; j++)
        classes[j * CLASSES + j % CLASSES] = 1;
    for (int i = 0; i < NOISES * extent; i++)
        ql_free_noise(&s->field, i / extent, i % extent, noise + (size_t)i * noise_size);
    ql_writer_array(w, w->file, "classes", H5T_NATIVE_INT, 2, (int64_t[]){n, CLASSES}, classes);
    ql_writer_array(w, w->file, "noise", w->complex_type, 4, (int64_t[]){NOISES, extent, n, QL_SPINS}, noise);
    for (int i = 0; i < SOURCES; i++) {
        int from = (int)s->sources[i];
        for (int to = 0; to < extent; to++) {
            compute_line(s, false, to, from);
            for (int r = 0; r < NOISES; r++)
                ql_free_solution(&s->field, s->tensor, noise + (size_t)(r * extent + from) * noise_size, CLASSES,
                                 solutions + (size_t)(r * extent + to) * solution_size);
        }
        ql_writer_array(w, w->file, ql_arena_printf(s->arena, "solution/source_%d", from), w->complex_type, 6,
                        (int64_t[]){NOISES, extent, QL_SPINS, n, QL_SPINS, CLASSES}, solutions);
    }
}

static bool is_written(const sample *s, sample_file which)
{
    if (which == GENERALISED_FILE && s->lattice->theta != 0)
        return false;
    return !s->options->minimal || (which != GENERALISED_FILE && which != NOISE);
}

/* Empty if the file cannot be read. */
static const char *checksum_of(ql_arena *arena, const char *path)
{
    enum { PIECE = 1 << 18 };
    char *piece = QL_NEW(arena, char, PIECE);
    struct stat facts;
    FILE *file = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return "";
    uint64_t sum = 0;
    for (size_t size; (size = fread(piece, 1, PIECE, file)) > 0;)
        sum = XXH64(piece, size, sum);
    bool failed = ferror(file);
    fclose(file);
    return failed ? "" : ql_arena_printf(arena, "%016" PRIx64, sum);
}

/* Only a file that is just as an earlier sample wrote it goes without --force. */
static ql_status check_files(sample *s, ql_error *err)
{
    for (sample_file which = 0; which < FILE_COUNT; which++)
        s->files[which] =
            (ql_file_to_write){ql_arena_printf(s->arena, "%s/%s", s->folder, file_names[which]), QL_FILE_RESULT, false};
    ql_output earlier;
    if (ql_output_read_record(s->arena, s->files[EXACT].path, &earlier, &(ql_error){0}) != QL_OK)
        earlier = (ql_output){0};
    for (sample_file which = 0; which < FILE_COUNT; which++) {
        ql_file_to_write *file = &s->files[which];
        const char *checksum = ql_setting_text(earlier.run.options, file_names[which == EXACT ? JOB : which]);
        bool is_earlier = checksum && (which == EXACT || strcmp(checksum, checksum_of(s->arena, file->path)) == 0);
        file->force = is_earlier || s->options->force;
        if (!is_written(s, which) && !is_earlier)
            file->path = NULL;
    }
    return ql_overwrite_check(s->files, FILE_COUNT, (ql_files_read){0}, err);
}

/* What an earlier sample has beyond this one goes too, since it may be of another mass. */
static ql_status remove_earlier(const sample *s, ql_error *err)
{
    for (const ql_file_to_write *file = s->files; file < s->files + FILE_COUNT; file++) {
        if (!file->path)
            continue;
        if (file->force && unlink(file->path) != 0 && errno != ENOENT)
            return ql_fail(err, QL_ERR_INPUT, "cannot replace %s: %s", file->path, strerror(errno));
        ql_atomic_file_sweep(file->path);
    }
    return QL_OK;
}

static ql_status write_file(sample *s, sample_file which, void (*fill)(sample *), ql_error *err)
{
    if (!is_written(s, which))
        return QL_OK;
    QL_TRY(ql_writer_begin(&s->writer, s->files[which].path, false, err));
    s->writing = s->writer.without_checksums = true;
    fill(s);
    s->writing = false;
    return ql_writer_finish(&s->writer, QL_OK, err);
}

typedef struct exact_values {
    const ql_complex *of_pairs; /* [pair][EXACT_VALUES] */
    size_t pairs;
} exact_values;

enum { EXACT_VALUES = 7 };

static void copy_exact(const void *context, size_t correlator, ql_complex *out)
{
    static const size_t first[] = {0, 1, 2, 6, EXACT_VALUES};
    const exact_values *exact = context;
    for (size_t pair = 0; pair < exact->pairs; pair++)
        for (size_t i = first[correlator]; i < first[correlator + 1]; i++)
            *out++ = exact->of_pairs[pair * EXACT_VALUES + i];
}

static ql_status write_exact(const sample *s, const char *job, ql_error *err)
{
    static const ql_axis matrix[] = {{"row", 2, NULL}, {"column", 2, NULL}};
    static const ql_correlator correlators[] = {
        {.name = "pion"}, {.name = "rho"}, {"two_pions", matrix, .rank = 2}, {.name = "nucleon"}};
    static const ql_momentum relative[] = {{{0, 0, 0}}, {{0, 0, 1}}};
    size_t count = (size_t)s->lattice->extent - 1;
    int64_t *separations = QL_NEW(s->arena, int64_t, count);
    ql_complex *values = QL_NEW(s->arena, ql_complex, SOURCES * count * EXACT_VALUES), *value = values;
    for (size_t pair = 0; pair < SOURCES * count; pair++) {
        int dt = (int)(pair % count) + 1;
        separations[pair % count] = dt;
        *value++ = ql_exact_pion(&s->field, relative[0], dt);
        *value++ = ql_exact_rho(&s->field, dt);
        for (int element = 0; element < 4; element++)
            *value++ = ql_exact_two_pions(&s->field, relative[element / 2], relative[element % 2], dt);
        *value++ = ql_exact_nucleon(&s->field, dt);
    }
    double quark = log1p(s->lattice->mass);
    const ql_figure energies[] = {{"energy of pion", 2 * quark},
                                  {"energy of rho", 2 * quark},
                                  {"energy of two_pions", 4 * quark},
                                  {"energy of nucleon", 3 * quark}};
    ql_setting checksums[FILE_COUNT];
    size_t written = 0;
    for (sample_file which = 0; which < EXACT; which++)
        if (is_written(s, which))
            checksums[written++] = (ql_setting){file_names[which], checksum_of(s->arena, s->files[which].path)};
    bool is_free = s->lattice->theta == 0; /* Otherwise there are no closed forms, and the file has only checksums. */
    const ql_output output = {.times = {s->lattice->extent, true, s->sources, separations, SOURCES, count},
                              .correlators = correlators,
                              .correlator_count = is_free ? QL_COUNT(correlators) : 0,
                              .copy_values = copy_exact,
                              .context = &(exact_values){values, SOURCES * count},
                              .run = {.job_text = job,
                                      .options = {checksums, written},
                                      .figures = {energies, is_free ? QL_COUNT(energies) : 0}}};
    return ql_output_write(s->files[EXACT].path, &output, false, err);
}

static ql_status write_text(const char *path, const char *text, ql_error *err)
{
    FILE *file = fopen(path, "wxe");
    bool written = file && fputs(text, file) >= 0;
    if (!file || fclose(file) != 0 || !written)
        return ql_fail(err, QL_ERR_INPUT, "cannot write %s: %s", path, strerror(errno));
    return QL_OK;
}

static ql_status write_ensemble(sample *s, ql_error *err)
{
    enum { FILES = ELEMENTALS + 1 };
    size_t count = FILES * (size_t)s->options->configurations;
    ql_file_to_write *files = QL_NEW(s->arena, ql_file_to_write, count);
    for (size_t i = 0; i < count; i++)
        files[i] = (ql_file_to_write){ql_arena_printf(s->arena, "%s/%s.%zu.h5", s->folder,
                                                      i % FILES ? "elementals" : "perambulators", i / FILES + 1),
                                      QL_FILE_RESULT, s->options->force};
    QL_TRY(ql_overwrite_check(files, count, (ql_files_read){0}, err));
    ql_lattice lattice = *s->lattice;
    ql_arena *scratch = ql_arena_child(s->arena);
    for (size_t first = 0; first < count; first += FILES, ql_arena_reset(scratch)) {
        lattice.seed = (int64_t)ql_hash_step(ql_mix((uint64_t)s->lattice->seed), first);
        s->field = ql_free_field_make(scratch, &lattice);
        memcpy(s->files, files + first, FILES * sizeof *files);
        QL_TRY(remove_earlier(s, err));
        QL_TRY(write_file(s, PERAMBULATORS, write_perambulators, err));
        QL_TRY(write_file(s, ELEMENTALS, write_elementals, err));
    }
    return QL_OK;
}

static ql_status write_all(ql_arena *arena, void *context, ql_error *err)
{
    sample *s = context;
    const ql_lattice *l = s->lattice;
    QL_TRY(ql_make_folders(ql_arena_printf(arena, "%s/", s->folder), err));
    s->tensor = QL_NEW(arena, ql_complex, (size_t)(l->vectors * l->vectors * QL_MAX(l->vectors, QL_SPINS * QL_SPINS)));
    if (s->options->configurations)
        return write_ensemble(s, err);
    QL_TRY(check_files(s, err));
    QL_TRY(remove_earlier(s, err));
    s->field = ql_free_field_make(arena, l);
    QL_TRY(write_file(s, PERAMBULATORS, write_perambulators, err));
    QL_TRY(write_file(s, ELEMENTALS, write_elementals, err));
    QL_TRY(write_file(s, GENERALISED_FILE, write_generalised, err));
    QL_TRY(write_file(s, NOISE, write_noise, err));
    const char *note =
        "exact.h5 holds these correlators from their closed forms. A quark at rest has the energy ln(1 + m).";
    if (l->theta != 0)
        note = ql_arena_printf(arena, "They are in the constant colour field with theta = %g.", l->theta);
    const char *job = ql_arena_printf(arena, job_format, l->theta == 0 ? "Free Wilson" : "Wilson", l->mass, l->length,
                                      l->extent, l->vectors, note, l->extent, (int)s->sources[1], l->extent - 1);
    QL_TRY(write_text(s->files[JOB].path, job, err));
    return write_exact(s, job, err);
}

static ql_status check_options(const ql_sample_options *o, ql_error *err)
{
    ql_lattice strange = o->lattice;
    strange.mass = o->strange_mass;
    QL_TRY(ql_lattice_check(&o->lattice, err));
    if (ql_lattice_check(&strange, err) != QL_OK)
        return ql_wrap(err, "for the strange quark");
    const struct {
        const char *what;
        int64_t value;
        int most;
    } limits[] = {{"a meson's derivatives", o->meson_derivatives, QL_MAX_MESON_DERIVATIVES},
                  {"a baryon's derivatives", o->baryon_derivatives, QL_MAX_BARYON_DERIVATIVES},
                  {"a baryon's p^2", QL_MAX(o->baryon_p2, 0), MESON_SHELLS},
                  {"the number of configurations", o->configurations, MOST_CONFIGURATIONS}};
    for (size_t i = 0; i < QL_COUNT(limits); i++)
        if (limits[i].value < 0 || limits[i].value > limits[i].most)
            return ql_fail(err, QL_ERR_INPUT, "%s must be in 0..%d, not %" PRId64, limits[i].what, limits[i].most,
                           limits[i].value);
    return QL_OK;
}

ql_status ql_sample_write(const char *folder, const ql_sample_options *options, ql_error *err)
{
    const ql_lattice *lattice = &options->lattice;
    QL_TRY(check_options(options, err));
    if (!*folder)
        return ql_fail(err, QL_ERR_INPUT, "the folder's name is empty");
    sample s = {folder, options, lattice, .arena = ql_arena_create(), .sources = {0, lattice->extent / 2}};
    if (!s.arena)
        return ql_fail(err, QL_ERR_MEMORY, "no memory for the sample");
    ql_status status = ql_arena_run(s.arena, write_all, &s, err);
    if (s.writing) /* Memory ran out half way. */
        ql_writer_finish(&s.writer, status, err);
    ql_arena_destroy(s.arena);
    return status;
}
