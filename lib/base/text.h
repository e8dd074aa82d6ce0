/* Text for people: near spellings, sizes, amounts, durations and control characters. No state. */
#ifndef QL_BASE_TEXT_H
#define QL_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Finds what a misspelt word was meant to be. Start with {.word = ...}, offer each candidate, then read `best`. */
typedef struct ql_nearest {
    const char *word;
    const char *best; /* NULL while no candidate is near. The first of equals wins. */
    int distance;
} ql_nearest;

void ql_nearest_offer(ql_nearest *nearest, const char *candidate);

/* Whether a correlator is the one of that name, lies in the group of that name, or matches that shell pattern. */
bool ql_name_matches(const char *pattern, const char *name);

/* Bytes, or a number with K, M, G, T or P and an optional B or iB, in either case: all powers of 1024. */
bool ql_parse_size(const char *text, int64_t *bytes);

/* Returned by value, so `ql_bytes_text(n).text` can be an argument of printf. Do not keep that pointer. */
typedef struct ql_short_text {
    char text[48];
} ql_short_text;

ql_short_text ql_bytes_text(double bytes);                     /* "512 B", "1.50 GiB" */
ql_short_text ql_amount_text(double amount, const char *unit); /* "316 Gflop" */
ql_short_text ql_count_text(int64_t count);                    /* "26,248" */
ql_short_text ql_large_count_text(double count);               /* The same, or "2.29e+17" */
ql_short_text ql_duration_text(double seconds);                /* "0.42 s", "3 min 20 s", "2 h 05 min" */

/* The bytes of the UTF-8 character at `text`, whose number goes to *code; 0 if they are not UTF-8. */
size_t ql_utf8_character(const char *text, uint32_t *code);

/* Copies a text from a user or a file, with what a terminal would obey written out: "\x1b" for an escape, "\u202e" for
 * a change of direction. Newlines stay if `keep_lines`. The copy is cut to `room`; QL_PRINTABLE_GROWTH times the size
 * of the text is enough. Returns `out`. */
enum { QL_PRINTABLE_GROWTH = 4 };
char *ql_printable(const char *text, bool keep_lines, char *out, size_t room);

#endif
