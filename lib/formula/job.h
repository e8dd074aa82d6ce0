/* A job as plain data, with its variables filled in and its families written out. docs/reference/job-format.md says
 * what it means. The arena that it was made in owns all of it. Read-only once made, so threads may share it. */
#ifndef QL_FORMULA_JOB_H
#define QL_FORMULA_JOB_H

#include "formula/formula.h"
#include "ir/source.h"

/* A variable with its value, or a file's path with its contents. */
typedef struct ql_named_text {
    const char *name, *text;
} ql_named_text;

typedef enum ql_symbol_kind {
    QL_SYMBOL_ENTRY,
    QL_SYMBOL_DEFINITION,
    QL_SYMBOL_GAMMA,    /* One of g1 to g5 that the job has not replaced. */
    QL_SYMBOL_IDENTITY, /* The unit matrix, as large as g4. */
    QL_SYMBOL_FIELD,
    QL_SYMBOL_ANTIFIELD,
    QL_SYMBOL_CURRENT
} ql_symbol_kind;

/* Whatever a formula can name. */
typedef struct ql_symbol {
    ql_symbol_kind kind;
    const char *name;
    ql_place place; /* Empty if it is predefined. */
    int key_count;
    int index_count; /* -1 for an entry: its data say. */
    bool has_fields, has_current;
    uint32_t number;            /* Among the entries, quarks or currents. */
    const ql_complex *matrix;   /* Gamma: 4 x 4. */
    const ql_formula *formulas; /* Definition: one, or one for each of `cases`. Their scope is its keys. */
    const ql_numbering *cases;  /* The values of the first key, or NULL. */
} ql_symbol;

/* Symbols that serve a line, or QL_NONE. */
typedef struct ql_lines {
    uint32_t forward, backward, local;
} ql_lines;

typedef struct ql_quark {
    const char *name;
    ql_place place;
    ql_lines lines;
} ql_quark;

/* The bilinear "antiquark-bar quark", which is known only through its generalised perambulators. */
typedef struct ql_current {
    uint32_t antiquark, quark;
    ql_lines lines;
    uint32_t loop;     /* The symbol of Tr[Gamma M^-1(x,x)], or QL_NONE. */
    bool is_loop_open; /* It can pair with itself, and the job gives no `loop`. */
} ql_current;

/* A formula of `correlators`: a whole correlator, a row or a column. */
typedef struct ql_member {
    const ql_formula *formula;
    const int64_t *family_keys; /* Its scope after the times. */
    int family_key_count;
} ql_member;

/* The rows or columns of a matrix. All have the same open indices. */
typedef struct ql_members {
    const ql_member *items;   /* [copy][count], for the request's `copies`. */
    const char *const *names; /* Or NULL. */
    size_t count;
} ql_members;

/* One correlator that the job asks for. */
typedef struct ql_request {
    const char *name;
    ql_place place;
    bool is_matrix;
    ql_members rows;    /* Only one if it is no matrix. */
    ql_members columns; /* None if they are the rows' adjoints. */
    /* An element is the mean, over these, of that copy's row times that copy's column. 1 without a `mean`. */
    size_t copies;
    const struct ql_quantum_numbers *quantum_numbers; /* Or NULL. */
    bool adjoint_columns;                             /* The adjoints of `columns` are meant. */
    const int64_t *separations;                       /* Its own, or NULL for the job's. */
    size_t separation_count;
    int quarks; /* These two are as in ql_correlator. */
    bool lacks_one_points;
} ql_request;

typedef struct ql_job {
    ql_times times;
    /* The sources have been moved by `shift`, modulo the extent. One plan must then serve every shift. */
    bool is_shifted;
    int64_t shift;
    const ql_entry *entries;
    const ql_symbol *symbols;
    const ql_quark *quarks;
    const ql_current *currents;
    const ql_request *requests;
    size_t entry_count, symbol_count, quark_count, current_count, request_count;
    uint32_t g4, g5; /* Symbols. */
    ql_vocabulary vocabulary;

    const ql_named_text *files;     /* The job file, then those that it includes. */
    const ql_named_text *variables; /* With the values in force. */
    size_t file_count, variable_count;

    /* Both are of what the files say, whatever their comments, layout and folder. */
    uint64_t fingerprint;          /* With the variables' values: equal for a run that may be resumed. */
    uint64_t ensemble_fingerprint; /* Without them: equal for outputs that may be merged. */
    /* With the values of variables that do more than find the data or shift the sources: equal for jobs of one plan. */
    uint64_t plan_fingerprint;
    uint64_t selection; /* A hash of which requests it has kept, or 0 if it has all. */

    /* Whoever expands it sets these. */
    int64_t host_bytes; /* The memory that expanding it may take, or 0 for any. */
    int threads;        /* Likewise; 0 is 1. */
} ql_job;

static inline ql_place ql_expr_place(const ql_job *job, const ql_expr *expr)
{
    return expr->line ? (ql_place){job->files[expr->file].name, expr->line, expr->column} : (ql_place){0};
}

#endif
