#include "operators/sinks/coefficients.h"

#include <stdio.h>
#include <string.h>

enum { MOST_PART = 1 << 20, DECIMALS = 16 };
static const double ROUNDING = 2e-14;

typedef struct fraction {
    long above, below;
} fraction;

/* The first convergent of the continued fraction that equals x up to rounding; or 0/0. */
static fraction fraction_of(double x)
{
    fraction last = {0, 1}, next = {1, 0};
    for (double rest = x; rest < MOST_PART;) {
        long whole = (long)rest;
        fraction better = {whole * next.above + last.above, whole * next.below + last.below};
        if (better.above > MOST_PART || better.below > MOST_PART)
            break;
        if (fabs((double)better.above - x * (double)better.below) <= ROUNDING * (double)better.above && better.above)
            return better;
        last = next;
        next = better;
        rest = rest > (double)whole ? 1 / (rest - (double)whole) : MOST_PART;
    }
    return (fraction){0, 0};
}

/* printf's decimal point is the locale's, so it is replaced. */
static const char *decimal_text(ql_arena *arena, double size, const char *unit)
{
    const char *text = ql_arena_printf(arena, "%.*e", DECIMALS, size);
    return ql_arena_printf(arena, "%c.%s%s", text[0], strchr(text, 'e') - DECIMALS, unit);
}

/* For size > 0. `unit` is "i" or empty. */
static const char *size_text(ql_arena *arena, double size, const char *unit)
{
    fraction square = fraction_of(size * size);
    if (!square.below)
        return decimal_text(arena, size, unit);
    fraction root = {lround(sqrt((double)square.above)), lround(sqrt((double)square.below))};
    bool is_rational = root.above * root.above == square.above && root.below * root.below == square.below;
    long below = is_rational ? root.below : square.below;
    const char *divisor = below > 1 ? ql_arena_printf(arena, "/%ld", below) : "";
    if (is_rational)
        return ql_arena_printf(arena, "%ld%s%s", root.above, unit, divisor);
    return ql_arena_printf(arena, "%ssqrt(%ld%s)", *unit ? "1i*" : "", square.above, divisor);
}

const char *ql_number_text(ql_arena *arena, ql_complex value)
{
    double re = creal(value), im = cimag(value), noise = ROUNDING * fmax(fabs(re), fabs(im));
    const char *real = fabs(re) > noise ? size_text(arena, fabs(re), "") : NULL;
    const char *imaginary = fabs(im) > noise ? size_text(arena, fabs(im), "i") : NULL;
    if (real && imaginary)
        return ql_arena_printf(arena, "(%s%s %c %s)", re < 0 ? "-" : "", real, im < 0 ? '-' : '+', imaginary);
    if (!real && !imaginary)
        return "0";
    return ql_arena_printf(arena, "%s%s", (real ? re : im) < 0 ? "-" : "", real ? real : imaginary);
}

const char *ql_term_text(ql_arena *arena, ql_complex coefficient, const char *factors)
{
    const char *number = ql_number_text(arena, coefficient);
    if (*factors && !strcmp(number + (*number == '-'), "1"))
        return ql_arena_printf(arena, "%s%s", *number == '-' ? "-" : "", factors);
    return ql_arena_printf(arena, "%s%s%s", number, *factors ? " " : "", factors);
}
