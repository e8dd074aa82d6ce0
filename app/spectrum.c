#include "analysis/spectrum/lapack.h"
#include "app/cli/messages.h"
#include "app/commands.h"
#include "app/print/spectrum_report.h"
#include "app/print/spectrum_table.h"
#include "app/session/files.h"
#include "io/overwrite/overwrite.h"
#include "io/spectrum/picture.h"
#include "io/spectrum/write.h"

#include <string.h>

typedef struct request {
    const char *input, *output, *report, *plot;
    bool force;
    ql_spectra_options options;
    ql_spectra spectra;
} request;

static ql_status parse_t0(const ql_option *option, const char *text, ql_error *err)
{
    ql_spectrum_options *analysis = option->target;
    int64_t t0;
    ql_option whole = *option;
    whole.target = &t0;
    QL_TRY(ql_option_whole(&whole, text, err));
    analysis->has_t0 = true;
    analysis->t0 = (double)t0;
    return QL_OK;
}

static ql_status parse_window(const ql_option *option, const char *text, ql_error *err)
{
    ql_spectrum_options *analysis = option->target;
    char *dots, *end = NULL;
    long first = strtol(text, &dots, 10),
         last = dots > text && strncmp(dots, "..", 2) == 0 ? strtol(dots + 2, &end, 10) : 0;
    if (!end || *end || first < 0 || last <= first)
        return ql_fail(err, QL_ERR_INPUT, "--fit takes two rising separations, as in 5..12, not `%s`", text);
    analysis->has_window = true;
    analysis->first = (double)first;
    analysis->last = (double)last;
    return QL_OK;
}

static ql_status parse_pruning(const ql_option *option, const char *text, ql_error *err)
{
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !(value >= 0) || (value >= 1 && value != floor(value)))
        return ql_fail(
            err, QL_ERR_INPUT,
            "--prune takes a number of directions, or a fraction of the largest eigenvalue such as 1e-3, not `%s`",
            text);
    *(ql_pruning *)option->target = (ql_pruning){value >= 1 ? QL_PRUNE_TO_COUNT : QL_PRUNE_BELOW, value};
    return QL_OK;
}

static ql_status find_and_tell(ql_arena *arena, void *context, ql_error *err)
{
    request *r = context;
    const ql_file_to_write files[] = {{r->output, QL_FILE_RESULT, r->force},
                                      {r->report, QL_FILE_LEVELS, r->force},
                                      {r->plot, QL_FILE_PICTURE, r->force}};
    QL_TRY(ql_overwrite_check(files, QL_COUNT(files), (ql_files_read){&r->input, 1, NULL}, err));
    QL_TRY(ql_spectra_find(arena, r->input, &r->options, &r->spectra, err));
    if (r->output)
        QL_TRY(ql_spectra_write(r->output, &r->spectra, r->force, err));
    if (r->report)
        QL_TRY(ql_write_json(r->report, ql_spectra_report(&r->spectra), err));
    if (r->plot)
        QL_TRY(ql_spectra_draw(arena, r->plot, &r->spectra, err));
    if (!ql_is_standard_output(r->report) && !ql_is_standard_output(r->plot))
        ql_print_spectra(&r->spectra);
    return QL_OK;
}

ql_status ql_command_spectrum(ql_command_line *line, ql_error *err)
{
    request r = {.options.anisotropy = 1};
    ql_spectrum_options *analysis = &r.options.analysis;
    int bin_size = 0, backward = QL_BACKWARD_AUTO;
    const ql_option options[] = {
        {"report", 0, "FILE.json", ql_option_text, &r.report, "write the levels, their fits and their overlaps"},
        {"plot", 0, "FILE.svg", ql_option_text, &r.plot, "draw the levels and the effective energies"},
        {"output", 'o', "FILE.h5", ql_option_text, &r.output,
         "keep the principal correlators, eigenvectors and jackknife samples"},
        {"length", 'L', "N", ql_option_count, &r.options.length,
         "sites along each spatial axis, for a channel's energies in the centre-of-mass frame"},
        {"anisotropy", 0, "XI", ql_option_real, &r.options.anisotropy,
         "the spatial lattice spacing over the temporal (1)"},
        {"t0", 0, "T", parse_t0, analysis, "the reference separation of the eigenvalue problem (from the data)"},
        {"fit", 0, "A..B", parse_window, analysis, "fit one state on these separations (an average over all windows)"},
        {"bin", 0, "K", ql_option_count, &bin_size, "configurations in each bin (from their autocorrelation)"},
        {"prune", 0, "N|FRACTION", parse_pruning, &analysis->pruning,
         "keep N directions of C(t0), or those above a fraction of the largest (those with a signal)"},
        {"backward", 0, "auto|none|cosh|sinh", ql_option_choice, &backward,
         "the wave that comes back round the lattice (from the quarks and the data)"},
        {"keep-vacuum", 0, NULL, ql_option_flag, &r.options.keep_vacuum, "do not subtract the vacuum's part"},
        {"threads", 0, "N", ql_option_count, &r.options.threads, "matrices to analyse at once (one for each core)"},
        {"force", 0, NULL, ql_option_flag, &r.force, "replace an existing output, or a file of another kind"},
    };
    const ql_command_usage usage = {
        "ENSEMBLE.h5 [NAME]...",
        "Finds the energy levels of each correlator matrix or single correlator in a merged file or an output. A NAME "
        "is a correlator, a group of them or a shell pattern.",
        options,
        QL_COUNT(options),
        1,
        SIZE_MAX};
    QL_TRY(ql_parse_command_line(line, &usage, err));
    if (!ql_has_lapack())
        return ql_fail(err, QL_ERR_INPUT,
                       "this build has no LAPACK, which `spectrum` needs; install one and build again");
    if (r.options.anisotropy <= 0)
        return ql_fail(err, QL_ERR_INPUT, "--anisotropy must be positive");
    analysis->bin_size = (size_t)bin_size;
    analysis->backward = (ql_backward_wave)backward;
    r.input = line->words[0];
    r.options.patterns = (const char *const *)line->words + 1;
    r.options.pattern_count = line->count - 1;
    ql_arena *arena = ql_arena_create();
    ql_status status =
        arena ? ql_arena_run(arena, find_and_tell, &r, err) : ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    ql_spectra_close(&r.spectra);
    ql_arena_destroy(arena);
    return status;
}
