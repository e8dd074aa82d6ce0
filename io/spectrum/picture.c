#include "io/spectrum/picture.h"

#include "io/plot/svg.h"
#include "ir/quantum_numbers.h"

#include <inttypes.h>
#include <string.h>

enum { LEFT = 70, RIGHT = 120, TOP = 44, HEIGHT = 270, BETWEEN = 44, BOTTOM = 50, LINE = 17, GLYPH = 7 };
enum { NARROWEST_COLUMN = 130, LEAST_WIDTH = 650, MOST_COLUMNS = 12, MOST_GLYPHS = 64 };
enum { FIGURE_HEIGHT = TOP + 2 * HEIGHT + BETWEEN + BOTTOM };

static const char centred[] = " text-anchor=\"middle\"";

/* The two panels of one channel, or of the matrices that belong to none. */
typedef struct figure {
    const ql_matrix_levels *columns[MOST_COLUMNS];
    size_t count;
} figure;

typedef struct panel {
    FILE *file;
    ql_arena *arena;
    const figure *figure;
    int column_width, width;
    bool is_in_cm; /* Every column's momentum is known. */
    ql_axis_range y;
} panel;

static const char *channel_of(const ql_matrix_levels *m)
{
    return m->correlator->quantum_numbers ? m->correlator->quantum_numbers->channel : "";
}

static int column_width(const figure *f)
{
    return QL_MAX(LEAST_WIDTH / (int)f->count, NARROWEST_COLUMN);
}

static double down(const panel *p, double y)
{
    return fmin(fmax((p->y.high - y) / (p->y.high - p->y.low), 0), 1) * HEIGHT;
}

/* One configuration has none. */
static ql_estimate with_any_error(ql_estimate e)
{
    return (ql_estimate){e.value, isnan(e.error) ? 0 : e.error};
}

static ql_estimate as_drawn(const panel *p, const ql_matrix_levels *m, ql_estimate energy)
{
    return with_any_error(p->is_in_cm ? ql_centre_of_mass(m, energy) : energy);
}

static void include(panel *p, ql_estimate e)
{
    ql_range_include(&p->y, e.value - e.error);
    ql_range_include(&p->y, e.value + e.error);
}

static void draw_point(const panel *p, double x, ql_estimate e, size_t level)
{
    if (e.value >= p->y.low && e.value <= p->y.high)
        ql_svg_point(p->file, x, down(p, e.value), down(p, e.value + e.error), down(p, e.value - e.error),
                     ql_svg_colour(level));
}

static void draw_band(const panel *p, double left, double right, ql_estimate e, const char *colour)
{
    if (isnan(e.value))
        return;
    double top = down(p, e.value + e.error);
    fprintf(p->file, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\" opacity=\"0.25\"/>\n",
            left, top, right - left, down(p, e.value - e.error) - top, colour);
    fprintf(p->file, "<path d=\"M%.1f %.1fH%.1f\" stroke=\"%s\"/>\n", left, down(p, e.value), right, colour);
}

static void draw_frame(const panel *p, const char *label)
{
    for (int64_t n = (int64_t)ceil(p->y.low / p->y.tick); (double)n * p->y.tick <= p->y.high; n++) {
        double value = (double)n * p->y.tick;
        int at = (int)lround(down(p, value));
        fprintf(p->file, "<path d=\"M0 %dh5M%d %dh-5\" stroke=\"#444\"/>\n", at, p->width, at);
        ql_svg_text(p->file, " text-anchor=\"end\"", -6, at + 4, ql_arena_printf(p->arena, "%.7g", value), MOST_GLYPHS);
    }
    for (int x = p->column_width; x < p->width; x += p->column_width)
        fprintf(p->file, "<path d=\"M%d 0v%d\" stroke=\"#ccc\"/>\n", x, HEIGHT);
    fprintf(p->file, "<rect width=\"%d\" height=\"%d\" stroke=\"#444\" fill=\"none\"/>\n", p->width, HEIGHT);
    ql_svg_text(p->file, " text-anchor=\"middle\" transform=\"rotate(-90)\"", -HEIGHT / 2, LINE - LEFT, label,
                MOST_GLYPHS);
}

/* ---- The levels ---- */

static const char *heading_of(ql_arena *arena, const ql_correlator *correlator)
{
    const ql_quantum_numbers *q = correlator->quantum_numbers;
    if (!q)
        return correlator->name;
    const char *heading = ql_arena_printf(arena, "[%" PRId64 ",%" PRId64 ",%" PRId64 "] %s", q->momentum[0],
                                          q->momentum[1], q->momentum[2], q->irrep);
    return strstr(correlator->name, "/row") ? ql_arena_printf(arena, "%s row %" PRId64, heading, q->irrep_row)
                                            : heading;
}

