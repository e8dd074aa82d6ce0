#include "io/job/yaml.h"

#include <stdio.h>
#include <string.h>
#include <yaml.h>

enum { MOST_DEPTH = 100, NODE_WEIGHT = 8 };

typedef struct open_collection {
    ql_yaml node;
    size_t first;    /* Of its items, on the stack. */
    uint32_t anchor; /* Or QL_NONE. */
} open_collection;

typedef struct composer {
    ql_arena *arena;
    ql_error *err;
    ql_named_text file;
    size_t size;
    uint16_t number;
    yaml_parser_t parser;
    yaml_event_t event;
    int documents, depth;
    open_collection open[MOST_DEPTH];
    QL_VEC(ql_yaml) stack;
    ql_interner anchor_names;
    QL_VEC(ql_yaml) anchors; /* Line 0 until it is whole. */
    size_t aliased;
} composer;

static ql_place place_of(const composer *c, const ql_yaml *node)
{
    return (ql_place){c->file.name, node->line, node->column};
}

static ql_yaml new_node(const composer *c, int kind)
{
    yaml_mark_t mark = c->event.start_mark;
    return (ql_yaml){kind, .file = c->number, (uint32_t)mark.line + 1, (uint32_t)mark.column + 1,
                     .weight = NODE_WEIGHT};
}

static uint32_t begin_anchor(composer *c, const yaml_char_t *name)
{
    if (!name)
        return QL_NONE;
    uint32_t anchor = ql_intern(c->arena, &c->anchor_names, name, strlen((const char *)name));
    if (anchor == c->anchors.count)
        QL_PUSH(c->arena, &c->anchors, (ql_yaml){0});
    c->anchors.items[anchor].line = 0;
    return anchor;
}

static void add_node(composer *c, ql_yaml node, uint32_t anchor)
{
    if (anchor != QL_NONE)
        c->anchors.items[anchor] = node;
    QL_PUSH(c->arena, &c->stack, node);
}

static ql_status refuse_tag(const composer *c, const ql_yaml *node, const yaml_char_t *tag)
{
    if (!tag)
        return QL_OK;
    return ql_fail_at(c->err, place_of(c, node),
                      "a job has no YAML tags, but here is `%.100s`; a value that starts with `!` needs quotes", tag);
}

static ql_status add_scalar(composer *c)
{
    const yaml_event_t *e = &c->event;
    ql_yaml node = new_node(c, QL_YAML_SCALAR);
    QL_TRY(refuse_tag(c, &node, e->data.scalar.tag));
    size_t length = e->data.scalar.length, characters = 0;
    node.text = ql_arena_copy(c->arena, e->data.scalar.value, length + 1, 1);
    if (strlen(node.text) != length)
        return ql_fail_at(c->err, place_of(c, &node), "this value holds a NUL character");
    node.count = (uint32_t)length;
    node.weight += node.count;
    node.hash = ql_hash_bytes(node.text, length);
    for (size_t i = 0; i < length; i++)
        characters += (node.text[i] & 0xC0) != 0x80;
    bool is_quoted = e->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    node.is_bracketed = !is_quoted && c->depth && c->open[c->depth - 1].node.is_bracketed;
    if (e->end_mark.line == e->start_mark.line &&
        e->end_mark.column - e->start_mark.column == characters + (is_quoted ? 2 : 0))
        node.first_column = node.column + is_quoted;
    add_node(c, node, begin_anchor(c, e->data.scalar.anchor));
    return QL_OK;
}

