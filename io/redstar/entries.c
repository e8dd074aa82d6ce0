#include "io/redstar/entries.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_POINTS = QL_REDSTAR_MAX_FIELDS / 2,
    MOST_TIME = 1 << 20,
    MOST_FLAVOUR = 1000,
    LONGEST_NAME = 251 /* With ".dat", that of a file. */
};

typedef struct point {
    const ql_redstar_node *slice_node;
    int slice;
    bool creates;
    ql_redstar_state state;
    const char *label; /* As in the names of Redstar's text files. */
    int64_t offset;    /* Its time is t or t0, plus this. */
} point;

typedef struct reading {
    ql_redstar_document *d;
    const ql_redstar_settings *settings;
    ql_redstar_multiplets multiplets;
    ql_redstar_entries out;
    ql_numbering used; /* The numbers of the multiplets in `out.uses`. */
    ql_interner names;
    const ql_redstar_node *first_derivative, *first_vacuum;
} reading;

static void note_use(reading *r, const ql_redstar_node *op, ql_redstar_state state)
{
    const ql_redstar_multiplet *m = state.multiplet;
    uint32_t position = ql_number(r->d->arena, &r->used, m->number);
    if (position == r->out.uses.count)
        QL_PUSH(r->d->arena, &r->out.uses, (ql_redstar_use){m, op->line, m->is_confirmed});
    if (m->flavours.su3 > 1 && state.flavour.two_i != 2) /* Redstar's numbers have only an octet's pions. */
        r->out.uses.items[position].is_confirmed = false;
    if (m->has_derivatives && !r->first_derivative)
        r->first_derivative = op;
}

static bool read_flavour(ql_redstar_document *d, const ql_redstar_node *node, ql_redstar_flavour *out)
{
    int read = ql_redstar_integers(d, ql_redstar_required(d, node, "twoI"), 1, 0, MOST_FLAVOUR, &out->two_i);
    read +=
        ql_redstar_integers(d, ql_redstar_required(d, node, "threeY"), 1, -MOST_FLAVOUR, MOST_FLAVOUR, &out->three_y);
    read +=
        ql_redstar_integers(d, ql_redstar_required(d, node, "twoI_z"), 1, -MOST_FLAVOUR, MOST_FLAVOUR, &out->two_iz);
    return read == 3;
}

/* How Redstar counts charm in a hypercharge is not known, and the operator's name says all that there is to it. */
static bool check_flavour(ql_redstar_document *d, const ql_redstar_node *node, ql_redstar_state *state)
{
    const ql_redstar_flavours *f = &state->multiplet->flavours;
    if (f->charm[0] + f->charm[1] && f->su3 <= 1)
        state->flavour.three_y = f->three_y;
    if (ql_redstar_has_flavour(f, state->flavour))
        return true;
    const char *has = f->su3 > 1 ? ql_arena_printf(d->arena, "is a %d of SU(3)", f->su3)
                                 : ql_arena_printf(d->arena, "has twoI %d and threeY %d", f->two_i, f->three_y);
    ql_redstar_refuse(d, node, "the `flavor` with twoI %d, threeY %d and twoI_z %d is no member of `%s`, which %s",
                      state->flavour.two_i, state->flavour.three_y, state->flavour.two_iz, state->multiplet->label,
                      has);
    return false;
}

static bool read_row_and_momentum(ql_redstar_document *d, const ql_redstar_node *irmom, ql_redstar_state *state)
{
    const ql_redstar_multiplet *m = state->multiplet;
    const ql_redstar_node *row = ql_redstar_required(d, irmom, "row"), *momentum = ql_redstar_required(d, irmom, "mom");
    bool has_row = ql_redstar_integers(d, row, 1, 1, m ? m->irrep.dimension : QL_MAX_IRREP_ROWS, &state->row);
    state->row--;
    if (!ql_redstar_read_momentum(d, momentum, &state->momentum) || !m)
        return false;
    if (ql_momentum_compare(ql_reference_frame(state->momentum), m->irrep.frame)) {
        ql_redstar_refuse(d, momentum, "`mom` is `%.100s`, which is not in the `mom_class` of `%s`", momentum->text,
                          m->label);
        return false;
    }
    if (has_row && !m->irrep.has_known_rows)
        ql_redstar_refuse(d, row,
                          "the `row` of `%s` cannot be made: Redstar's rows of %s are not public, so that irrep can "
                          "only be a factor of a coupling",
                          m->label, m->irrep.name);
    return has_row && m->irrep.has_known_rows;
}

