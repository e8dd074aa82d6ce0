/* A piece of a message, built up in place. A zeroed one is empty, and text that does not fit is cut. Plain values. */
#ifndef QL_IO_COMMON_PHRASE_H
#define QL_IO_COMMON_PHRASE_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct ql_phrase {
    size_t length;
    char text[QL_MESSAGE_SIZE];
} ql_phrase;

void ql_phrase_add(ql_phrase *phrase, const char *format, ...) QL_PRINTF(2, 3);

/* "[4, 4, 64]". Returned by value, so that its `text` can be an argument of printf. */
ql_phrase ql_list_phrase(const int64_t *numbers, int count);

#endif
