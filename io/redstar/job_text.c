#include "io/redstar/job_text.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

typedef struct writing {
    ql_arena *arena;
    const char *configuration;
    const ql_redstar_settings *settings;
    const ql_redstar_entries *entries;
    ql_redstar_lines text;
    const char *files[QL_REDSTAR_DATABASES]; /* The lines of each `file`. */
    bool has_configuration, has_brace;
} writing;

#define ADD(w, ...) ql_redstar_add((w)->arena, &(w)->text, __VA_ARGS__)

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* A job has no escape for a brace, so that comes from a variable too. */
static const char *scalar(writing *w, const char *text, const char *configuration)
{
    ql_redstar_lines out = {0};
    ql_redstar_add(w->arena, &out, "%s", "");
    const size_t length = configuration ? strlen(configuration) : 0;
    for (const char *at = text; *at; at++) {
        if (length && strncmp(at, configuration, length) == 0 && !(at > text && is_digit(at[-1]) && is_digit(*at)) &&
            !(is_digit(at[length - 1]) && is_digit(at[length]))) {
            ql_redstar_add(w->arena, &out, "{cfg}");
            w->has_configuration = true;
            at += length - 1;
        } else if (*at == '{') {
            ql_redstar_add(w->arena, &out, "{brace}");
            w->has_brace = true;
        } else {
            ql_redstar_add(w->arena, &out, "%c", *at);
        }
    }
    return ql_redstar_quoted(w->arena, out.items);
}

static ql_status list_files(writing *w, ql_redstar_database kind, ql_error *err)
{
    const ql_redstar_files *files = &w->settings->files[kind];
    ql_redstar_lines lines = {0};
    for (size_t i = 0; i < files->paths.count; i++) {
        const char *path = scalar(w, files->paths.items[i], w->configuration);
        if (!path)
            return ql_fail(err, QL_ERR_INPUT, "a job is UTF-8, and the path %s is not", files->paths.items[i]);
        ql_redstar_add(w->arena, &lines, files->paths.count > 1 ? "\n      - %s" : " %s", path);
    }
    w->files[kind] = lines.items;
    return QL_OK;
}

/* Fields of one mass share the perambulator of the first of them. */
static int first_with_mass(const writing *w, int field)
{
    const struct ql_redstar_quark *quarks = w->settings->quarks;
    int first = 0;
    while (!w->entries->definitions.uses_field[first] || strcmp(quarks[first].mass, quarks[field].mass) != 0)
        first++;
    return first;
}

static void add_perambulators(writing *w)
{
    const ql_redstar_settings *s = w->settings;
    for (int f = 0; f < QL_REDSTAR_FIELD_COUNT; f++)
        if (w->entries->definitions.uses_field[f] && first_with_mass(w, f) == f)
            ADD(w,
                "  tau_%c(to, from):\n    chroma: perambulator\n    file:%s\n    mass: %s\n    reversed: allowed\n"
                "    take: [4, 4, %d, %d]\n",
                s->quarks[f].flavour, w->files[QL_REDSTAR_PERAMBULATORS], scalar(w, s->quarks[f].mass, NULL),
                s->vectors, s->vectors);
}

static void add_paths(writing *w, const ql_numbering *paths, bool is_baryon)
{
    ADD(w, "    paths: [");
    for (size_t i = 0; i < paths->keys.count; i++) {
        ADD(w, "%s%s[", i ? ", " : "", is_baryon ? "[[], [], " : "");
        for (const char *step = ql_arena_printf(w->arena, "%" PRIu64, paths->keys.items[i]); *step; step++)
            ADD(w, "%c%s", *step, step[1] ? ", " : "]");
        ADD(w, "%s", is_baryon ? "]" : "");
    }
    ADD(w, "]\n");
}

static void add_elementals(writing *w, ql_redstar_database kind, const ql_redstar_elementals *used)
{
    const bool is_baryon = kind == QL_REDSTAR_BARYONS;
    const char *name = is_baryon ? "baryon" : "meson";
    const int n = w->settings->vectors;
    const char *fields = ql_arena_printf(w->arena, "    chroma: %s\n    file:%s\n    take: [%d, %d%s]\n", name,
                                         w->files[kind] ? w->files[kind] : "", n, n,
                                         is_baryon ? ql_arena_printf(w->arena, ", %d", n) : "");
    if (used->has_plain)
        ADD(w, "  %s(x, y, z, t):\n%s%s", name, fields, is_baryon ? "    antisymmetric: [0, 1, 2]\n" : "");
    if (used->paths.keys.count) {
        ADD(w, "  %s_derivative(x, y, z, d, t):  # d is a position in `paths`\n%s%s", name, fields,
            is_baryon ? "    antisymmetric: [0, 1]\n" : "");
        add_paths(w, &used->paths, is_baryon);
    }
}