static bool read_point(reading *r, const ql_redstar_node *item, point *p)
{
    ql_redstar_document *d = r->d;
    *p = (point){.slice_node = ql_redstar_required(d, item, "t_slice")};
    if (!ql_redstar_integers(d, p->slice_node, 1, -MOST_POINTS, MOST_TIME, &p->slice))
        p->slice_node = NULL;
    const ql_redstar_node *irrep = ql_redstar_required(d, item, "Irrep");
    p->creates = ql_redstar_flag(d, ql_redstar_required(d, irrep, "creation_op"), true);
    const ql_redstar_node *smeared = ql_redstar_required(d, irrep, "smearedP");
    if (!ql_redstar_flag(d, smeared, true))
        ql_redstar_refuse(d, smeared,
                          "`smearedP` must be true: the layout of an unsmeared current's files is not public");
    const ql_redstar_node *op = ql_redstar_required(d, irrep, "Op"), *flavour = ql_redstar_required(d, irrep, "flavor");
    ql_redstar_state *state = &p->state;
    state->multiplet = ql_redstar_read_operator(&r->multiplets, op);
    bool has_flavour = read_flavour(d, flavour, &state->flavour);
    const ql_redstar_flavour as_written = state->flavour;
    has_flavour = has_flavour && state->multiplet && check_flavour(d, flavour, state);
    if (!read_row_and_momentum(d, ql_redstar_required(d, irrep, "irmom"), state) || !has_flavour)
        return false;
    note_use(r, op, *state);
    p->label =
        ql_arena_printf(d->arena, "t%s%d,fI%dY%di%d,r%d,%d%d%d,%s", p->slice < 0 ? "m" : "", abs(p->slice),
                        as_written.two_i, as_written.three_y, as_written.two_iz, state->row + 1, state->momentum.n[0],
                        state->momentum.n[1], state->momentum.n[2], state->multiplet->label);
    return true;
}

/* A point with t_slice = -k starts at the time of point k, and a lone one at 0. Fixed times are taken into the period
 * that begins at the last point. */
static void place_points(const reading *r, point *points, int count)
{
    int moving = 0;
    for (point *p = points; p < points + count; p++) {
        p->offset = QL_MAX(p->slice, 0);
        if (p->slice >= 0)
            continue;
        if (moving++)
            ql_redstar_refuse(r->d, p->slice_node, "`t_slice` is negative at a second point, and only one may move");
        else if (-p->slice > count || (count > 1 && &points[-p->slice - 1] == p))
            ql_redstar_refuse(r->d, p->slice_node, "`t_slice` = %d must name another point, and this entry has %d",
                              p->slice, count);
        else
            p->offset = QL_MAX(points[-p->slice - 1].slice, 0);
    }
    const int64_t start = points[count - 1].offset % r->settings->extent;
    for (point *p = points; p < points + count; p++)
        p->offset = start + ql_modulo(p->offset - start, r->settings->extent);
}

/* A job's fields change sign with each period of their own times. Redstar takes times modulo T, and changes the sign
 * where an odd number of quarks runs from a point to an earlier neighbour on its left. The two differ by
 * boundary(left time - right time), which is 1 as long as the points are in order within one period. */
static void add_boundary(reading *r, const point *left, const point *right)
{
    const ql_redstar_settings *s = r->settings;
    const int64_t first = left->offset - right->offset, slope = (left->slice < 0) - (right->slice < 0);
    const int64_t last = first + slope * (s->length - 1);
    if (s->is_antiperiodic && (QL_MIN(first, last) < 0 || QL_MAX(first, last) >= s->extent))
        ql_redstar_add(r->d->arena, &r->out.text, " boundary(%" PRId64 "%s)", first,
                       slope > 0 ? "+dt"
                       : slope   ? "-dt"
                                 : "");
}

/* Redstar's name for the correlator. One that is too long or repeated ends in the entry's number. */
static const char *correlator_name(reading *r, const point *points, int count)
{
    ql_arena *arena = r->d->arena;
    const char *name = "";
    for (int i = 0; i < count && strlen(name) <= LONGEST_NAME; i++)
        name = ql_arena_printf(arena, "%s%s%s", name, i ? "." : "", points[i].label);
    size_t known = r->names.strings.count;
    if (strlen(name) <= LONGEST_NAME && ql_intern(arena, &r->names, name, strlen(name)) == known)
        return name;
    const char *end = ql_arena_printf(arena, ".entry%zu", r->out.count);
    return ql_arena_printf(arena, "%.*s%s", LONGEST_NAME - (int)strlen(end), name, end);
}

static void add_correlator(reading *r, const ql_redstar_node *entry, const point *points, int count)
{
    ql_arena *arena = r->d->arena;
    ql_redstar_add(arena, &r->out.text, "  %s:  # line %u\n   ", correlator_name(r, points, count), entry->line);
    for (const point *p = points; p < points + count; p++) {
        const char *time =
            ql_arena_printf(arena, p->offset ? "%s+%" PRId64 : "%s", p->slice < 0 ? "t" : "t0", p->offset);
        ql_redstar_add(arena, &r->out.text, p->creates ? " %s(%s)" : " adj(%s(%s))",
                       ql_redstar_define(&r->out.definitions, p->state), time);
    }
    for (int i = 0, fields = 0; i + 1 < count; i++) {
        fields += points[i].state.multiplet->fields;
        if (fields % 2)
            add_boundary(r, &points[i], &points[i + 1]);
    }
    ql_redstar_add(arena, &r->out.text, "\n");
}

