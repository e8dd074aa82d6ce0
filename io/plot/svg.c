#include "io/plot/svg.h"

#include "base/number.h"
#include "base/text.h"
#include "io/overwrite/overwrite.h"

#include <math.h>
#include <string.h>

ql_status ql_svg_begin(const char *path, size_t width, size_t height, FILE **out, ql_error *err)
{
    QL_TRY(ql_open_for_writing(path, out, err));
    fprintf(*out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%zu\" "
            "height=\"%zu\" viewBox=\"0 0 %zu %zu\" font-family=\"sans-serif\" font-size=\"12\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
            width, height, width, height);
    return QL_OK;
}

ql_status ql_svg_end(FILE *file, const char *path, ql_error *err)
{
    fputs("</svg>\n", file);
    return ql_close_written(file, path, QL_OK, err);
}

const char *ql_svg_colour(size_t number)
{
    /* Okabe and Ito's, which people with any common colour blindness tell apart. */
    static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};
    return colours[number % QL_COUNT(colours)];
}

/* The bytes of the character at `text` if XML allows it and it is no control, else 0. */
static size_t character_bytes(const char *text)
{
    uint32_t code;
    size_t bytes = ql_utf8_character(text, &code);
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0xfffe || code == 0xffff ? 0 : bytes;
}

void ql_svg_text(FILE *file, const char *attributes, int x, int y, const char *text, size_t most_glyphs)
{
    if (!text)
        return;
    fprintf(file, "<text x=\"%d\" y=\"%d\"%s>", x, y, attributes);
    for (size_t glyphs = 0; *text && glyphs < most_glyphs; glyphs++) {
        size_t bytes = character_bytes(text);
        if (!bytes)
            fputc(' ', file);
        else if (strchr("<>&", *text))
            fputs(*text == '<' ? "&lt;" : *text == '>' ? "&gt;" : "&amp;", file);
        else
            fwrite(text, 1, bytes, file);
        text += QL_MAX(bytes, 1);
    }
    fprintf(file, "%s</text>\n", *text ? "..." : "");
}

void ql_svg_point(FILE *file, double x, double y, double top, double bottom, const char *colour)
{
    if (bottom > top)
        fprintf(file, "<path d=\"M%.1f %.1fh6h-3V%.1fh-3h6\" stroke=\"%s\" fill=\"none\"/>\n", x - 3, bottom, top,
                colour);
    fprintf(file, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\" fill=\"%s\"/>\n", x, y, colour);
}

void ql_range_include(ql_axis_range *range, double value)
{
    range->low = fmin(range->low, value);
    range->high = fmax(range->high, value);
}

void ql_range_settle(ql_axis_range *range, bool from_zero)
{
    if (from_zero || range->low > range->high)
        ql_range_include(range, 0);
    double size = fmax(fabs(range->low), fabs(range->high));
    double margin = size < 1e-290 ? 1 : fmax(0.05 * (range->high - range->low), 1e-3 * size);
    range->low -= from_zero && range->low == 0 ? 0 : margin;
    range->high += margin;
    double least = (range->high - range->low) / 8, power = pow(10, floor(log10(least)));
    range->tick = power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}
