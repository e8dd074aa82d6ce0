/* Small x-y plots as SVG. No state; the caller owns all that it passes. */
#ifndef QL_IO_PLOT_PLOT_H
#define QL_IO_PLOT_PLOT_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum ql_stroke { QL_POINTS, QL_LINE, QL_DASHES } ql_stroke;

/* Points that are not finite are left out. A line of any length is thinned to what the picture can show, and keeps
 * its peaks. */
typedef struct ql_series {
    const char *name; /* For the legend, or NULL. */
    ql_stroke stroke;
    const double *x, *y; /* A NULL `x` means 0, 1, 2, ... */
    const double *error; /* Half the height of each point's bar, or NULL. */
    size_t count;
    bool same_colour; /* As the series before it. */
} ql_series;

/* Texts are any UTF-8, or NULL. */
typedef struct ql_plot_panel {
    const char *title, *x_label, *y_label;
    const ql_series *series;
    size_t series_count;
    bool from_zero; /* The y axis includes 0. */
} ql_plot_panel;

/* Draws the panels in a grid, and replaces any file at `path`. */
ql_status ql_plot_write(const char *path, const ql_plot_panel *panels, size_t count, ql_error *err);

#endif
