#include "io/plot/plot.h"

#include "base/number.h"
#include "io/plot/svg.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* In pixels. The legend lies to the right of each frame, where it hides no data. */
enum { LEFT = 78, TOP = 38, WIDTH = 460, HEIGHT = 280, BOTTOM = 52, LINE = 17, GLYPH = 7, LEGEND_KEY = 46 };
enum { MOST_NAME_GLYPHS = 40, MOST_TITLE_GLYPHS = 64, MOST_LEGEND_LINES = HEIGHT / LINE, PANELS_IN_ONE_COLUMN = 2 };

typedef struct frame {
    FILE *file;
    ql_axis_range x, y;
} frame;

static double x_at(const ql_series *series, size_t i)
{
    return series->x ? series->x[i] : (double)i;
}

/* Huge values are left out with the infinite ones, so that no difference of two overflows. */
static bool is_drawn(const ql_series *series, size_t i)
{
    return fabs(x_at(series, i)) < 1e300 && fabs(series->y[i]) < 1e300;
}

static double error_at(const ql_series *series, size_t i)
{
    return series->error && fabs(series->error[i]) < 1e300 ? fabs(series->error[i]) : 0;
}

static frame fit(FILE *file, const ql_plot_panel *panel)
{
    frame f = {file, QL_EMPTY_RANGE, QL_EMPTY_RANGE};
    bool whole = true;
    for (const ql_series *s = panel->series; s < panel->series + panel->series_count; s++) {
        for (size_t i = 0; i < s->count; i++) {
            if (!is_drawn(s, i))
                continue;
            whole = whole && x_at(s, i) == floor(x_at(s, i));
            ql_range_include(&f.x, x_at(s, i));
            ql_range_include(&f.y, s->y[i] - error_at(s, i));
            ql_range_include(&f.y, s->y[i] + error_at(s, i));
        }
    }
    ql_range_settle(&f.x, false);
    ql_range_settle(&f.y, panel->from_zero);
    f.x.tick = whole ? fmax(f.x.tick, 1) : f.x.tick;
    return f;
}

static double across(const frame *f, double x)
{
    return (x - f->x.low) / (f->x.high - f->x.low) * WIDTH;
}

static double down(const frame *f, double y)
{
    return (f->y.high - y) / (f->y.high - f->y.low) * HEIGHT;
}

static void draw_ticks(const frame *f, bool vertical)
{
    ql_axis_range r = vertical ? f->y : f->x;
    for (int64_t n = (int64_t)ceil(r.low / r.tick); (double)n * r.tick <= r.high; n++) {
        double value = (double)n * r.tick;
        int at = (int)lround(vertical ? down(f, value) : across(f, value));
        char label[32];
        snprintf(label, sizeof label, "%.7g", value);
        fprintf(f->file, "<path d=\"M%d %d%c%d\" stroke=\"#e4e4e4\"/>\n", vertical ? 0 : at, vertical ? at : 0,
                vertical ? 'h' : 'v', vertical ? WIDTH : HEIGHT);
        if (vertical)
            ql_svg_text(f->file, " text-anchor=\"end\"", -6, at + 4, label, sizeof label);
        else
            ql_svg_text(f->file, " text-anchor=\"middle\"", at, HEIGHT + LINE, label, sizeof label);
    }
}

static void draw_points(const frame *f, const ql_series *s, const char *colour)
{
    for (size_t i = 0; i < s->count; i++) {
        if (!is_drawn(s, i))
            continue;
        double error = error_at(s, i);
        ql_svg_point(f->file, across(f, x_at(s, i)), down(f, s->y[i]), down(f, s->y[i] + error),
                     down(f, s->y[i] - error), colour);
    }
}

static void end_line(FILE *file, ql_stroke stroke, const char *colour)
{
    fprintf(file, "\" stroke=\"%s\" stroke-width=\"1.5\" stroke-linejoin=\"round\" fill=\"none\"%s/>\n", colour,
            stroke == QL_DASHES ? " stroke-dasharray=\"6 4\"" : "");
}

