/* What a job's correlators are called and how they are shaped. Plain values; their maker owns what they point to. */
#ifndef QL_IR_CORRELATOR_H
#define QL_IR_CORRELATOR_H

#include "ir/key.h"

typedef struct ql_axis {
    const char *label; /* "row", "column", or an open index's name. */
    int64_t length;
    const char *const *names; /* One for each position, or NULL. */
} ql_axis;

/* What each row and column means: see passes/formula_hash.h. A correlator that is no matrix has one of each. */
typedef struct ql_formula_hashes {
    const uint64_t *rows, *columns;
    size_t row_count, column_count; /* 0 if they are not known. */
} ql_formula_hashes;

/* The values of one (source, separation) pair are all correlators, each row-major, one after another. */
typedef struct ql_correlator {
    const char *name;
    const ql_axis *axes; /* Those after source and separation. */
    int rank;
    const struct ql_quantum_numbers *quantum_numbers; /* NULL unless it is a matrix of a channel. */
    const int64_t *separations;                       /* Its own, or NULL if it has those of its job. */
    size_t separation_count;
    ql_formula_hashes formulas;
    int quarks; /* The most quark fields of a sink. 0 if that is not known, or only some have an odd number. */
    bool lacks_one_points; /* It has a vacuum part, but its formula does not split into sinks and sources. */
} ql_correlator;

/* A correlator NAME with a vacuum part is followed, in every list, by two that the job did not name:
 *
 *     /vacuum/NAME/sink      [terms x rows, 1, the rows' indices]
 *     /vacuum/NAME/source    [1, terms x columns, the columns' indices]
 *
 * That part is the mean over the terms of <sink> <source>. No name of a job starts with a slash. */
#define QL_ONE_POINT_GROUP "/vacuum/"

static inline bool ql_is_one_point(const char *name)
{
    return *name == '/';
}

/* Whether they follow the correlator at that position of a list. */
static inline bool ql_has_one_points(const ql_correlator *list, size_t count, size_t position)
{
    return position + 2 < count && !ql_is_one_point(list[position].name) && ql_is_one_point(list[position + 1].name);
}

/* The sources and separations at which it has values. */
static inline ql_times ql_correlator_times(const ql_times *of_job, const ql_correlator *correlator)
{
    ql_times times = *of_job;
    if (correlator->separations) {
        times.separations = correlator->separations;
        times.separation_count = correlator->separation_count;
    }
    return times;
}

static inline int64_t ql_correlator_elements(const ql_correlator *correlator)
{
    int64_t elements = 1;
    for (int axis = 0; axis < correlator->rank; axis++)
        elements *= correlator->axes[axis].length;
    return elements;
}

#endif