static ql_status add_alias(composer *c)
{
    const char *name = (const char *)c->event.data.alias.anchor;
    ql_yaml here = new_node(c, QL_YAML_SCALAR);
    uint32_t anchor = ql_intern_find(&c->anchor_names, name, strlen(name));
    if (anchor == QL_NONE)
        return ql_fail_at(c->err, place_of(c, &here),
                          "YAML reads `*%.100s` as an alias, but no anchor has that name; a value that starts with `*` "
                          "needs quotes",
                          name);
    ql_yaml node = c->anchors.items[anchor];
    if (!node.line)
        return ql_fail_at(c->err, place_of(c, &here), "the alias `*%.100s` is inside its own anchor, in a cycle", name);
    c->aliased += node.weight;
    if (c->aliased > QL_MAX_GROWTH)
        return ql_fail_at(c->err, place_of(c, &here),
                          "the alias `*%.100s` makes the job too large: the limit for what aliases add is %d MiB", name,
                          QL_MAX_GROWTH >> 20);
    add_node(c, node, QL_NONE);
    return QL_OK;
}

static ql_status open_collection_of(composer *c, int kind, const yaml_char_t *anchor, const yaml_char_t *tag,
                                    bool is_bracketed)
{
    ql_yaml node = new_node(c, kind);
    QL_TRY(refuse_tag(c, &node, tag));
    if (c->depth == MOST_DEPTH)
        return ql_fail_at(c->err, place_of(c, &node),
                          "lists and mappings are nested too deeply: the limit is %d levels", MOST_DEPTH);
    node.is_bracketed = is_bracketed;
    c->open[c->depth++] = (open_collection){node, c->stack.count, begin_anchor(c, anchor)};
    return QL_OK;
}

static ql_status check_keys(composer *c, const ql_yaml *map)
{
    ql_arena *arena = ql_arena_child(c->arena);
    ql_index seen = {0};
    QL_EACH_KEY (key, map) {
        if (key->kind != QL_YAML_SCALAR)
            return ql_fail_at(
                c->err, place_of(c, key),
                "a key must be text, not a list or mapping; one that starts with `{` or `[` needs quotes");
        if (!strcmp(key->text, "<<"))
            return ql_fail_at(c->err, place_of(c, key), "a job has no YAML merge keys (`<<`); write the fields out");
        ql_probe probe = ql_index_probe(arena, &seen, key->hash);
        for (uint32_t other; (other = ql_index_next(&seen, &probe)) != QL_NONE;)
            if (!strcmp(map->items[other].text, key->text))
                return ql_fail_at(c->err, place_of(c, key), "the key `%.200s` is repeated: it is also on line %u%s",
                                  key->text, map->items[other].line,
                                  key->is_bracketed && !key[1].count
                                      ? "; inside {...} a key or value with a comma needs quotes"
                                      : "");
        ql_index_insert(&seen, &probe, (uint32_t)(key - map->items));
    }
    ql_arena_destroy(arena);
    return QL_OK;
}

static ql_status close_collection(composer *c)
{
    open_collection open = c->open[--c->depth];
    ql_yaml node = open.node;
    node.count = (uint32_t)(c->stack.count - open.first);
    node.items = QL_COPY(c->arena, c->stack.items + open.first, node.count);
    c->stack.count = open.first;
    node.hash = node.kind;
    QL_EACH_ITEM (item, &node) {
        node.hash = ql_hash_step(node.hash, item->hash);
        node.weight = QL_MIN(node.weight + item->weight, 2U * QL_MAX_GROWTH);
    }
    if (node.kind == QL_YAML_MAPPING)
        QL_TRY(check_keys(c, &node));
    add_node(c, node, open.anchor);
    return QL_OK;
}

static ql_status take_event(composer *c)
{
    const yaml_event_t *e = &c->event;
    switch (e->type) {
    case YAML_SCALAR_EVENT:
        /* A closing `---` begins a document with nothing in it. */
        if (c->documents > 1 && !e->data.scalar.length)
            return QL_OK;
        break;
    case YAML_DOCUMENT_START_EVENT:
        c->documents++;
        return QL_OK;
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        return close_collection(c);
    case YAML_ALIAS_EVENT:
    case YAML_SEQUENCE_START_EVENT:
    case YAML_MAPPING_START_EVENT:
        break;
    default:
        return QL_OK;
    }
    if (c->documents > 1)
        return ql_fail_at(c->err, ((ql_place){c->file.name, (unsigned)e->start_mark.line + 1, 1}),
                          "a job is one YAML document, but a second one follows the `---`");
    if (e->type == YAML_SEQUENCE_START_EVENT)
        return open_collection_of(c, QL_YAML_LIST, e->data.sequence_start.anchor, e->data.sequence_start.tag,
                                  e->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE);
    if (e->type == YAML_MAPPING_START_EVENT)
        return open_collection_of(c, QL_YAML_MAPPING, e->data.mapping_start.anchor, e->data.mapping_start.tag,
                                  e->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE);
    return e->type == YAML_SCALAR_EVENT ? add_scalar(c) : add_alias(c);
}