/* Of the points in one column of pixels, draws the first, the lowest, the highest and the last. */
static void draw_line(const frame *f, const ql_series *s, const char *colour)
{
    fputs("<path d=\"", f->file);
    for (size_t i = 0, end; i < s->count; i = end) {
        end = i + 1;
        if (!is_drawn(s, i))
            continue;
        double x = across(f, x_at(s, i));
        ql_axis_range column = {s->y[i], s->y[i], 0};
        for (; end < s->count && is_drawn(s, end) && floor(across(f, x_at(s, end))) == floor(x); end++)
            ql_range_include(&column, s->y[end]);
        fprintf(f->file, "%c%.1f %.1f", i && is_drawn(s, i - 1) ? 'L' : 'M', x, down(f, s->y[i]));
        if (end > i + 1)
            fprintf(f->file, "V%.1fV%.1fV%.1f", down(f, column.low), down(f, column.high), down(f, s->y[end - 1]));
    }
    end_line(f->file, s->stroke, colour);
}

static void draw_legend_line(FILE *file, const ql_series *s, const char *colour, int line)
{
    int y = LINE / 2 + line * LINE;
    if (line + 1 >= MOST_LEGEND_LINES) {
        ql_svg_text(file, "", WIDTH + LEGEND_KEY, y + 4, line + 1 == MOST_LEGEND_LINES ? "..." : NULL,
                    MOST_NAME_GLYPHS);
        return;
    }
    if (s->stroke == QL_POINTS) {
        ql_svg_point(file, WIDTH + 26, y, y, y, colour);
    } else {
        fprintf(file, "<path d=\"M%d %dh26", WIDTH + 13, y);
        end_line(file, s->stroke, colour);
    }
    ql_svg_text(file, "", WIDTH + LEGEND_KEY, y + 4, s->name, MOST_NAME_GLYPHS);
}

static void draw_panel(FILE *file, const ql_plot_panel *panel)
{
    frame f = fit(file, panel);
    draw_ticks(&f, false);
    draw_ticks(&f, true);
    fprintf(file, "<rect width=\"%d\" height=\"%d\" stroke=\"#444\" fill=\"none\"/>\n", WIDTH, HEIGHT);
    ql_svg_text(file, " text-anchor=\"middle\" font-size=\"14\" font-weight=\"bold\"", WIDTH / 2, -12, panel->title,
                MOST_TITLE_GLYPHS);
    ql_svg_text(file, " text-anchor=\"middle\"", WIDTH / 2, HEIGHT + 2 * LINE + 4, panel->x_label, MOST_TITLE_GLYPHS);
    ql_svg_text(file, " text-anchor=\"middle\" transform=\"rotate(-90)\"", -HEIGHT / 2, LINE - LEFT, panel->y_label,
                MOST_NAME_GLYPHS);
    int line = 0;
    size_t colour = 0;
    for (size_t i = 0; i < panel->series_count; i++) {
        const ql_series *s = &panel->series[i];
        colour += i && !s->same_colour;
        if (s->stroke == QL_POINTS)
            draw_points(&f, s, ql_svg_colour(colour));
        else
            draw_line(&f, s, ql_svg_colour(colour));
        if (s->name)
            draw_legend_line(file, s, ql_svg_colour(colour), line++);
    }
}

static size_t legend_width(const ql_plot_panel *panels, size_t count)
{
    size_t width = LINE;
    for (const ql_plot_panel *panel = panels; panel < panels + count; panel++) {
        for (size_t i = 0; i < panel->series_count; i++) {
            const char *name = panel->series[i].name;
            size_t needed = name ? LEGEND_KEY + GLYPH * (strnlen(name, MOST_NAME_GLYPHS + 2) + 1) : 0;
            width = QL_MAX(width, needed);
        }
    }
    return width;
}

ql_status ql_plot_write(const char *path, const ql_plot_panel *panels, size_t count, ql_error *err)
{
    size_t columns = count <= PANELS_IN_ONE_COLUMN ? 1 : 2, rows = QL_MAX((count + columns - 1) / columns, 1);
    size_t width = LEFT + WIDTH + legend_width(panels, count), height = TOP + HEIGHT + BOTTOM;
    FILE *file;
    QL_TRY(ql_svg_begin(path, columns * width, rows * height, &file, err));
    for (size_t i = 0; i < count; i++) {
        fprintf(file, "<g transform=\"translate(%zu %zu)\">\n", i % columns * width + LEFT, i / columns * height + TOP);
        draw_panel(file, &panels[i]);
        fputs("</g>\n", file);
    }
    return ql_svg_end(file, path, err);
}
