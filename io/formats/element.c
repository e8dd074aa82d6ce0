#include "io/formats/element.h"

#include "tensor/numbers.h"

#include <stdio.h>
#include <string.h>

bool ql_element_parse(const char *text, ql_element *out)
{
    static const struct {
        const char *name;
        char kind;
        size_t bytes;
    } types[] = {{"c16", 'c', 16}, {"c8", 'c', 8}, {"f8", 'f', 8}, {"f4", 'f', 4}, {"i8", 'i', 8},
                 {"i4", 'i', 4},   {"i2", 'i', 2}, {"i1", 'i', 1}, {"u8", 'u', 8}, {"u4", 'u', 4},
                 {"u2", 'u', 2},   {"u1", 'u', 1}, {"b1", 'u', 1}};
    bool swapped = *text == (QL_BIG_ENDIAN ? '<' : '>');
    if (*text && strchr("<>=|", *text))
        text++;
    for (size_t i = 0; i < QL_COUNT(types); i++) {
        if (strcmp(text, types[i].name) == 0) {
            *out = (ql_element){.kind = types[i].kind, .bytes = types[i].bytes, .swapped = swapped};
            return true;
        }
    }
    return false;
}

const char *ql_element_name(ql_element element, char text[QL_ELEMENT_NAME_SIZE])
{
    const char *kind = element.kind == 'c' ? "complex" : element.kind == 'f' ? "float" : "int";
    bool big = element.bytes > 1 && element.swapped != QL_BIG_ENDIAN;
    snprintf(text, QL_ELEMENT_NAME_SIZE, "%s%s%s%d", big ? "big-endian " : "", element.kind == 'u' ? "u" : "", kind,
             (int)(8 * element.bytes));
    return text;
}

#define SWAP_EACH(bits)                                                                                                \
    for (char *at = words, *end = at + count * size; at < end; at += (bits) / 8) {                                     \
        uint##bits##_t word;                                                                                           \
        memcpy(&word, at, sizeof word);                                                                                \
        word = __builtin_bswap##bits(word);                                                                            \
        memcpy(at, &word, sizeof word);                                                                                \
    }

void ql_swap_bytes(void *words, size_t count, size_t size)
{
    if (size == 8) {
        SWAP_EACH(64)
    } else if (size == 4) {
        SWAP_EACH(32)
    } else if (size == 2) {
        SWAP_EACH(16)
    }
}

static double integer_at(ql_element element, const void *stored, size_t i)
{
    bool is_signed = element.kind == 'i';
    switch (element.bytes) {
    case 1:
        return is_signed ? (double)((const int8_t *)stored)[i] : (double)((const uint8_t *)stored)[i];
    case 2:
        return is_signed ? (double)((const int16_t *)stored)[i] : (double)((const uint16_t *)stored)[i];
    case 4:
        return is_signed ? (double)((const int32_t *)stored)[i] : (double)((const uint32_t *)stored)[i];
    default:
        return is_signed ? (double)((const int64_t *)stored)[i] : (double)((const uint64_t *)stored)[i];
    }
}

static inline double part_at(ql_element element, const void *stored, size_t i)
{
    if (element.kind == 'i' || element.kind == 'u')
        return integer_at(element, stored, i);
    return ql_element_part_bytes(element) == sizeof(float) ? ((const float *)stored)[i] : ((const double *)stored)[i];
}

/* The two conversions that real data need have loops of their own, which compilers vectorise. */
static void widen(const float *restrict from, size_t count, double *restrict to)
{
    for (size_t i = 0; i < count; i++) {
        to[2 * i] = from[2 * i];
        to[2 * i + 1] = from[2 * i + 1];
    }
}

static void narrow(const double *restrict from, size_t count, float *restrict to)
{
    for (size_t i = 0; i < count; i++) {
        to[2 * i] = (float)from[2 * i];
        to[2 * i + 1] = (float)from[2 * i + 1];
    }
}

static void convert_any(ql_element element, const void *stored, size_t count, ql_precision precision, void *out)
{
    bool is_complex = element.kind == 'c';
    for (size_t i = 0; i < count; i++) {
        double real = part_at(element, stored, is_complex ? 2 * i + element.imaginary_first : i);
        double imaginary = is_complex ? part_at(element, stored, 2 * i + !element.imaginary_first) : 0;
        ql_tensor_put(out, precision, i, ql_complex_of(real, imaginary));
    }
}

void ql_element_convert(ql_element element, void *stored, size_t count, ql_precision precision, void *out)
{
    size_t part = ql_element_part_bytes(element);
    if (element.swapped)
        ql_swap_bytes(stored, count * (element.bytes / part), part);
    if (element.kind != 'c' || element.imaginary_first)
        convert_any(element, stored, count, precision, out);
    else if (element.bytes == ql_element_bytes(precision))
        memcpy(out, stored, count * element.bytes);
    else if (precision == QL_DOUBLE)
        widen(stored, count, out);
    else
        narrow(stored, count, out);
}

void ql_element_convert_scaled(ql_element element, void *stored, size_t count, int exponent, float *out)
{
    ql_precision precision = ql_element_is_native(element, QL_SINGLE) ? QL_SINGLE : QL_DOUBLE;
    if (ql_element_is_native(element, precision)) {
        ql_tensor_scale(stored, precision, count, exponent, out);
        return;
    }
    ql_complex wide[256];
    for (size_t at = 0, length; at < count; at += length) {
        length = QL_MIN(QL_COUNT(wide), count - at);
        ql_element_convert(element, (char *)stored + at * element.bytes, length, QL_DOUBLE, wide);
        ql_tensor_scale(wide, QL_DOUBLE, length, exponent, out + 2 * at);
    }
}
