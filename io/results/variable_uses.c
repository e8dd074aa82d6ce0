#include "io/results/variable_uses.h"

#include "io/job/yaml.h"

#include <ctype.h>
#include <string.h>

typedef struct search {
    ql_interner names;
    unsigned *uses;
} search;

/* Whether the parenthesis at `at` follows a name that may take keys. */
static bool opens_keys(const char *text, const char *at)
{
    static const char *const FUNCTIONS[] = {"conj", "adj", "sqrt"};
    while (at > text && at[-1] == ' ')
        at--;
    const char *name = at;
    while (name > text && (isalnum((unsigned char)name[-1]) || name[-1] == '_'))
        name--;
    for (size_t i = 0; i < QL_COUNT(FUNCTIONS); i++)
        if ((size_t)(at - name) == strlen(FUNCTIONS[i]) && memcmp(name, FUNCTIONS[i], (size_t)(at - name)) == 0)
            return false;
    return name < at && !isdigit((unsigned char)*name);
}

static void note_text(search *s, const char *text, unsigned use)
{
    size_t depth = 0; /* Of parentheses, from those of keys on. */
    for (const char *at = text; *at; at++) {
        depth += *at == '(' && (depth || opens_keys(text, at));
        depth -= *at == ')' && depth;
        uint32_t variable = *at == '{' ? ql_intern_find(&s->names, at + 1, strcspn(at + 1, ":{}")) : QL_NONE;
        if (variable != QL_NONE)
            s->uses[variable] |= use == QL_USED_ELSEWHERE && depth ? QL_USED_IN_KEYS : use;
    }
}

static void note_all(search *s, const ql_yaml *node, unsigned use)
{
    if (node->kind == QL_YAML_SCALAR)
        note_text(s, node->text, use);
    for (uint32_t i = 0; node->kind != QL_YAML_SCALAR && i < node->count; i++)
        note_all(s, &node->items[i], use);
}

static void note_fields(search *s, const ql_yaml *node, bool is_tensor)
{
    unsigned other = is_tensor ? QL_USED_IN_TENSORS : QL_USED_ELSEWHERE;
    if (node->kind != QL_YAML_MAPPING) {
        note_all(s, node, other);
        return;
    }
    QL_EACH_KEY (key, node) {
        if (is_tensor && (strcmp(key->text, "file") == 0 || strcmp(key->text, "dataset") == 0))
            note_all(s, key + 1, QL_USED_IN_PATHS);
        else if (is_tensor && strcmp(key->text, "take") == 0)
            note_all(s, key + 1, QL_USED_IN_TAKE);
        else if (!is_tensor && strcmp(key->text, "shift") == 0)
            note_all(s, key + 1, QL_USED_IN_SHIFT);
        else
            note_all(s, key + 1, !is_tensor && strcmp(key->text, "sources") == 0 ? QL_USED_IN_SOURCES : other);
    }
}

static void note_file(ql_arena *arena, search *s, const char *text)
{
    ql_yaml root;
    if (ql_yaml_read(arena, (ql_named_text){"", text}, strlen(text), 0, &root, &(ql_error){0}) != QL_OK ||
        root.kind != QL_YAML_MAPPING) {
        note_text(s, text, QL_USED_ELSEWHERE);
        return;
    }
    QL_EACH_KEY (key, &root) {
        if (strcmp(key->text, "time") == 0) {
            note_fields(s, key + 1, false);
        } else if (strcmp(key->text, "tensors") == 0 && key[1].kind == QL_YAML_MAPPING) {
            QL_EACH_KEY (entry, key + 1)
                note_fields(s, entry + 1, true);
        } else if (strcmp(key->text, "sets") == 0 || strcmp(key->text, "include") == 0) {
            note_all(s, key + 1, QL_USED_IN_KEYS);
        } else if (strcmp(key->text, "variables") != 0) {
            note_all(s, key + 1, QL_USED_ELSEWHERE);
        }
    }
}

const unsigned *ql_variable_uses(ql_arena *arena, const ql_run_record *run)
{
    search s = {.uses = QL_NEW(arena, unsigned, run->variables.count)};
    if (!run->variables.count)
        return s.uses;
    ql_arena *scratch = ql_arena_child(arena);
    for (size_t v = 0; v < run->variables.count; v++)
        ql_intern(scratch, &s.names, run->variables.items[v].name, strlen(run->variables.items[v].name));
    note_file(scratch, &s, run->job_text);
    for (size_t i = 0; i < run->includes.count; i++)
        note_file(scratch, &s, run->includes.items[i].text);
    for (size_t v = 0; v < run->variables.count; v++)
        if (s.uses[v] && !(s.uses[v] & ~(unsigned)(QL_USED_IN_SHIFT | QL_USED_IN_SOURCES)))
            s.uses[v] = QL_USED_IN_SOURCES;
    ql_arena_destroy(scratch);
    return s.uses;
}
