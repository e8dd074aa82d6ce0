/* The grammar of keys, of sets of values, and of the bindings that give keys their values from sets.
 * The scanner's draft owns the results. */
#ifndef QL_FORMULA_KEY_SYNTAX_H
#define QL_FORMULA_KEY_SYNTAX_H

#include "formula/scanner.h"

typedef QL_VEC(int64_t) ql_integers;

/* Both give a position in the vocabulary's keys. */
ql_status ql_parse_key(ql_scanner *scanner, const ql_scope *scope, uint32_t *key);
uint32_t ql_key_in_scope(ql_draft *draft, int place);

/* Appends the values of "0..7 step 2, 9". */
ql_status ql_parse_values(ql_scanner *scanner, ql_integers *values);

/* The same, with keys for its numbers: "1..k-1, 2*k". */
typedef struct ql_key_range {
    uint32_t first, last, step; /* In the vocabulary's keys. */
    ql_place place;
} ql_key_range;

typedef QL_VEC(ql_key_range) ql_key_ranges;

ql_status ql_parse_key_ranges(ql_scanner *scanner, const ql_scope *scope, ql_key_ranges *ranges); /* Appends. */

ql_status ql_append_range(ql_draft *draft, int64_t first, int64_t last, int64_t step, ql_place place,
                          ql_integers *values);

/* Fails at `place` if there are none, or one repeats. `what` names the set. */
ql_status ql_make_tuples(ql_draft *draft, const ql_integers *values, int width, const char *what, ql_place place,
                         ql_tuples *tuples);

/* Reads "[distinct] name, ... in SET", and adds the names to the scope. */
ql_status ql_parse_binding(ql_scanner *scanner, ql_scope *scope, const ql_binding **binding);

#endif
