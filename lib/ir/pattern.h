/* The keys in the patterns of ql_entry. No state. */
#ifndef QL_IR_PATTERN_H
#define QL_IR_PATTERN_H

#include <stdbool.h>
#include <stdint.h>

typedef struct ql_pattern_field {
    int key, width;
    bool zeros;
} ql_pattern_field;

/* Reads "{0}" or "{0:03d}", and returns what follows it. */
const char *ql_read_pattern_field(const char *pattern, ql_pattern_field *out);

uint32_t ql_keys_in_pattern(const char *pattern); /* A bit for each. Accepts NULL. */

#endif
