#include "io/common/phrase.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void ql_phrase_add(ql_phrase *phrase, const char *format, ...)
{
    char *end = phrase->text + phrase->length;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(end, sizeof phrase->text - phrase->length, format, arguments);
    va_end(arguments);
    phrase->length += strlen(end);
}

ql_phrase ql_list_phrase(const int64_t *numbers, int count)
{
    ql_phrase phrase = {1, "["};
    for (int i = 0; i < count; i++)
        ql_phrase_add(&phrase, "%s%" PRId64, i ? ", " : "", numbers[i]);
    ql_phrase_add(&phrase, "]");
    return phrase;
}
