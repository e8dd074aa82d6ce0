/* The entries of an ordinary job that a job's channels stand for, as the texts that a user would write.
 * Call these under ql_arena_run; the draft's arena owns the results. One thread at a time may add to it. */
#ifndef QL_OPERATORS_SINKS_ORDINARY_JOB_H
#define QL_OPERATORS_SINKS_ORDINARY_JOB_H

#include "formula/draft.h"
#include "ir/quantum_numbers.h"

typedef QL_VEC(const char *) ql_formula_terms; /* Their sum is meant. */

/* Every `place` is that of the hadron or channel that the entry is for. */
typedef struct ql_written_constant {
    const char *name;
    ql_place place;
    int rank, length;          /* All axes are as long. */
    const char *const *values; /* Row-major. */
} ql_written_constant;

typedef struct ql_written_definition {
    const char *head; /* "pi(x,y,z,t)" */
    ql_place place;
    const ql_formula_terms *formulas; /* One, or one for each case from 0. */
    size_t case_count;
} ql_written_definition;

typedef struct ql_written_matrix {
    const char *name;
    ql_place place;
    const char *mean; /* Or NULL. */
    const char *const *row_names, *const *rows;
    size_t row_count;
    ql_quantum_numbers quantum_numbers;
} ql_written_matrix;

/* Zeroed but for its draft, which has the user's own names, it is empty. */
typedef struct ql_ordinary_job {
    ql_draft *draft;
    QL_VEC(ql_written_constant) constants;
    const char *elemental_heads[2]; /* For the user's formulas of mesons and baryons; NULL if one is not used. */
    QL_VEC(ql_written_definition) definitions;
    QL_VEC(ql_written_matrix) matrices;
    ql_interner names, constant_values;
} ql_ordinary_job;

/* Takes a name that is like `wish` and still free. */
const char *ql_take_name(ql_ordinary_job *job, const char *wish);

/* Returns the name of a constant that, times `*factor`, has these values, which are not all zero. Constants that
 * differ only by a factor are one. */
const char *ql_add_constant(ql_ordinary_job *job, ql_place place, int rank, int length, const ql_complex *values,
                            ql_complex *factor);

#endif