static bool have_one_mass(const ql_redstar_settings *s, int f, int g)
{
    return !s->quarks[f].mass || !s->quarks[g].mass || strcmp(s->quarks[f].mass, s->quarks[g].mass) == 0;
}

/* Whether the point's quarks can all pair among themselves, in loops that no flavour symmetry cancels. */
static bool closes_on_itself(const ql_redstar_settings *s, ql_redstar_state state)
{
    const ql_redstar_flavours *f = &state.multiplet->flavours;
    if (f->baryons || f->charm[0] || f->charm[1] || state.flavour.three_y || state.flavour.two_iz)
        return false;
    return !have_one_mass(s, 0, 1) || (!state.flavour.two_i && (f->su3 <= 1 || !have_one_mass(s, 0, 2)));
}

static void read_entry(reading *r, const ql_redstar_node *entry)
{
    ql_redstar_document *d = r->d;
    const ql_redstar_node *list = ql_redstar_required(d, entry, "NPoint");
    const size_t length = ql_redstar_length(list);
    if (list && (length < 1 || length > MOST_POINTS))
        ql_redstar_refuse(d, list, "`NPoint` must have from 1 to %d points, not %zu", MOST_POINTS, length);
    if (length < 1 || length > MOST_POINTS)
        return;
    point points[MOST_POINTS] = {{0}};
    int count = 0, sound = 0, fields = 0, closed = 0;
    QL_REDSTAR_ITEMS(item, list)
    {
        point *p = &points[count++];
        if (!read_point(r, item, p))
            continue;
        sound++;
        fields += p->state.multiplet->fields;
        closed += closes_on_itself(r->settings, p->state);
    }
    place_points(r, points, count);
    if (closed == count && !r->first_vacuum)
        r->first_vacuum = entry;
    if (fields > QL_REDSTAR_MAX_FIELDS)
        ql_redstar_refuse(d, list, "`NPoint` has %d quark fields, and the limit is %d", fields, QL_REDSTAR_MAX_FIELDS);
    else if (sound == count)
        add_correlator(r, entry, points, count);
}

static void refuse_without_files(const reading *r, ql_redstar_database kind, bool is_needed)
{
    const ql_redstar_files *files = &r->settings->files[kind];
    if (is_needed && files->place && !files->paths.count)
        ql_redstar_refuse(r->d, files->place, "`%s` lists no file, and the operators need one", files->tag);
}

static void check_settings(const reading *r)
{
    const ql_redstar_settings *s = r->settings;
    const ql_redstar_definitions *used = &r->out.definitions;
    if (s->averaging && r->first_vacuum)
        ql_redstar_refuse(r->d, s->averaging,
                          "`average_1pt_diagrams` must be false: the entry at line %u has diagrams of one-point loops "
                          "alone, and how Redstar averages those is not confirmed",
                          r->first_vacuum->line);
    if (s->no_derivatives && r->first_derivative)
        ql_redstar_refuse(r->d, s->no_derivatives,
                          "`use_derivP` must be true: the operator at line %u has derivatives, and how Redstar makes "
                          "those from displacements is not known",
                          r->first_derivative->line);
    for (int f = 0; s->mass_table && f < QL_REDSTAR_FIELD_COUNT; f++)
        if (used->uses_field[f] && !s->quarks[f].mass)
            ql_redstar_refuse(r->d, s->mass_table, "`FlavorToMass` lacks the flavour `%c`, which the operators need%s",
                              s->quarks[f].flavour,
                              strchr("ud", s->quarks[f].flavour) ? " without `convertUDtoL`" : "");
    refuse_without_files(r, QL_REDSTAR_PERAMBULATORS, true);
    refuse_without_files(r, QL_REDSTAR_MESONS, used->mesons.has_plain || used->mesons.paths.keys.count);
    refuse_without_files(r, QL_REDSTAR_BARYONS, used->baryons.has_plain || used->baryons.paths.keys.count);
}

ql_redstar_entries ql_redstar_read_entries(ql_redstar_document *d, const ql_redstar_settings *settings)
{
    ql_cubic_group *group = QL_NEW(d->arena, ql_cubic_group, 1);
    ql_cubic_group_init(group);
    reading r = {d, settings, .multiplets = {d, group, .has_confirmed_tables = settings->has_confirmed_tables},
                 .out = {.definitions = {d->arena, .group = group}}};
    QL_REDSTAR_ITEMS(entry, settings->entries)
    {
        r.out.count++;
        read_entry(&r, entry);
    }
    check_settings(&r);
    return r.out;
}
