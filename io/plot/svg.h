/* What all pictures are made of. Lengths are in pixels, and y runs downwards. No state. */
#ifndef QL_IO_PLOT_SVG_H
#define QL_IO_PLOT_SVG_H

#include "base/error.h"

#include <stdbool.h>
#include <stdio.h>

/* Replaces any file at `path`. */
ql_status ql_svg_begin(const char *path, size_t width, size_t height, FILE **out, ql_error *err);
ql_status ql_svg_end(FILE *file, const char *path, ql_error *err);

const char *ql_svg_colour(size_t number); /* They repeat after seven. */

/* `text` is any bytes, or NULL for nothing. `attributes` is empty, or begins with a space. */
void ql_svg_text(FILE *file, const char *attributes, int x, int y, const char *text, size_t most_glyphs);

/* A marker, and an error bar from `top` to `bottom` if those differ. */
void ql_svg_point(FILE *file, double x, double y, double top, double bottom, const char *colour);

/* The values along one axis. */
typedef struct ql_axis_range {
    double low, high, tick;
} ql_axis_range;

#define QL_EMPTY_RANGE ((ql_axis_range){INFINITY, -INFINITY, 0})

void ql_range_include(ql_axis_range *range, double value); /* Ignores NaN. */

/* Adds a margin, and picks ticks of 1, 2 or 5 times a power of ten. Differences in the fifth digit are not blown up. */
void ql_range_settle(ql_axis_range *range, bool from_zero);

#endif
