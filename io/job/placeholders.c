/* Fills in `{name}`: variables anywhere, a tensor's keys in its paths, and a family's keys in its names. */
#include "base/text.h"
#include "io/job/reader.h"

#include <inttypes.h>
#include <string.h>

/* "{name}", "{name:d}", "{name:4d}" or "{name:04d}" */
typedef struct placeholder {
    const char *name, *format, *end; /* `format` is empty or starts with its colon. */
    ql_place place;
    int width;
    bool pads_with_zeros, follows_dollar;
} placeholder;

/* A text while its placeholders are filled in. */
typedef struct filling {
    ql_job_reader *r;
    const ql_text *text;
    const ql_scope *keys;  /* Or NULL. */
    const int64_t *values; /* Of a family's keys. Without them, keys make it a pattern. */
    QL_VEC(char) chars;
    QL_VEC(ql_text_span) spans;
} filling;

static void append(filling *f, const char *text, size_t length, bool is_literal)
{
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '{' && is_literal && f->keys && !f->values)
            QL_PUSH(f->r->scratch, &f->chars, '{');
        QL_PUSH(f->r->scratch, &f->chars, text[i]);
    }
}

/* Leaves `name` NULL if the brace at `at` starts none. */
static ql_status scan_placeholder(const filling *f, const char *at, placeholder *p)
{
    size_t length = *at == '{' ? ql_name_length(at + 1) : 0;
    const char *format = at + 1 + length, *end = format;
    *p = (placeholder){0};
    if (!length || (*format != '}' && *format != ':'))
        return QL_OK;
    p->place = ql_text_place(&f->r->draft, f->text, at);
    p->follows_dollar = at > f->text->chars && at[-1] == '$';
    if (*format == ':') {
        p->pads_with_zeros = format[1] == '0';
        for (end++; ql_is_digit(*end) && p->width < 10; end++)
            p->width = 10 * p->width + *end - '0';
        if (end[0] != 'd' || *++end != '}')
            return ql_fail_at(f->r->err, p->place, "`%.*s` has an unknown format; write `{%.*s}` or `{%.*s:04d}`",
                              (int)QL_MIN(strcspn(at, "}") + 1, 100), at, (int)length, at + 1, (int)length, at + 1);
    }
    p->name = ql_arena_printf(f->r->scratch, "%.*s", (int)length, at + 1);
    p->format = ql_arena_printf(f->r->scratch, "%.*s", (int)(end - format), format);
    p->end = end + 1;
    return QL_OK;
}

static const char *padded(const filling *f, const placeholder *p, int64_t value)
{
    return ql_arena_printf(f->r->scratch, p->pads_with_zeros ? "%0*" PRId64 : "%*" PRId64, p->width, value);
}

static ql_status unknown_placeholder(const filling *f, const placeholder *p)
{
    ql_job_reader *r = f->r;
    ql_nearest nearest = {.word = p->name};
    for (int i = f->values ? QL_SCOPE_TIMES : 0; f->keys && i < f->keys->count; i++)
        ql_nearest_offer(&nearest, ql_draft_text(&r->draft, f->keys->names[i]));
    for (size_t i = 0; !f->values && i < r->variables.count; i++)
        ql_nearest_offer(&nearest, r->variables.items[i].name);
    const char *reason = f->values ? "is no key of this family"
                         : f->keys ? "is neither a variable nor a key of this tensor"
                                   : "is no variable: `variables` does not declare it";
    return ql_fail_at(r->err, p->place, "`{%.200s}` %s%s", p->name, reason,
                      p->follows_dollar ? "; a job does not read the environment, so declare a variable and use --set"
                                        : ql_suggestion(r->scratch, nearest.best));
}

