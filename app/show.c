#include "app/commands.h"
#include "app/print/show_tables.h"
#include "io/overwrite/overwrite.h"
#include "io/plot/plot.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_CURVES = 24 }; /* Unless all are asked for. */

static const char mass_names[] = "cosh|log";
enum { MASS_FROM_QUARKS = -1 };

typedef struct showing {
    const ql_command_line *line;
    const char *compare, *plot;
    int mass;
    bool all, brief, force, keep_vacuum;

    ql_reader file, reference;
    ql_curves curves, references;
    size_t next_reference;
    bool cut;
} showing;

static ql_status check_separations(const showing *s, ql_error *err)
{
    bool same = true;
    for (size_t c = 0; same && c < s->references.count; c++) {
        const ql_curve *ours = &s->curves.items[c], *theirs = &s->references.items[c];
        same = ours->count == theirs->count;
        for (size_t i = 0; same && i < ours->count; i++)
            same = ours->points[i].separation == theirs->points[i].separation;
    }
    return same ? QL_OK : ql_fail(err, QL_ERR_INPUT, "%s and %s have different separations", s->file.path, s->compare);
}

/* Most often the two files list their correlators alike, so the search starts where the last one ended. */
static ql_status read_reference(showing *s, const ql_correlator *correlator, ql_curve_choice choice, ql_error *err)
{
    const ql_contents *theirs = &s->reference.contents;
    for (size_t tried = 0; tried < theirs->correlator_count; tried++) {
        size_t c = s->next_reference++ % theirs->correlator_count;
        const ql_correlator *other = &theirs->correlators[c];
        bool is_alike = strcmp(other->name, correlator->name) == 0 && other->rank == correlator->rank;
        for (int axis = 0; is_alike && axis < other->rank; axis++)
            is_alike = other->axes[axis].length == correlator->axes[axis].length;
        if (is_alike)
            return ql_curves_read(&s->reference, c, correlator, choice, &s->references, &s->cut, err);
    }
    ql_complex *room = ql_arena_alloc(s->file.arena, ql_contents_values(theirs, correlator),
                                      QL_MAX(theirs->configuration_count, 1) * sizeof *room);
    QL_TRY(ql_reader_values(&s->reference, correlator, room, err)); /* It says why not. */
    return ql_reader_lacks(&s->reference, "list of correlators", err);
}

static ql_status read_curves(ql_arena *arena, showing *s, ql_error *err)
{
    QL_TRY(ql_reader_open(arena, s->line->words[0], &s->file, err));
    if (s->compare)
        QL_TRY(ql_reader_open(arena, s->compare, &s->reference, err));
    /* Format 1 has no one-point functions, and like is compared with like. */
    s->file.leaves_one_points = s->reference.leaves_one_points =
        s->keep_vacuum || s->file.format == 1 || s->reference.format == 1;
    QL_TRY(ql_reader_list(&s->file, (const char *const *)s->line->words + 1, s->line->count - 1, err));
    if (s->compare)
        QL_TRY(ql_reader_list(&s->reference, NULL, 0, err));
    const ql_curve_choice choice = {s->mass != MASS_FROM_QUARKS, (ql_mass_kind)s->mass, s->all,
                                    s->all ? SIZE_MAX : MOST_CURVES};
    for (size_t c = 0; c < s->file.contents.correlator_count && !s->cut; c++) {
        const ql_correlator *correlator = &s->file.contents.correlators[c];
        if (ql_is_one_point(correlator->name))
            continue;
        QL_TRY(ql_curves_read(&s->file, c, correlator, choice, &s->curves, &s->cut, err));
        if (s->compare)
            QL_TRY(read_reference(s, correlator, choice, err));
    }
    return check_separations(s, err);
}

/* A point whose error is unknown, or larger than itself, says nothing and would squash the others. */
static ql_series series_of(ql_arena *arena, const ql_curve *curve, ql_stroke stroke)
{
    double *x = QL_NEW(arena, double, 3 * curve->count), *y = x + curve->count, *error = y + curve->count;
    for (size_t i = 0; i < curve->count; i++) {
        const ql_curve_point *point = &curve->points[i];
        bool telling = isnan(point->real.error) || point->mass.error <= fabs(point->mass.value);
        x[i] = point->separation;
        y[i] = telling ? point->mass.value : NAN;
        error[i] = point->mass.error;
    }
    return (ql_series){.stroke = stroke, .x = x, .y = y, .error = error, .count = curve->count};
}

