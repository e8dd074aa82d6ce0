#include "ir/pattern.h"

#include <stdlib.h>
#include <string.h>

const char *ql_read_pattern_field(const char *pattern, ql_pattern_field *out)
{
    char *end;
    *out = (ql_pattern_field){.key = (int)strtol(pattern + 1, &end, 10)};
    if (*end == ':') {
        out->zeros = end[1] == '0';
        out->width = (int)strtol(end + 1, &end, 10);
    }
    end += strcspn(end, "}");
    return *end ? end + 1 : end;
}

uint32_t ql_keys_in_pattern(const char *pattern)
{
    uint32_t keys = 0;
    while (pattern && (pattern = strchr(pattern, '{'))) {
        ql_pattern_field f;
        if (pattern[1] == '{') {
            pattern += 2;
        } else {
            pattern = ql_read_pattern_field(pattern, &f);
            keys |= 1U << f.key;
        }
    }
    return keys;
}
