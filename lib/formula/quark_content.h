/* The quark fields of a formula, counted without writing it out. An operator has one flavour, so the first term of a
 * sum that has fields stands for all. Call these under ql_arena_run. */
#ifndef QL_FORMULA_QUARK_CONTENT_H
#define QL_FORMULA_QUARK_CONTENT_H

#include "formula/key_table.h"

/* The sink is whatever moves with the separation, and the source is the rest. */
enum { QL_SINK, QL_SOURCE, QL_ENDS };

typedef struct ql_quark_content {
    int fields[QL_ENDS];
    uint64_t flavour[QL_ENDS]; /* A sum of one hash for each quark, less that of each antiquark. */
    bool uses_separation;      /* In any key, of a field or not. */
    bool is_unknown;           /* It has a current or a fault, or is too large. */
} ql_quark_content;

/* Of a part of a correlator's formula, whose keys after the times have these values. */
ql_quark_content ql_quark_content_of(ql_key_table *keys, const ql_job *job, const ql_expr *expr,
                                     const int64_t *family_keys, int family_key_count);

#endif