/* A panel for each correlator. */
static ql_status draw(ql_arena *arena, const showing *s, ql_error *err)
{
    ql_plot_panel *panels = QL_NEW(arena, ql_plot_panel, s->curves.count);
    ql_series *series = QL_NEW(arena, ql_series, 2 * s->curves.count), *next = series;
    size_t count = 0;
    for (size_t c = 0; c < s->curves.count; c++) {
        const ql_curve *curve = &s->curves.items[c];
        if (c == 0 || curve[-1].correlator != curve->correlator)
            panels[count++] =
                (ql_plot_panel){.title = curve->correlator->name,
                                .x_label = "separation",
                                .y_label = ql_arena_printf(arena, "effective mass (%s)", ql_mass_name(curve->mass)),
                                .series = next};
        *next = series_of(arena, curve, QL_POINTS);
        next++->name = *curve->element ? curve->element : NULL;
        if (s->compare) {
            *next = series_of(arena, &s->references.items[c], QL_DASHES);
            next->same_colour = true;
            next++->name = "reference";
        }
        panels[count - 1].series_count = (size_t)(next - panels[count - 1].series);
    }
    return ql_plot_write(s->plot, panels, count, err);
}

static ql_status show(ql_arena *arena, void *context, ql_error *err)
{
    showing *s = context;
    const char *const inputs[] = {s->line->words[0], s->compare};
    QL_TRY(ql_overwrite_check(&(ql_file_to_write){s->plot, QL_FILE_PICTURE, s->force}, 1,
                              (ql_files_read){inputs, QL_COUNT(inputs), NULL}, err));
    QL_TRY(read_curves(arena, s, err));
    if (s->plot)
        QL_TRY(draw(arena, s, err));
    const ql_contents *contents = &s->file.contents;
    ql_print_heading(s->file.path, contents);
    ql_print_run(&contents->run);
    for (size_t c = 0; !s->brief && c < s->curves.count; c++)
        ql_print_curve(&s->curves.items[c], s->compare ? &s->references.items[c] : NULL,
                       contents->configuration_count > 1);
    ql_print_summary(&s->curves, s->references.items, &s->reference.contents.run, contents->times.extent);
    if (s->cut)
        printf("\nOnly the first %d are shown. Name some correlators, or give --all.\n", MOST_CURVES);
    return QL_OK;
}

ql_status ql_command_show(ql_command_line *line, ql_error *err)
{
    showing s = {.line = line, .mass = MASS_FROM_QUARKS};
    const ql_option options[] = {
        {"mass", 0, mass_names, ql_option_choice, &s.mass,
         "the kind of effective mass (log for an odd number of quarks, else cosh)"},
        {"keep-vacuum", 0, NULL, ql_option_flag, &s.keep_vacuum, "do not subtract the vacuum's part"},
        {"plot", 0, "FILE.svg", ql_option_text, &s.plot, "draw the effective masses"},
        {"compare", 0, "OTHER.h5", ql_option_text, &s.compare, "put another output beside this one, as the reference"},
        {"all", 0, NULL, ql_option_flag, &s.all, "show every correlator, and the elements off the diagonals too"},
        {"brief", 0, NULL, ql_option_flag, &s.brief, "leave out the tables by separation"},
        ql_force_option(&s.force),
    };
    const ql_command_usage usage = {
        "OUT.h5 [NAME]...",
        "Prints the run's figures and profile, and correlators averaged over the sources with "
        "their effective masses. A merged file gets jackknife errors. A NAME is a correlator, a "
        "group of them or a shell pattern.",
        options,
        QL_COUNT(options),
        1,
        SIZE_MAX};
    QL_TRY(ql_parse_command_line(line, &usage, err));
    ql_arena *arena = ql_arena_create();
    ql_status status = arena ? ql_arena_run(arena, show, &s, err) : ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    ql_reader_close(&s.file);
    ql_reader_close(&s.reference);
    ql_arena_destroy(arena);
    return status;
}
