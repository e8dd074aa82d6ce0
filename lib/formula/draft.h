/* A job while it is being read: its names, and the state that its parsers share.
 * All of it lives in `arena`, whose rules it follows. Every failure is recorded in `err`. */
#ifndef QL_FORMULA_DRAFT_H
#define QL_FORMULA_DRAFT_H

#include "formula/job.h"

/* What a name stands for. Symbols and sets have separate names, and so have keys and indices. */
typedef struct ql_meaning {
    uint32_t symbol; /* Or QL_NONE. */
    const ql_set *set;
    uint32_t index;      /* Its number in the outermost term... */
    uint64_t index_term; /* ...that has this serial number. */
} ql_meaning;

/* The keys that a formula may use, as positions in the vocabulary's names. */
typedef struct ql_scope {
    uint32_t names[QL_MAX_SCOPE];
    int count;
    int first_bound; /* Those from here on come from `sum`, `mean` or `for`. */
} ql_scope;

typedef struct ql_draft {
    ql_arena *arena;
    ql_error *err;
    ql_job *job;
    ql_warnings warnings;
    size_t warning_count;

    ql_entry *entries; /* The job's. */
    QL_VEC(ql_symbol) symbols;
    QL_VEC(ql_meaning) meanings; /* One for each name. */
    ql_ids predefined;           /* Definitions that are in use but not parsed yet. */
    double set_values;           /* In all sets so far. */

    /* Room that the parsers reuse. */
    QL_VEC(char) word;
    QL_VEC(ql_key_step) steps;
    QL_VEC(ql_expr) exprs;
    QL_VEC(struct ql_index_tally) tallies;
    ql_ids tally_places;
    uint64_t term_serial;
} ql_draft;

uint32_t ql_draft_name(ql_draft *draft, const char *text, size_t length); /* Its position in the vocabulary. */

static inline const char *ql_draft_text(const ql_draft *draft, uint32_t name)
{
    return ql_name_text(&draft->job->vocabulary, name);
}

/* Fails if the name is taken or reserved. The symbol is the last of `symbols`. */
ql_status ql_draft_declare(ql_draft *draft, ql_symbol symbol);

/* For after all of the job's own declarations, since it falls back on the predefined matrices. QL_NONE if unknown. */
uint32_t ql_draft_symbol(ql_draft *draft, uint32_t name);
ql_status ql_draft_unknown_name(ql_draft *draft, uint32_t name, ql_place place);

int ql_scope_find(const ql_scope *scope, uint32_t name); /* Or -1. */

/* "; did you mean `best`?", or nothing if that is NULL. */
const char *ql_suggestion(ql_arena *arena, const char *best);

/* Whether one more warning may be given. A generated job could have a million alike. */
bool ql_draft_may_warn(ql_draft *draft);

/* Once everything is parsed: refuses cycles, deep nesting and misplaced quark fields, and hands the symbols to the
 * job, whose quarks, currents and requests must be there. */
ql_status ql_draft_finish(ql_draft *draft);

#endif
