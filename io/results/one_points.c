#include "io/results/one_points.h"

ql_status ql_vacuum_shape_of(const ql_contents *contents, size_t correlator, ql_vacuum_shape *out, ql_error *err)
{
    const ql_correlator *whole = &contents->correlators[correlator], *sink = whole + 1, *source = whole + 2;
    size_t separations = ql_contents_separations(contents, whole);
    if (sink->rank >= 2 && source->rank >= 2 && ql_contents_separations(contents, sink) == separations &&
        ql_contents_separations(contents, source) == separations) {
        size_t sinks = (size_t)sink->axes[0].length, sources = (size_t)source->axes[1].length;
        bool is_matrix = whole->rank == sink->rank + source->rank - 2;
        size_t rows = is_matrix ? (size_t)whole->axes[0].length : 1;
        *out = (ql_vacuum_shape){sinks / rows, rows, is_matrix ? (size_t)whole->axes[1].length : 1,
                                 (size_t)ql_correlator_elements(sink) / sinks,
                                 (size_t)ql_correlator_elements(source) / sources};
        if (out->terms * rows == sinks && out->terms * out->columns == sources &&
            rows * out->columns * out->row_size * out->column_size == (size_t)ql_correlator_elements(whole))
            return QL_OK;
    }
    return ql_fail(err, QL_ERR_INPUT, "the one-point functions of `%s` do not fit it; is the file damaged?",
                   whole->name);
}
