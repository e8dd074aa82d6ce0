/* Arithmetic on keys that are formulas in t0 and dt. Equal formulas get the same number.
 * A table lives in an arena, which owns it and sets its threading. */
#ifndef QL_FORMULA_KEY_TABLE_H
#define QL_FORMULA_KEY_TABLE_H

#include "formula/job.h"
#include "ir/key.h"

enum { QL_MAX_KEY_NESTING = 32 }; /* Of parentheses within a key. */

typedef struct ql_key_table {
    ql_arena *arena;
    int64_t extent;
    ql_pair least, most;
    ql_interner numbering;
    QL_VEC(ql_key) keys;
    QL_VEC(struct ql_key_facts) facts;
} ql_key_table;

void ql_key_table_init(ql_key_table *table, ql_arena *arena, const ql_job *job); /* For its times. */

uint32_t ql_key_integer(ql_key_table *table, int64_t value);
uint32_t ql_key_time(ql_key_table *table, int source, int separation); /* source t0 + separation dt; each 0 or 1. */
uint32_t ql_key_as_time(ql_key_table *table, uint32_t key);

/* Fills in the scope of a correlator: t, t0, dt, and then the keys of its families. */
void ql_key_scope(ql_key_table *table, const int64_t *family_keys, int count, uint32_t *scope);

/* Runs the program `key` of `vocabulary` on the keys of `scope`. Errors are at `place`. */
ql_status ql_key_run(ql_key_table *table, const ql_vocabulary *vocabulary, uint32_t key, const uint32_t *scope,
                     ql_place place, uint32_t *out, ql_error *err);

/* The same, for a key that must not change with time. */
ql_status ql_key_run_constant(ql_key_table *table, const ql_vocabulary *vocabulary, uint32_t key, const uint32_t *scope,
                              ql_place place, int64_t *value, ql_error *err);

/* The tuples that a binding runs over, which are enough for its keys. */
ql_status ql_binding_tuples(ql_key_table *table, const ql_vocabulary *vocabulary, const ql_binding *binding,
                            const uint32_t *scope, ql_place place, const ql_tuples **tuples, ql_error *err);

bool ql_key_uses_separation(const ql_key_table *table, uint32_t key);
ql_dependence ql_key_dependence(const ql_key_table *table, uint32_t key); /* Of its value modulo the extent. */

/* (-1)^floor(key / extent) if that is plainly the same for all pairs; otherwise 0. */
int ql_key_fixed_sign(const ql_key_table *table, uint32_t key);

const char *ql_key_text(const ql_key_table *table, uint32_t key, ql_arena *arena); /* "t0+3" */

#endif
