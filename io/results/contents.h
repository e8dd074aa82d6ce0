/* What an output file holds, be it one run's or merged from many. Plain values; their maker owns what they point to. */
#ifndef QL_IO_RESULTS_CONTENTS_H
#define QL_IO_RESULTS_CONTENTS_H

#include "io/results/output.h"

enum { QL_OUTPUT_FORMAT = 2, QL_MAX_OUTPUT_RANK = 32 };

/* A correlator's axes are the configuration if merged, the source unless averaged, the separation, and its own. */
typedef struct ql_contents {
    ql_times times;
    bool averaged;
    const int64_t *configurations;
    size_t configuration_count;   /* 0 unless merged. */
    const char *const *streams;   /* The replica stream of each, or NULL. */
    const int64_t *shifts;        /* What each adds to the sources, modulo the extent; or NULL. */
    const int64_t *source_counts; /* Of each; or NULL if all have `times.source_count`. */
    const ql_correlator *correlators;
    size_t correlator_count;
    /* NULL, or for each correlator [separation][element]: a value below 2 to this power may be only the rounding error
     * of terms that cancel. */
    const int16_t *const *rounding;
    ql_run_record run;
} ql_contents;

static inline size_t ql_contents_separations(const ql_contents *contents, const ql_correlator *correlator)
{
    return ql_correlator_times(&contents->times, correlator).separation_count;
}

/* Fills `length` and returns the rank. */
static inline int ql_contents_shape(const ql_contents *contents, const ql_correlator *correlator, int64_t *length)
{
    int rank = 0;
    if (contents->configuration_count)
        length[rank++] = (int64_t)contents->configuration_count;
    if (!contents->averaged)
        length[rank++] = (int64_t)contents->times.source_count;
    length[rank++] = (int64_t)ql_contents_separations(contents, correlator);
    for (int axis = 0; axis < correlator->rank; axis++)
        length[rank++] = correlator->axes[axis].length;
    return rank;
}

/* The values that a correlator has for one source, */
static inline size_t ql_contents_points(const ql_contents *contents, const ql_correlator *correlator)
{
    return ql_contents_separations(contents, correlator) * (size_t)ql_correlator_elements(correlator);
}

/* and for one configuration. */
static inline size_t ql_contents_values(const ql_contents *contents, const ql_correlator *correlator)
{
    return (contents->averaged ? 1 : contents->times.source_count) * ql_contents_points(contents, correlator);
}

#endif
