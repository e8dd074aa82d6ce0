/* Reads the tokens of one value of a job, and says where in the file each of them is. A scanner is a plain value that
 * borrows its draft and text. Every call first skips white space. */
#ifndef QL_FORMULA_SCANNER_H
#define QL_FORMULA_SCANNER_H

#include "formula/draft.h"

/* From `offset` on, the text is what the file has from `original` on; or a variable's, which stands there. */
typedef struct ql_text_span {
    size_t offset, original;
    bool is_variable;
} ql_text_span;

typedef struct ql_text {
    const char *chars;     /* Ends in a NUL. */
    uint16_t file;         /* Among the job's files. */
    unsigned line, column; /* Where the value starts; 0 if it is not in a file. */
    unsigned first_column; /* Of its first character, if the file has it as it is, on one line. Otherwise 0. */
    const ql_text_span *spans;
    size_t span_count;
    bool may_be_cut; /* It has no quotes and is inside [...] or {...}, where a comma ends it. */
} ql_text;

typedef struct ql_scanner {
    ql_draft *draft;
    const ql_text *text;
    const char *at;
} ql_scanner;

static inline ql_scanner ql_scan(ql_draft *draft, const ql_text *text)
{
    return (ql_scanner){draft, text, text->chars};
}

static inline bool ql_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool ql_starts_name(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

size_t ql_name_length(const char *text); /* 0 if no name starts there. */

/* The next character, or NUL at the end. */
static inline char ql_peek(ql_scanner *scanner)
{
    while (*scanner->at == ' ' || (*scanner->at >= '\t' && *scanner->at <= '\r'))
        scanner->at++;
    return *scanner->at;
}

static inline bool ql_accept(ql_scanner *scanner, char c)
{
    if (ql_peek(scanner) != c)
        return false;
    scanner->at++;
    return true;
}

bool ql_accept_word(ql_scanner *scanner, const char *word);

ql_place ql_text_place(const ql_draft *draft, const ql_text *text, const char *at);
ql_place ql_scanner_place(ql_scanner *scanner); /* Of the next token. */

/* Records "expected WHAT, but found ...", with a mend where one is known. */
void ql_record_expected(ql_scanner *scanner, const char *what);
#define ql_expected(scanner, what) (ql_record_expected(scanner, what), (ql_status)QL_ERR_INPUT)

/* In these, `what` is for ql_expected. */
ql_status ql_expect(ql_scanner *scanner, char c, const char *what);
ql_status ql_expect_end(ql_scanner *scanner, const char *what);
ql_status ql_scan_name(ql_scanner *scanner, const char *what, uint32_t *name);
ql_status ql_scan_digits(ql_scanner *scanner, const char *what, int64_t *value);
ql_status ql_scan_integer(ql_scanner *scanner, const char *what, int64_t *value); /* With an optional sign. */

ql_status ql_scan_number(ql_scanner *scanner, ql_complex *value); /* Whatever the locale. */

#endif
