#include "io/redstar/settings.h"

#include <string.h>

enum { OLDEST_VERSION = 11, NEWEST_VERSION = 14, MOST_TIMES = 1 << 20, MOST_VECTORS = 1 << 20 };

static int read_integer(ql_redstar_document *d, const ql_redstar_node *parent, const char *tag, int least, int most)
{
    int value;
    return ql_redstar_integers(d, ql_redstar_required(d, parent, tag), 1, least, most, &value) ? value : most;
}

static bool read_flag(ql_redstar_document *d, const ql_redstar_node *parent, const char *tag, bool otherwise)
{
    return ql_redstar_flag(d, ql_redstar_optional(d, parent, tag), otherwise);
}

/* The element if it has that value, or NULL. */
static const ql_redstar_node *flag_that_is(ql_redstar_document *d, const ql_redstar_node *parent, const char *tag,
                                           bool value)
{
    const ql_redstar_node *node = ql_redstar_optional(d, parent, tag);
    return ql_redstar_flag(d, node, !value) == value ? node : NULL;
}

static void read_times(ql_redstar_document *d, const ql_redstar_node *param, ql_redstar_settings *s)
{
    const ql_redstar_node *layout = ql_redstar_required(d, param, "Layout");
    int sizes[4], direction, boundary = -1;
    s->extent =
        ql_redstar_integers(d, ql_redstar_required(d, layout, "lattSize"), 4, 1, MOST_TIMES, sizes) ? sizes[3] : 1;
    const ql_redstar_node *decay = ql_redstar_required(d, layout, "decayDir");
    if (ql_redstar_integers(d, decay, 1, 0, 3, &direction) && direction != 3)
        ql_redstar_refuse(d, decay, "`decayDir` must be 3: the operators take the last direction for time");
    s->length = read_integer(d, param, "Nt_corr", 1, MOST_TIMES);
    s->origin = (int)ql_modulo(read_integer(d, param, "t_origin", -MOST_TIMES, MOST_TIMES), s->extent);
    const ql_redstar_node *sign = ql_redstar_required(d, param, "bc_spec");
    if (ql_redstar_integers(d, sign, 1, -1, 1, &boundary) && !boundary)
        ql_redstar_refuse(d, sign, "`bc_spec` must be -1 for an antiperiodic boundary, or 1 for a periodic one");
    s->is_antiperiodic = boundary < 0;
}

/* Older versions have these flags directly in Param, and lack the last two. */
static bool chooses_confirmed_tables(ql_redstar_document *d, const ql_redstar_node *param, int version)
{
    const ql_redstar_node *options = ql_redstar_optional(d, param, "cgc_options"), *parent = options ? options : param;
    const ql_redstar_node *tables = ql_redstar_optional(d, parent, "autoCGVersion");
    const bool is_old = version < NEWEST_VERSION;
    int number = is_old;
    ql_redstar_integers(d, tables, 1, 1, 2, &number);
    int agreeing = read_flag(d, parent, "autoIrrepCG", false);
    agreeing += read_flag(d, parent, "rephaseIrrepCG", false);
    agreeing += read_flag(d, parent, "enableCGTargetMomRotation", is_old);
    return agreeing == 3 && number == 1;
}

/* Version 11 has the list inside Param, and version 14 beside it. */
static const ql_redstar_node *find_entries(ql_redstar_document *d, const ql_redstar_node *root,
                                           const ql_redstar_node *param)
{
    const ql_redstar_node *outer = ql_redstar_optional(d, root, "NPointList");
    const ql_redstar_node *inner = ql_redstar_optional(d, param, "NPointList");
    if (ql_redstar_length(outer) && ql_redstar_length(inner))
        ql_redstar_refuse(d, outer, "there is another `NPointList` inside `Param`, at line %u", inner->line);
    const ql_redstar_node *list = outer && !ql_redstar_length(inner) ? outer : inner;
    if (!ql_redstar_length(list))
        ql_redstar_refuse(d, list ? list : root, "there is no correlator: `NPointList` %s",
                          list ? "has no `elem`" : "is missing");
    return list;
}

