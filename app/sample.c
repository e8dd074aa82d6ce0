#include "io/sample/sample.h"
#include "app/cli/messages.h"
#include "app/commands.h"

#include <stdio.h>

ql_status ql_command_sample(ql_command_line *line, ql_error *err)
{
    enum { DEFAULT_VECTORS = 21 };
    ql_lattice lattice = {.length = 4, .extent = 32, .mass = 0.5, .seed = 1};
    bool minimal = false, force = false;
    const ql_option options[] = {
        {"length", 'L', "N", ql_option_count, &lattice.length, "sites along each spatial axis (4)"},
        {"time", 'T', "N", ql_option_count, &lattice.extent, "time slices (32)"},
        {"mass", 'm', "M", ql_option_real, &lattice.mass, "the bare quark mass (0.5)"},
        {"vectors", 'N', "N", ql_option_count, &lattice.vectors,
         "distillation vectors, three for each plane wave; 3, 21, 57 and 81 fill shells (21)"},
        {"seed", 0, "N", ql_option_whole, &lattice.seed, "for the random bases and the noise vectors (1)"},
        {"minimal", 0, NULL, ql_option_flag, &minimal,
         "write only perambulators, the lowest two shells of mesons, and baryons at rest"},
        {"force", 0, NULL, ql_option_flag, &force, "replace files that are not as an earlier sample wrote them"},
    };
    const ql_command_usage usage = {
        "DIR",
        "Writes tensors of free Wilson quarks, DIR/job.yaml for a pion, a rho, two pions and a "
        "nucleon, and DIR/exact.h5 with those correlators from their closed forms.",
        options,
        QL_COUNT(options),
        1,
        1};
    QL_TRY(ql_parse_command_line(line, &usage, err));
    if (!lattice.vectors)
        lattice.vectors = lattice.length > 1 ? DEFAULT_VECTORS : QL_COLOURS;
    QL_TRY(ql_sample_write(line->words[0], &lattice, minimal, force, err));
    ql_shown_text shown = ql_shown(line->words[0]);
    const char *folder = shown.text;
    fprintf(stderr,
            "Wrote free quarks of mass %g on %d^3 x %d sites, with %d vectors, to %s. Next:\n"
            "  quarkloom run %s/job.yaml -o %s/out.h5\n"
            "  quarkloom show %s/out.h5 --compare %s/exact.h5\n",
            lattice.mass, lattice.length, lattice.extent, lattice.vectors, folder, folder, folder, folder, folder);
    return QL_OK;
}
