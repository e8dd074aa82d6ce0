/* A YAML document as a tree of text, with places. The arena that it is read into owns it and sets its threading. */
#ifndef QL_IO_JOB_YAML_H
#define QL_IO_JOB_YAML_H

#include "formula/job.h"

enum { QL_MAX_GROWTH = 64 << 20 }; /* The bytes that aliases, or variables, may add to a job. */

/* An alias is a copy of its anchor's node. A mapping's keys are scalars, all different. */
typedef struct ql_yaml {
    enum __attribute__((packed)) { QL_YAML_SCALAR, QL_YAML_LIST, QL_YAML_MAPPING } kind;
    bool is_bracketed; /* A collection written in [...] or {...}; or a scalar inside one, without quotes. */
    uint16_t file;
    uint32_t line, column;
    uint32_t first_column; /* As in ql_text. */
    uint32_t count;        /* Of bytes, or of items: a mapping's are its keys and values in turn. */
    uint32_t weight;       /* Roughly its bytes with the aliases written out. */
    uint64_t hash;         /* Of what it says, however that is laid out. */
    union {
        const char *text;
        const struct ql_yaml *items;
    };
} ql_yaml;

#define QL_EACH_ITEM(item, list) for (const ql_yaml *item = (list)->items; item < (list)->items + (list)->count; item++)
/* `key + 1` is its value. */
#define QL_EACH_KEY(key, map) for (const ql_yaml *key = (map)->items; key < (map)->items + (map)->count; key += 2)

/* `file` has `size` bytes and a NUL after them. An empty one gives an empty scalar. Runs the arena itself. */
ql_status ql_yaml_read(ql_arena *arena, ql_named_text file, size_t size, uint16_t number, ql_yaml *root, ql_error *err);

/* Puts libyaml's complaint in a job's terms, with the mend where the line shows one. Call it under ql_arena_run. */
struct yaml_parser_s;
ql_status ql_yaml_explain(ql_arena *arena, const struct yaml_parser_s *parser, ql_named_text file, size_t size,
                          ql_error *err);

#endif
