#include "io/sample/sample.h"
#include "app/cli/messages.h"
#include "app/commands.h"

#include <stdio.h>

ql_status ql_command_sample(ql_command_line *line, ql_error *err)
{
    enum { DEFAULT_VECTORS = 21 };
    ql_sample_options o = {{.length = 4, .extent = 32, .mass = 0.5, .seed = 1}, .strange_mass = 0.8, .baryon_p2 = -1};
    ql_lattice *lattice = &o.lattice;
    const ql_option options[] = {
        {"length", 'L', "N", ql_option_count, &lattice->length, "sites along each spatial axis (4)"},
        {"time", 'T', "N", ql_option_count, &lattice->extent, "time slices (32)"},
        {"mass", 'm', "M", ql_option_real, &lattice->mass, "the bare quark mass (0.5)"},
        {"strange-mass", 0, "M", ql_option_real, &o.strange_mass, "that of the strange quark (0.8)"},
        {"theta", 0, "X", ql_option_real, &lattice->theta,
         "put the quarks in a constant colour field, whose links turn the colours by this angle (0)"},
        {"derivatives", 0, "N", ql_option_whole, &o.meson_derivatives,
         "write mesons with up to N derivatives, 0..3 (0)"},
        {"baryon-derivatives", 0, "N", ql_option_whole, &o.baryon_derivatives, "the same for baryons, 0..2 (0)"},
        {"baryon-p2", 0, "N", ql_option_whole, &o.baryon_p2, "write baryons with momenta up to p^2 = N, 0..4 (1)"},
        {"vectors", 'N', "N", ql_option_count, &lattice->vectors,
         "distillation vectors, three for each plane wave; 3, 21, 57 and 81 fill shells (21)"},
        {"seed", 0, "N", ql_option_whole, &lattice->seed, "for the random bases and the noise vectors (1)"},
        {"minimal", 0, NULL, ql_option_flag, &o.minimal,
         "write only perambulators, the lowest two shells of mesons, and baryons at rest"},
        {"configurations", 0, "N", ql_option_count, &o.configurations,
         "write an ensemble in its place: N pairs of perambulators and noisy mesons up to p^2 = 2"},
        {"force", 0, NULL, ql_option_flag, &o.force, "replace files that are not as an earlier sample wrote them"},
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
    if (!lattice->vectors)
        lattice->vectors = lattice->length > 1 ? DEFAULT_VECTORS : QL_COLOURS;
    o.minimal |= o.configurations > 0;
    if (o.baryon_p2 < 0 && !o.configurations)
        o.baryon_p2 = !o.minimal;
    QL_TRY(ql_sample_write(line->words[0], &o, err));
    ql_shown_text shown = ql_shown(line->words[0]);
    const char *folder = shown.text;
    if (o.configurations) {
        fprintf(stderr, "Wrote %s/perambulators.C.h5 and %s/elementals.C.h5 for C = 1..%d\n", folder, folder,
                o.configurations);
        return QL_OK;
    }
    bool is_free = lattice->theta == 0;
    fprintf(stderr,
            "Wrote %squarks of mass %g%s on %d^3 x %d sites, with %d vectors, to %s. Next:\n"
            "  quarkloom run %s/job.yaml -o %s/out.h5\n"
            "  quarkloom show %s/out.h5",
            is_free ? "free " : "", lattice->mass, is_free ? "" : " in a colour field", lattice->length,
            lattice->extent, lattice->vectors, folder, folder, folder, folder);
    fprintf(stderr, is_free ? " --compare %s/exact.h5\n" : "\n", folder);
    return QL_OK;
}