static void draw_thresholds(const panel *p)
{
    ql_interner seen = {0};
    for (size_t c = 0; p->is_in_cm && c < p->figure->count; c++) {
        QL_EACH (const ql_free_level, threshold, &p->figure->columns[c]->thresholds) {
            size_t known = seen.strings.count;
            if (ql_intern(p->arena, &seen, threshold->name, strlen(threshold->name)) < known)
                continue;
            double y = down(p, threshold->energy.value);
            fprintf(p->file, "<path d=\"M0 %.1fh%d\" stroke=\"#777\" stroke-dasharray=\"6 4\"/>\n", y, p->width);
            ql_svg_text(p->file, "", p->width + 6, (int)lround(y) + 4, threshold->name, RIGHT / GLYPH - 3);
        }
    }
}

static void draw_key(const panel *p, bool has_free_levels, bool has_thresholds)
{
    enum { ENTRY = 130, MARK = 24 };
    int x = p->width - 2 * ENTRY + MARK;
    if (has_free_levels) {
        fprintf(p->file, "<path d=\"M%d -14h%d\" stroke=\"#777\"/>\n", x, MARK);
        ql_svg_text(p->file, "", x + MARK + 6, -10, "non-interacting", MOST_GLYPHS);
    }
    if (has_thresholds) {
        fprintf(p->file, "<path d=\"M%d -14h%d\" stroke=\"#777\" stroke-dasharray=\"6 4\"/>\n", x + ENTRY + 10, MARK);
        ql_svg_text(p->file, "", x + ENTRY + 10 + MARK + 6, -10, "threshold", MOST_GLYPHS);
    }
}

static void draw_levels(panel p)
{
    enum { APART = 8, SIDEWAYS = 9 };
    const figure *f = p.figure;
    bool has_free_levels = false, has_thresholds = false;
    for (size_t c = 0; c < f->count; c++) {
        const ql_matrix_levels *m = f->columns[c];
        for (size_t n = 0; n < m->spectrum.level_count; n++)
            include(&p, as_drawn(&p, m, ql_level_energy(&m->spectrum.levels[n])));
        QL_EACH (const ql_free_level, free_level, &m->free_levels)
            include(&p, as_drawn(&p, m, free_level->energy));
        for (size_t i = 0; p.is_in_cm && i < m->thresholds.count; i++)
            ql_range_include(&p.y, m->thresholds.items[i].energy.value);
        has_free_levels |= m->free_levels.count > 0;
        has_thresholds |= p.is_in_cm && m->thresholds.count;
    }
    ql_range_settle(&p.y, false);
    draw_frame(&p, p.is_in_cm ? "energy in the centre-of-mass frame" : "energy");
    draw_key(&p, has_free_levels, has_thresholds);
    draw_thresholds(&p);
    for (size_t c = 0; c < f->count; c++) {
        const ql_matrix_levels *m = f->columns[c];
        double middle = ((double)c + 0.5) * p.column_width, half = fmin(0.35 * p.column_width, NARROWEST_COLUMN),
               below = NAN;
        QL_EACH (const ql_free_level, free_level, &m->free_levels)
            draw_band(&p, middle - half, middle + half, as_drawn(&p, m, free_level->energy), "#777");
        for (size_t n = 0, crowd = 0; n < m->spectrum.level_count; n++) {
            ql_estimate e = as_drawn(&p, m, ql_level_energy(&m->spectrum.levels[n]));
            if (isnan(e.value))
                continue;
            crowd = below - down(&p, e.value - e.error) < APART ? (crowd + 1) % 4 : 0;
            below = down(&p, e.value + e.error);
            draw_point(&p, middle + SIDEWAYS * (double)crowd, e, n);
        }
        ql_svg_text(p.file, centred, (int)middle, HEIGHT + LINE + 2, heading_of(p.arena, m->correlator),
                    (size_t)p.column_width / GLYPH - 3);
    }
}

/* ---- The effective energies ---- */

/* Points whose errors are a good share of the panel would only hide the others. */
static bool is_telling(const panel *p, const ql_spectrum *s, size_t at, ql_estimate e)
{
    enum { SHARE = 5 };
    return s->separations[at] >= 0 && !(e.error > (p->y.high - p->y.low) / SHARE);
}