static void add_tensors(writing *w)
{
    const ql_redstar_definitions *used = &w->entries->definitions;
    ADD(w, "\ntensors:\n");
    add_perambulators(w);
    add_elementals(w, QL_REDSTAR_MESONS, &used->mesons);
    add_elementals(w, QL_REDSTAR_BARYONS, &used->baryons);
    if (used->spins.strings.count)
        ADD(w, "  upper:  # Dirac-Pauli components 0 and 1, which are spin up and down, from DeGrand-Rossi's\n"
               "    values: [[0, -sqrt(1/2), 0, -sqrt(1/2)], [sqrt(1/2), 0, sqrt(1/2), 0]]\n");
    for (size_t i = 0; i < used->spins.strings.count; i++)
        ADD(w, "  spin%zu: {values: %s}\n", i + 1, (const char *)used->spins.strings.items[i].bytes);
}

static void add_formulas(writing *w)
{
    const ql_redstar_definitions *used = &w->entries->definitions;
    ADD(w, "\nquarks:\n");
    for (int f = 0; f < QL_REDSTAR_FIELD_COUNT; f++) {
        if (!used->uses_field[f])
            continue;
        char flavour = w->settings->quarks[first_with_mass(w, f)].flavour;
        ADD(w, "  %c: tau_%c\n", QL_REDSTAR_FIELDS[f], flavour);
    }
    ADD(w, "\n# Creation operators. A name ends in the momentum (p), the row (r) and 2 I_z (i), with m for a minus.\n"
           "define:\n");
    for (int f = 0; f < 2; f++)
        if (used->spins.strings.count && used->uses_field[f])
            ADD(w, "  %c_upper(t)[a,i]: upper[a,b] %c(t)[b,i]\n", QL_REDSTAR_FIELDS[f], QL_REDSTAR_FIELDS[f]);
    ADD(w, "%s\ncorrelators:\n%s", used->text.items, w->entries->text.items);
}

static void add_operators(writing *w, bool is_confirmed, const char *heading)
{
    size_t count = 0;
    ADD(w, "#\n# %s\n", heading);
    QL_EACH (const ql_redstar_use, use, &w->entries->uses) {
        if (use->is_confirmed == is_confirmed) {
            ADD(w, "#   %s\n", use->multiplet->label);
            count++;
        }
    }
    ADD(w, "%s", count ? "" : "#   none\n");
}

static void add_opening(writing *w, const char *name, const char *configuration)
{
    const ql_redstar_settings *s = w->settings;
    char shown[QL_PLACE_SIZE];
    ADD(w, "# Imported by `quarkloom import` from %s\n",
        ql_redstar_quoted(w->arena, name) ? ql_printable(name, false, shown, sizeof shown) : "Redstar's input");
    add_operators(w, true, "Operators that are confirmed against Redstar's numbers, in modulus:");
    add_operators(w, false,
                  "Operators that may differ from Redstar's by a phase or a norm, which leaves energies as they are:");
    ADD(w, "format: 1\n\nvariables:\n  t_origin: %d\n", s->origin);
    if (configuration)
        ADD(w, "  cfg: %s\n", configuration);
    ADD(w, "%s", w->has_brace ? "  brace: \"{\"\n" : "");
    ADD(w, "\ntime:\n  extent: %d\n  sources: \"{t_origin}\"\n  separations: 0..%d\n  boundary: %s\n", s->extent,
        s->length - 1, s->is_antiperiodic ? "antiperiodic" : "periodic");
}

ql_status ql_redstar_job_text(ql_arena *arena, const char *name, const char *configuration,
                              const ql_redstar_settings *settings, const ql_redstar_entries *entries, const char **out,
                              ql_error *err)
{
    writing w = {arena, configuration, settings, .entries = entries};
    for (int kind = 0; kind < QL_REDSTAR_DATABASES; kind++)
        QL_TRY(list_files(&w, (ql_redstar_database)kind, err));
    const char *value = configuration && w.has_configuration ? ql_redstar_quoted(arena, configuration) : NULL;
    if (configuration && !value)
        return ql_fail(err, QL_ERR_INPUT, "no database in %s has the configuration `%s` in its path", name,
                       configuration);
    add_tensors(&w);
    add_formulas(&w);
    /* Only now is it known which variables there are. */
    const char *body = w.text.items;
    w.text = (ql_redstar_lines){0};
    add_opening(&w, name, value);
    ADD(&w, "%s", body);
    *out = w.text.items;
    return QL_OK;
}