static void read_masses(ql_redstar_document *d, const ql_redstar_node *param, ql_redstar_settings *s)
{
    const bool is_l = read_flag(d, param, "convertUDtoL", false), is_s = read_flag(d, param, "convertUDtoS", false);
    for (int f = 0; f < QL_REDSTAR_FIELD_COUNT; f++)
        s->quarks[f].flavour = (f < 2 && is_s ? "ss" : f < 2 && is_l ? "ll" : QL_REDSTAR_FIELDS)[f];
    QL_REDSTAR_ITEMS(item, s->mass_table)
    {
        const char *flavour = ql_redstar_text(d, ql_redstar_required(d, item, "flavor"));
        const ql_redstar_node *mass = ql_redstar_required(d, item, "mass");
        for (struct ql_redstar_quark *q = s->quarks; flavour && q < s->quarks + QL_REDSTAR_FIELD_COUNT; q++) {
            const char *label = flavour[0] == q->flavour && !flavour[1] ? ql_redstar_text(d, mass) : NULL;
            if (label && q->mass && strcmp(label, q->mass) != 0)
                ql_redstar_refuse(d, mass, "`FlavorToMass` gives the flavour `%s` a second mass", flavour);
            q->mass = q->mass ? q->mass : label;
        }
    }
}

static void refuse_true(ql_redstar_document *d, const ql_redstar_node *parent, const char *tag, const char *reason)
{
    const ql_redstar_node *node = flag_that_is(d, parent, tag, true);
    if (node)
        ql_redstar_refuse(d, node, "`%s` must be false: %s", tag, reason);
}

/* The operators that would need such a list are refused by their own names. */
static void pass_over(ql_redstar_document *d, const ql_redstar_node *parent, const char *tag, const char *holding)
{
    const ql_redstar_node *list = ql_redstar_optional(d, parent, tag);
    if (ql_redstar_length(list))
        ql_warn(d->warnings, (ql_place){d->name, list->line, 0}, "`%s` is left out, since %s are not imported", tag,
                holding);
}

static void read_files(ql_redstar_document *d, const ql_redstar_node *lists, ql_redstar_settings *s)
{
    static const char *const TAGS[QL_REDSTAR_DATABASES] = {"prop_dbs", "smeared_meson_dbs", "smeared_baryon_dbs"};
    static const char *const LOOPS[] = {"twoquark_discoblock_dbs", "hadron2pt_discoblock_dbs", "fsq_discoblock_dbs"};
    for (int kind = 0; kind < QL_REDSTAR_DATABASES; kind++) {
        const ql_redstar_node *list = ql_redstar_optional(d, lists, TAGS[kind]);
        s->files[kind] = (ql_redstar_files){TAGS[kind], .place = list ? list : lists};
        QL_REDSTAR_ITEMS(item, list)
        {
            const char *path = ql_redstar_text(d, item);
            QL_PUSH(d->arena, &s->files[kind].paths, path ? path : "");
        }
    }
    for (size_t i = 0; i < QL_COUNT(LOOPS); i++) {
        const ql_redstar_node *list = ql_redstar_optional(d, lists, LOOPS[i]);
        if (ql_redstar_length(list))
            ql_redstar_refuse(d, list, "`%s` must be empty: stored loops are not read, and may enter a correlator",
                              LOOPS[i]);
    }
    pass_over(d, lists, "smeared_glue_dbs", "glueballs");
    pass_over(d, lists, "smeared_tetra_dbs", "tetraquarks");
    pass_over(d, lists, "unsmeared_meson_dbs", "unsmeared currents");
    pass_over(d, lists, "unsmeared_genprop4_dbs", "unsmeared currents");
}

/* zeroUnsmearedGraphsP and use_genprop4 concern only unsmeared currents, which are refused where they stand. */
ql_redstar_settings ql_redstar_read_settings(ql_redstar_document *d, const ql_redstar_node *root)
{
    const ql_redstar_node *param = ql_redstar_required(d, root, "Param");
    ql_redstar_settings s = {.entries = find_entries(d, root, param)};
    int version = read_integer(d, param, "version", OLDEST_VERSION, NEWEST_VERSION);
    s.has_confirmed_tables = chooses_confirmed_tables(d, param, version);
    s.averaging = flag_that_is(d, param, "average_1pt_diagrams", true);
    read_times(d, param, &s);
    pass_over(d, ql_redstar_optional(d, root, "DBFiles"), "proj_op_xmls", "projected operators");

    const ql_redstar_node *data = ql_redstar_required(d, root, "ColorVec"),
                          *use = ql_redstar_required(d, data, "Param");
    s.vectors = read_integer(d, use, "num_vecs", 1, MOST_VECTORS);
    s.no_derivatives = flag_that_is(d, use, "use_derivP", false);
    refuse_true(d, use, "fake_data_modeP", "made-up data would not be Redstar's");
    refuse_true(d, use, "use_FSq", "what it does to a correlator is not known");
    s.mass_table = ql_redstar_required(d, use, "FlavorToMass");
    read_masses(d, param, &s);
    read_files(d, ql_redstar_required(d, data, "DBFiles"), &s);
    return s;
}
