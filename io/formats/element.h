/* The types in which files hold numbers, and their conversion to complex. No state. */
#ifndef QL_IO_FORMATS_ELEMENT_H
#define QL_IO_FORMATS_ELEMENT_H

#include "ir/shape.h"

typedef struct ql_element {
    char kind;            /* As in NumPy: 'i', 'u', 'f' or 'c'. */
    size_t bytes;         /* Of both parts, if complex. */
    bool swapped;         /* The byte order is not this machine's. */
    bool imaginary_first; /* Complex only. */
} ql_element;

enum { QL_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, QL_ELEMENT_NAME_SIZE = 32 };

/* From a NumPy type string such as "<c16". False for a type that is not read. */
bool ql_element_parse(const char *text, ql_element *out);

const char *ql_element_name(ql_element element, char text[QL_ELEMENT_NAME_SIZE]); /* "big-endian complex64" */

static inline size_t ql_element_part_bytes(ql_element element)
{
    return element.kind == 'c' ? element.bytes / 2 : element.bytes;
}

/* Whether stored elements are already what ql_element_convert would make of them. */
static inline bool ql_element_is_native(ql_element element, ql_precision precision)
{
    return element.kind == 'c' && element.bytes == ql_element_bytes(precision) && !element.swapped &&
           !element.imaginary_first;
}

void ql_swap_bytes(void *words, size_t count, size_t size); /* Of 1, 2, 4 or 8 bytes each. */

/* `stored` is aligned for its type, is overwritten, and does not overlap `out`. */
void ql_element_convert(ql_element element, void *stored, size_t count, ql_precision precision, void *out);

/* The same to single precision, after dividing by 2^exponent. */
void ql_element_convert_scaled(ql_element element, void *stored, size_t count, int exponent, float *out);

#endif