static void draw_times(const panel *p, double left, double scale, double last)
{
    enum { LEAST_GAP = 28 };
    double step = 1;
    for (int i = 0; step * scale < LEAST_GAP; i++)
        step *= i % 3 == 1 ? 2.5 : 2;
    for (int n = 0; n * step <= last; n++) {
        int x = (int)lround(left + n * step * scale);
        fprintf(p->file, "<path d=\"M%d %dv-5\" stroke=\"#444\"/>\n", x, HEIGHT);
        ql_svg_text(p->file, centred, x, HEIGHT + LINE, ql_arena_printf(p->arena, "%.0f", n * step), MOST_GLYPHS);
    }
}

static void draw_effective_column(const panel *p, size_t column)
{
    enum { MARGIN = 12 };
    const ql_spectrum *s = &p->figure->columns[column]->spectrum;
    double last = 0;
    for (const ql_level *level = s->levels; level < s->levels + s->level_count; level++)
        last = fmax(last, level->last);
    last = last > 0 ? last : fmax(s->separations[s->count - 1], 1);
    double left = (double)column * p->column_width + MARGIN, scale = (p->column_width - 2 * MARGIN) / last;
    draw_times(p, left, scale, last);
    for (size_t n = 0; n < s->level_count; n++) {
        const ql_level *level = &s->levels[n];
        draw_band(p, left + scale * level->first, left + scale * level->last, with_any_error(ql_level_energy(level)),
                  ql_svg_colour(n));
        for (size_t at = 0; at + 1 < s->count && s->separations[at + 1] <= last; at++)
            if (is_telling(p, s, at, level->effective[at]))
                draw_point(p, left + scale * (s->separations[at] + s->separations[at + 1]) / 2,
                           with_any_error(level->effective[at]), n);
    }
}

/* The range is that of the levels and of the points that were fitted, so far as they are near. */
static void draw_effective(panel p)
{
    static const double NEAR = 0.3;
    for (size_t c = 0; c < p.figure->count; c++) {
        const ql_spectrum *s = &p.figure->columns[c]->spectrum;
        for (const ql_level *level = s->levels; level < s->levels + s->level_count; level++) {
            ql_estimate e = with_any_error(ql_level_energy(level));
            include(&p, e);
            for (size_t at = 0; at < s->count && s->separations[at] < level->last; at++) {
                ql_estimate point = with_any_error(level->effective[at]);
                if (s->separations[at] >= 1 && fabs(point.value - e.value) + point.error < NEAR * e.value)
                    include(&p, point);
            }
        }
    }
    ql_range_settle(&p.y, false);
    draw_frame(&p, "effective energy, with the fit");
    for (size_t c = 0; c < p.figure->count; c++)
        draw_effective_column(&p, c);
    ql_svg_text(p.file, centred, p.width / 2, HEIGHT + 2 * LINE + 2, "separation", MOST_GLYPHS);
}

static void draw_figure(FILE *file, ql_arena *arena, const figure *f, size_t top)
{
    panel p = {file, arena, f, column_width(f), column_width(f) * (int)f->count, true, QL_EMPTY_RANGE};
    for (size_t c = 0; c < f->count; c++)
        p.is_in_cm &= !isnan(f->columns[c]->momentum_squared);
    fprintf(file, "<g transform=\"translate(%d %zu)\">\n", LEFT, top + TOP);
    ql_svg_text(file, " font-size=\"14\" font-weight=\"bold\"", 0, -10, channel_of(f->columns[0]), MOST_GLYPHS / 2);
    draw_levels(p);
    fprintf(file, "</g>\n<g transform=\"translate(%d %zu)\">\n", LEFT, top + TOP + HEIGHT + BETWEEN);
    draw_effective(p);
    fputs("</g>\n", file);
}

ql_status ql_spectra_draw(ql_arena *arena, const char *path, const ql_spectra *spectra, ql_error *err)
{
    figure *figures = QL_NEW(arena, figure, spectra->count);
    size_t count = 0, width = 0;
    for (const ql_matrix_levels *m = spectra->items; m < spectra->items + spectra->count; m++) {
        if (!ql_is_shown(m))
            continue;
        figure *f = figures + count - (count > 0);
        if (!count || f->count == MOST_COLUMNS || strcmp(channel_of(m), channel_of(f->columns[0])) != 0)
            f = &figures[count++];
        f->columns[f->count++] = m;
        width = QL_MAX(width, (size_t)column_width(f) * f->count);
    }
    FILE *file;
    QL_TRY(ql_svg_begin(path, LEFT + width + RIGHT, QL_MAX(count, 1) * FIGURE_HEIGHT, &file, err));
    for (size_t i = 0; i < count; i++)
        draw_figure(file, arena, &figures[i], i * FIGURE_HEIGHT);
    return ql_svg_end(file, path, err);
}
