#include "base/text.h"

#include "base/number.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_WORD = 64 };

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

/* Insertions, deletions, changes and swaps of neighbours, without regard to case. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int rows[3][LONGEST_WORD + 1] = {{0}};
    for (int j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (int i = 1; i <= a_length; i++) {
        int *row = rows[i % 3];
        const int *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (int j = 1; j <= b_length; j++) {
            int change = above[j - 1] + (lower(a[i - 1]) != lower(b[j - 1]));
            int gap = QL_MIN(above[j], row[j - 1]) + 1;
            row[j] = QL_MIN(change, gap);
            if (i > 1 && j > 1 && lower(a[i - 1]) == lower(b[j - 2]) && lower(a[i - 2]) == lower(b[j - 1]))
                row[j] = QL_MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void ql_nearest_offer(ql_nearest *nearest, const char *candidate)
{
    size_t word_length = strlen(nearest->word), length = strlen(candidate);
    if (word_length > LONGEST_WORD || length > LONGEST_WORD)
        return;
    int distance = edit_distance(nearest->word, (int)word_length, candidate, (int)length);
    int tolerated = (int)(QL_MAX(word_length, length) + 1) / 3;
    if (distance <= tolerated && (!nearest->best || distance < nearest->distance)) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool parse_unit(const char *text, int64_t *unit)
{
    static const char prefixes[] = "kmgtp";
    const char *prefix = *text ? strchr(prefixes, lower(*text)) : NULL;
    *unit = prefix ? INT64_C(1) << (10 * (prefix - prefixes + 1)) : 1;
    if (prefix)
        text += lower(text[1]) == 'i' ? 2 : 1;
    if (lower(*text) == 'b')
        text++;
    return *text == '\0';
}

/* By hand, since strtod follows the locale and rounds sizes past 2^53. */
bool ql_name_matches(const char *pattern, const char *name)
{
    return strcmp(pattern, name) == 0 || fnmatch(pattern, name, FNM_LEADING_DIR) == 0;
}

bool ql_parse_size(const char *text, int64_t *bytes)
{
    int64_t whole = 0, unit;
    double fraction = 0, weight = 1;
    bool has_digits = false;
    for (; is_digit(*text); text++, has_digits = true)
        if (!ql_multiply(whole, 10, &whole) || !ql_add(whole, *text - '0', &whole))
            return false;
    if (*text == '.')
        for (text++; is_digit(*text); text++, has_digits = true) {
            weight /= 10;
            fraction += weight * (*text - '0');
        }
    if (!has_digits || !parse_unit(text + strspn(text, " "), &unit) || (unit == 1 && fraction > 0))
        return false;
    return ql_multiply(whole, unit, bytes) && ql_add(*bytes, (int64_t)(fraction * (double)unit), bytes);
}

static int decimals_for_three_digits(double value)
{
    return (value < 9.995) + (value < 99.95);
}

static ql_short_text scaled_text(double value, double base, const char *const prefixes[7], const char *unit)
{
    int power = 0;
    for (; value >= base - 0.5 && power < 6; power++)
        value /= base;
    ql_short_text out;
    if (value >= 1e6)
        snprintf(out.text, sizeof out.text, "%.2e %s%s", value, prefixes[power], unit);
    else
        snprintf(out.text, sizeof out.text, "%.*f %s%s", power ? decimals_for_three_digits(value) : 0, value,
                 prefixes[power], unit);
    return out;
}

ql_short_text ql_bytes_text(double bytes)
{
    return scaled_text(bytes, 1024, (const char *const[]){"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}, "B");
}

ql_short_text ql_amount_text(double amount, const char *unit)
{
    return scaled_text(amount, 1000, (const char *const[]){"", "k", "M", "G", "T", "P", "E"}, unit);
}

ql_short_text ql_count_text(int64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count), used = 0;
    ql_short_text out = {{0}};
    for (int i = 0; i < length; i++) {
        if (i > 0 && is_digit(digits[i - 1]) && (length - i) % 3 == 0)
            out.text[used++] = ',';
        out.text[used++] = digits[i];
    }
    return out;
}

ql_short_text ql_duration_text(double seconds)
{
    ql_short_text out;
    if (!(seconds < 100 * 3600.0)) {
        snprintf(out.text, sizeof out.text, "%.3g days", seconds / 86400);
        return out;
    }
    int whole = (int)(QL_MAX(seconds, 0) + 0.5);
    if (whole < 60)
        snprintf(out.text, sizeof out.text, "%.*f s", decimals_for_three_digits(seconds), seconds);
    else if (whole < 3600)
        snprintf(out.text, sizeof out.text, "%d min %02d s", whole / 60, whole % 60);
    else
        snprintf(out.text, sizeof out.text, "%d h %02d min", whole / 3600, whole / 60 % 60);
    return out;
}

size_t ql_utf8_character(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)text;
    size_t bytes = *at < 0x80 ? 1 : *at < 0xc0 ? 0 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : *at < 0xf8 ? 4 : 0;
    *code = bytes == 1 ? *at : *at & (0x7fU >> bytes);
    for (size_t i = 1; i < bytes; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (at[i] & 0x3fU);
    }
    return *code < least[bytes] || (*code >= 0xd800 && *code < 0xe000) || *code > 0x10ffff ? 0 : bytes;
}

/* The C0 and C1 controls, and Unicode's line breaks and overrides of direction. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

char *ql_printable(const char *text, bool keep_lines, char *out, size_t room)
{
    size_t used = 0;
    while (*text) {
        uint32_t code;
        size_t bytes = ql_utf8_character(text, &code);
        if (!bytes) { /* Perhaps Latin-1. */
            bytes = 1;
            code = (unsigned char)*text;
        }
        char escape[16];
        bool is_plain = !is_control(code) || (keep_lines && code == '\n');
        size_t size =
            is_plain ? bytes : (size_t)snprintf(escape, sizeof escape, code < 0x100 ? "\\x%02x" : "\\u%04x", code);
        if (used + size >= room)
            break;
        memcpy(out + used, is_plain ? text : escape, size);
        used += size;
        text += bytes;
    }
    out[used] = '\0';
    return out;
}

ql_short_text ql_large_count_text(double count)
{
    if (count < 0x1p53)
        return ql_count_text((int64_t)count);
    ql_short_text result;
    snprintf(result.text, sizeof result.text, "%.3g", count);
    return result;
}