static ql_status fill_placeholder(filling *f, const placeholder *p)
{
    ql_job_reader *r = f->r;
    int key = f->keys ? ql_scope_find(f->keys, ql_draft_name(&r->draft, p->name, strlen(p->name))) : -1;
    if (key >= (f->values ? QL_SCOPE_TIMES : 0)) {
        const char *text = f->values ? padded(f, p, f->values[key - QL_SCOPE_TIMES])
                                     : ql_arena_printf(r->scratch, "{%d%s}", key, p->width ? p->format : "");
        append(f, text, strlen(text), false);
        return QL_OK;
    }
    uint32_t variable = f->values ? QL_NONE : ql_intern_find(&r->variable_names, p->name, strlen(p->name));
    if (variable == QL_NONE)
        return unknown_placeholder(f, p);
    const char *value = r->variables.items[variable].text;
    if (!r->is_placing_data && !(f->keys && !f->values)) /* The latter is a path. */
        r->draft.job->plan_fingerprint =
            ql_hash_step(r->draft.job->plan_fingerprint, ql_hash_bytes(value, strlen(value)));
    if (*p->format) {
        ql_text text = {.chars = value};
        ql_scanner scanner = ql_scan(&r->draft, &text);
        int64_t integer;
        if (ql_scan_integer(&scanner, "", &integer) != QL_OK || ql_peek(&scanner))
            return ql_fail_at(r->err, p->place, "`{%s%s}` needs an integer, but the variable `%s` is `%.100s`", p->name,
                              p->format, p->name, value);
        value = padded(f, p, integer);
    }
    r->growth += strlen(value);
    if (r->growth > QL_MAX_GROWTH)
        return ql_fail_at(r->err, p->place,
                          "`{%s}` makes the job too large: the limit for what variables add is %d MiB", p->name,
                          QL_MAX_GROWTH >> 20);
    append(f, value, strlen(value), true);
    return QL_OK;
}

static ql_status fill(filling *f)
{
    ql_arena *arena = f->r->scratch;
    const char *start = f->text->chars;
    for (const char *at = start; *at;) {
        placeholder p;
        QL_TRY(scan_placeholder(f, at, &p));
        if (!p.name) {
            append(f, at++, 1, true);
            continue;
        }
        QL_PUSH(arena, &f->spans, (ql_text_span){f->chars.count, (size_t)(at - start), true});
        QL_TRY(fill_placeholder(f, &p));
        at = p.end;
        QL_PUSH(arena, &f->spans, (ql_text_span){f->chars.count, (size_t)(at - start), false});
    }
    QL_PUSH(arena, &f->chars, '\0');
    return QL_OK;
}

ql_status ql_read_text(ql_job_reader *r, const ql_yaml *node, const char *what, ql_text *text)
{
    if (node->kind != QL_YAML_SCALAR)
        return ql_wrong_kind(r, node, what, "one value");
    *text = ql_literal_text(node);
    if (!strchr(node->text, '{'))
        return QL_OK;
    filling f = {.r = r, .text = text};
    QL_TRY(fill(&f));
    text->chars = f.chars.items;
    text->spans = f.spans.items;
    text->span_count = f.spans.count;
    return QL_OK;
}

ql_status ql_read_pattern(ql_job_reader *r, const ql_yaml *node, const char *what, const ql_scope *keys,
                          const char *folder, const char **pattern)
{
    if (node->kind != QL_YAML_SCALAR || !node->count)
        return ql_wrong_kind(r, node, what, "a path");
    ql_text text = ql_literal_text(node);
    filling f = {.r = r, .text = &text, .keys = keys};
    append(&f, folder, strlen(folder), true);
    size_t start = f.chars.count;
    QL_TRY(fill(&f));
    *pattern = ql_arena_printf(r->draft.arena, "%s", f.chars.items + (f.chars.items[start] == '/' ? start : 0));
    return QL_OK;
}

ql_status ql_fill_name(ql_job_reader *r, const ql_text *name, const ql_scope *scope, const int64_t *keys,
                       const char **filled)
{
    filling f = {.r = r, .text = name, .keys = scope, .values = keys};
    if (scope->count > QL_SCOPE_TIMES)
        QL_TRY(fill(&f));
    *filled = ql_arena_printf(r->draft.arena, "%s", f.chars.items ? f.chars.items : name->chars);
    return QL_OK;
}
