#include "io/redstar/scalars.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MOST_DENOMINATOR = 100000 };

void ql_redstar_add(ql_arena *arena, ql_redstar_lines *lines, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    QL_RESERVE(arena, lines, lines->count + length + 1);
    va_start(arguments, format);
    vsnprintf(lines->items + lines->count, length + 1, format, arguments);
    va_end(arguments);
    lines->count += length;
}

/* By continued fractions, to within the rounding of a projection. */
static bool is_fraction(double value, double *numerator, double *denominator)
{
    double before[2] = {1, 0}, rest = value;
    *numerator = floor(value);
    *denominator = 1;
    while (fabs(*numerator / *denominator - value) > 2e-14 * value) {
        rest = 1 / (rest - floor(rest));
        double next[2] = {floor(rest) * *numerator + before[0], floor(rest) * *denominator + before[1]};
        if (!(next[1] <= MOST_DENOMINATOR))
            return false;
        before[0] = *numerator;
        before[1] = *denominator;
        *numerator = next[0];
        *denominator = next[1];
    }
    return true;
}

/* `unit` is "" or "i". */
static const char *size_text(ql_arena *arena, double size, const char *unit)
{
    double top, bottom;
    bool is_root = !is_fraction(size, &top, &bottom);
    if (is_root && !is_fraction(size * size, &top, &bottom))
        return ql_arena_printf(arena, "%.17g%s", size, unit);
    const char *divisor = bottom == 1 ? "" : ql_arena_printf(arena, "/%.0f", bottom);
    if (is_root)
        return ql_arena_printf(arena, "%ssqrt(%.0f%s)", *unit ? "1i " : "", top, divisor);
    return ql_arena_printf(arena, "%.0f%s%s", top, unit, divisor);
}

const char *ql_redstar_number(ql_arena *arena, ql_complex value)
{
    const double real = creal(value), imaginary = cimag(value);
    const char *first = ql_redstar_vanishes(real)
                            ? NULL
                            : ql_arena_printf(arena, "%s%s", real < 0 ? "-" : "", size_text(arena, fabs(real), ""));
    if (ql_redstar_vanishes(imaginary))
        return first ? first : "0";
    const char *second = size_text(arena, fabs(imaginary), "i");
    return first ? ql_arena_printf(arena, "(%s %c %s)", first, imaginary < 0 ? '-' : '+', second)
                 : ql_arena_printf(arena, "%s%s", imaginary < 0 ? "-" : "", second);
}

const char *ql_redstar_factor(ql_arena *arena, ql_complex value)
{
    const char *number = ql_redstar_number(arena, value);
    return strcmp(number, "1") == 0 ? "" : strcmp(number, "-1") == 0 ? "-" : ql_arena_printf(arena, "%s ", number);
}

const char *ql_redstar_quoted(ql_arena *arena, const char *text)
{
    static const char PLAIN[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+-";
    if (*text && *text != '-' && !text[strspn(text, PLAIN)])
        return text;
    ql_redstar_lines quoted = {0};
    ql_redstar_add(arena, &quoted, "\"");
    for (size_t bytes; *text; text += bytes) {
        uint32_t code;
        bytes = ql_utf8_character(text, &code);
        if (!bytes)
            return NULL;
        char character[5] = "", printable[16];
        memcpy(character, text, bytes);
        if (code == 0xfeff || code == 0xfffe || code == 0xffff) /* YAML bars these beside the control characters. */
            ql_redstar_add(arena, &quoted, "\\u%04x", code);
        else
            ql_redstar_add(arena, &quoted, "%s%s", code == '"' || code == '\\' ? "\\" : "",
                           ql_printable(character, false, printable, sizeof printable));
    }
    ql_redstar_add(arena, &quoted, "\"");
    return quoted.items;
}
