#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void format_place(char text[QL_PLACE_SIZE], ql_place place)
{
    if (!place.file)
        text[0] = '\0';
    else if (!place.line)
        snprintf(text, QL_PLACE_SIZE, "%s", place.file);
    else if (!place.column)
        snprintf(text, QL_PLACE_SIZE, "%s:%u", place.file, place.line);
    else
        snprintf(text, QL_PLACE_SIZE, "%s:%u:%u", place.file, place.line, place.column);
}

void ql_error_record(ql_error *err, ql_status status, ql_place place, const char *format, ...)
{
    char message[QL_MESSAGE_SIZE]; /* An argument may be the old message. */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    err->status = status;
    format_place(err->place, place);
    memcpy(err->message, message, strlen(message) + 1);
}

ql_status ql_wrap(ql_error *err, const char *format, ...)
{
    char text[2 * QL_MESSAGE_SIZE + 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, QL_MESSAGE_SIZE, format, arguments);
    va_end(arguments);
    size_t used = strlen(text);
    snprintf(text + used, sizeof text - used, ": %s", err->message);
    text[QL_MESSAGE_SIZE - 1] = '\0';
    memcpy(err->message, text, strlen(text) + 1);
    return err->status;
}

void ql_warn(const ql_warnings *warnings, ql_place place, const char *format, ...)
{
    if (!warnings || !warnings->emit)
        return;
    char where[QL_PLACE_SIZE], message[QL_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    format_place(where, place);
    warnings->emit(warnings->context, where, message);
}
