#include "formula/scanner.h"

#include "formula/characters.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_QUOTE = 40, LARGEST_EXPONENT = 1000000000 };

size_t ql_name_length(const char *text)
{
    size_t length = 0;
    while (ql_starts_name(text[length]) || (length && ql_is_digit(text[length])))
        length++;
    return length;
}

bool ql_accept_word(ql_scanner *scanner, const char *word)
{
    if (ql_peek(scanner) != *word)
        return false;
    size_t length = strlen(word);
    if (strncmp(scanner->at, word, length) != 0 || ql_name_length(scanner->at) != length)
        return false;
    scanner->at += length;
    return true;
}

ql_place ql_text_place(const ql_draft *draft, const ql_text *text, const char *at)
{
    if (!text->line)
        return (ql_place){0};
    ql_place place = {draft->job->files[text->file].name, text->line, text->column};
    if (!text->first_column)
        return place;
    size_t offset = (size_t)(at - text->chars), low = 0, high = text->span_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (text->spans[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    if (low) {
        const ql_text_span *span = &text->spans[low - 1];
        offset = span->original + (span->is_variable ? 0 : offset - span->offset);
    }
    place.column = text->first_column + (unsigned)offset;
    return place;
}

ql_place ql_scanner_place(ql_scanner *scanner)
{
    ql_peek(scanner);
    return ql_text_place(scanner->draft, scanner->text, scanner->at);
}

static const char *mend_for(const ql_scanner *scanner)
{
    const char *at = scanner->at;
    if (!*at && scanner->text->may_be_cut)
        return "; inside [...] or {...} YAML cuts a value at a comma, so put quotes round it";
    if (*at == ',' && at > scanner->text->chars && ql_is_digit(at[-1]) && ql_is_digit(at[1]))
        return "; a decimal point is written `.`";
    if (*at == '^' || (*at == '*' && at > scanner->text->chars && at[-1] == '*'))
        return "; there are no powers: repeat the factor, or write `conj(...)` or `adj(...)`";
    if (*at == '{' || *at == '}')
        return "; braces only go round the name of a variable, as in `{cfg}` or `{cfg:04d}`";
    if (*at == '#')
        return "; a comment needs a space before its `#`, and cannot be inside quotes or a folded value";
    return "";
}

void ql_record_expected(ql_scanner *scanner, const char *what)
{
    ql_arena *arena = scanner->draft->arena;
    ql_place place = ql_scanner_place(scanner);
    const char *at = scanner->at, *found = *at ? ql_character_text(arena, at) : NULL;
    size_t length = (size_t)(at - scanner->text->chars);
    if (!length && !*at) {
        found = "nothing";
    } else if (!*at) {
        size_t quoted = QL_MIN(length, LONGEST_QUOTE);
        found = ql_arena_printf(arena, "the end of `%s%s`", quoted < length ? "..." : "", at - quoted);
    } else if (!found) {
        size_t token = 1;
        while (token < LONGEST_QUOTE && (ql_starts_name(*at) || ql_is_digit(*at)) &&
               (ql_starts_name(at[token]) || ql_is_digit(at[token])))
            token++;
        found = ql_arena_printf(arena, "`%.*s`", (int)token, at);
    }
    ql_error_record(scanner->draft->err, QL_ERR_INPUT, place, "expected %s, but found %s%s", what, found,
                    mend_for(scanner));
}

ql_status ql_expect(ql_scanner *scanner, char c, const char *what)
{
    return ql_accept(scanner, c) ? QL_OK : ql_expected(scanner, what);
}

ql_status ql_expect_end(ql_scanner *scanner, const char *what)
{
    return ql_peek(scanner) ? ql_expected(scanner, what) : QL_OK;
}

ql_status ql_scan_name(ql_scanner *scanner, const char *what, uint32_t *name)
{
    ql_peek(scanner);
    size_t length = ql_name_length(scanner->at);
    if (!length)
        return ql_expected(scanner, what);
    *name = ql_draft_name(scanner->draft, scanner->at, length);
    scanner->at += length;
    if (*scanner->at & 0x80)
        return ql_expected(scanner, "a name of ASCII letters, digits and `_`");
    return QL_OK;
}

static bool is_letter(char c)
{
    return ql_starts_name(c) && c != '_';
}

/* Quotes a number together with whatever is stuck to it. */
static ql_status bad_number(ql_scanner *scanner, const char *start, const char *fault)
{
    const char *end = QL_MAX(scanner->at, start + 1);
    while (ql_starts_name(*end) || ql_is_digit(*end) || *end == '.')
        end++;
    return ql_fail_at(scanner->draft->err, ql_text_place(scanner->draft, scanner->text, start), "`%.*s%s` %s",
                      (int)QL_MIN(end - start, LONGEST_QUOTE), start, end - start > LONGEST_QUOTE ? "..." : "", fault);
}

ql_status ql_scan_digits(ql_scanner *scanner, const char *what, int64_t *value)
{
    if (!ql_is_digit(ql_peek(scanner)))
        return ql_expected(scanner, what);
    const char *start = scanner->at;
    for (*value = 0; ql_is_digit(*scanner->at); scanner->at++)
        if (!ql_multiply(*value, 10, value) || !ql_add(*value, *scanner->at - '0', value))
            return bad_number(scanner, start, "is too large: an integer overflows at 2^63");
    if (is_letter(*scanner->at) || (scanner->at[0] == '.' && scanner->at[1] != '.'))
        return bad_number(scanner, start, "is not a decimal integer");
    return QL_OK;
}

ql_status ql_scan_integer(ql_scanner *scanner, const char *what, int64_t *value)
{
    bool is_negative = !ql_accept(scanner, '+') && ql_accept(scanner, '-');
    QL_TRY(ql_scan_digits(scanner, what, value));
    *value = is_negative ? -*value : *value;
    return QL_OK;
}

static int64_t copy_digits(ql_scanner *scanner)
{
    int64_t count = 0;
    for (; ql_is_digit(*scanner->at); scanner->at++, count++)
        QL_PUSH(scanner->draft->arena, &scanner->draft->word, *scanner->at);
    return count;
}

static int64_t scan_exponent(ql_scanner *scanner)
{
    const char *at = scanner->at;
    if (*at != 'e' && *at != 'E')
        return 0;
    bool is_negative = at[1] == '-';
    at += is_negative || at[1] == '+' ? 2 : 1;
    int64_t exponent = 0;
    for (; ql_is_digit(*at); scanner->at = ++at)
        exponent = QL_MIN(10 * exponent + (*at - '0'), LARGEST_EXPONENT);
    return is_negative ? -exponent : exponent;
}

ql_status ql_scan_number(ql_scanner *scanner, ql_complex *value)
{
    enum { EXPONENT_SIZE = 24 };
    ql_draft *draft = scanner->draft;
    ql_peek(scanner);
    const char *start = scanner->at;
    /* strtod gets the digits without their point, the only part of a number that a locale changes. */
    draft->word.count = 0;
    int64_t digits = copy_digits(scanner), decimals = 0;
    if (*scanner->at == '.') {
        scanner->at++;
        decimals = copy_digits(scanner);
    }
    int64_t exponent = scan_exponent(scanner) - decimals;
    bool is_imaginary = *scanner->at == 'i' || *scanner->at == 'j';
    scanner->at += is_imaginary;
    if (digits + decimals == 0 || is_letter(*scanner->at) || ql_is_digit(*scanner->at) || *scanner->at == '.')
        return bad_number(scanner, start, "is not a number; put a space or `*` between a number and a name");
    QL_RESERVE(draft->arena, &draft->word, draft->word.count + EXPONENT_SIZE);
    snprintf(draft->word.items + draft->word.count, EXPONENT_SIZE, "e%" PRId64, exponent);
    double magnitude = strtod(draft->word.items, NULL);
    if (!isfinite(magnitude))
        return bad_number(scanner, start, "is too large: a number overflows at 1e308");
    *value = is_imaginary ? ql_complex_of(0, magnitude) : magnitude;
    return QL_OK;
}
