/* The grammar of formulas and of their left-hand sides. The draft owns the results, and holds one unfinished formula
 * at a time. */
#ifndef QL_FORMULA_PARSER_H
#define QL_FORMULA_PARSER_H

#include "formula/scanner.h"

/* "name(key, ...)[index, ...]" */
typedef struct ql_head {
    const char *name;
    ql_place place;
    ql_scope keys;
    uint32_t indices[QL_MAX_RANK];
    int index_count;
    bool implies_indices; /* Its formula may name a matrix without them, as `adjoint` does. */
} ql_head;

ql_status ql_parse_head(ql_draft *draft, const ql_text *text, ql_head *head);

/* Reads the optional "[index, ...]" that ends a left-hand side. */
ql_status ql_parse_open_indices(ql_scanner *scanner, ql_head *head);

/* A formula is the sum of the texts that are added between these two. */
typedef struct ql_formula_parser {
    ql_scanner scanner;
    const ql_head *head;
    ql_scope scope;
    int depth;
    uint32_t index_count, most_indices;
} ql_formula_parser;

ql_formula_parser ql_formula_begin(ql_draft *draft, const ql_head *head);
ql_status ql_formula_add(ql_formula_parser *parser, const ql_text *text);
ql_formula ql_formula_end(ql_formula_parser *parser);

/* For the parser itself: fills in `use` from what follows the name of symbol `number`. */
ql_status ql_parse_use(ql_formula_parser *parser, uint32_t number, ql_expr *use);

ql_status ql_parse_constant(ql_draft *draft, const ql_text *text, ql_complex *value);

#endif