/* The code of an escape "\uXXXX", or 0. */
static unsigned long escaped_code(const char *at)
{
    if (strncmp(at, "\\u", 2) != 0 || strspn(at + 2, "0123456789abcdefABCDEF") < 4)
        return 0;
    return strtoul((char[]){at[2], at[3], at[4], at[5], '\0'}, NULL, 16);
}

/* JSON escapes a character past U+FFFF as a pair of surrogates, which YAML writes as one "\UXXXXXXXX". */
static void join_surrogates(composer *c)
{
    const char *in = c->file.text;
    if (in[strspn(in, " \t\r\n\xEF\xBB\xBF")] != '{' || strlen(in) != c->size || !strcasestr(in, "\\ud"))
        return;
    char *text = QL_NEW(c->arena, char, c->size + 1), *out = text;
    while (*in) {
        unsigned long high = escaped_code(in), low = high >> 10 == 0x36 ? escaped_code(in + 6) : 0;
        if (low >> 10 == 0x37) {
            out += sprintf(out, "\\U%08lX", 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF));
            in += 12;
            continue;
        }
        if (in[0] == '\\' && in[1])
            *out++ = *in++;
        *out++ = *in++;
    }
    c->file.text = text;
    c->size = (size_t)(out - text);
}

/* YAML allows tabs on a line that is blank or only a comment, but libyaml does not. */
static void blank_idle_tabs(composer *c)
{
    if (!memchr(c->file.text, '\t', c->size))
        return;
    char *text = ql_arena_copy(c->arena, c->file.text, c->size + 1, 1);
    c->file.text = text;
    for (char *line = text; *line; line += strspn(line, "\r\n")) {
        size_t indent = strspn(line, " \t");
        if (!line[indent] || strchr("#\r\n", line[indent]))
            memset(line, ' ', indent);
        line += strcspn(line, "\r\n");
    }
}

static ql_status compose(ql_arena *arena, void *context, ql_error *err)
{
    composer *c = context;
    join_surrogates(c);
    size_t mark = strncmp(c->file.text, "\xEF\xBB\xBF", 3) ? 0 : 3;
    c->file.text += mark;
    c->size -= mark;
    blank_idle_tabs(c);
    yaml_parser_set_encoding(&c->parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&c->parser, (const unsigned char *)c->file.text, c->size);
    QL_RESERVE(arena, &c->stack, 1);
    while (c->event.type != YAML_STREAM_END_EVENT) {
        yaml_event_delete(&c->event);
        if (!yaml_parser_parse(&c->parser, &c->event))
            return ql_yaml_explain(arena, &c->parser, c->file, c->size, err);
        QL_TRY(take_event(c));
    }
    return QL_OK;
}

ql_status ql_yaml_read(ql_arena *arena, ql_named_text file, size_t size, uint16_t number, ql_yaml *root, ql_error *err)
{
    composer c = {.arena = arena, .err = err, .file = file, .size = size, .number = number};
    if (!yaml_parser_initialize(&c.parser))
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    ql_status status = ql_arena_run(arena, compose, &c, err);
    yaml_event_delete(&c.event);
    yaml_parser_delete(&c.parser);
    *root = c.stack.count ? c.stack.items[0] : (ql_yaml){.file = number, .line = 1, .column = 1, .text = ""};
    return status;
}
