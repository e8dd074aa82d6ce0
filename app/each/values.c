#include "app/each/values.h"

#include "base/text.h"
#include "formula/scanner.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_VALUES = 1000000 };

typedef struct listing {
    ql_arena *arena;
    const char *name;
    QL_VEC(const char *) settings;
    ql_interner seen;
} listing;

static ql_status add(listing *l, const char *value, ql_error *err)
{
    if (l->settings.count == MOST_VALUES)
        return ql_fail(err, QL_ERR_INPUT, "--each has too many values: the limit is %s",
                       ql_count_text(MOST_VALUES).text);
    if (ql_intern(l->arena, &l->seen, value, strlen(value)) < l->settings.count)
        return ql_fail(err, QL_ERR_INPUT, "--each repeats the value `%s`", value);
    QL_PUSH(l->arena, &l->settings, ql_arena_printf(l->arena, "%s=%s", l->name, value));
    return QL_OK;
}

static const char *after_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

/* Both move on only if they find it. */
static bool take_integer(const char **at, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(*at, &end, 10);
    bool is_there = end != *at && !errno;
    *at = is_there ? after_spaces(end) : *at;
    return is_there;
}

static bool take_word(const char **at, const char *word)
{
    bool is_there = strncmp(*at, word, strlen(word)) == 0;
    *at += is_there ? strlen(word) : 0;
    return is_there;
}

/* A range, whose values are as wide as its first if that has zeros in front; or else one text, as it is spelt. */
static ql_status add_item(listing *l, const char *item, ql_error *err)
{
    const char *at = item;
    int64_t first, last, step = 1;
    if (!take_integer(&at, &first) || !take_word(&at, ".."))
        return add(l, item, err);
    if (!take_integer(&at, &last) || (take_word(&at, "step") && !take_integer(&at, &step)) || *at || step < 1 ||
        last < first)
        return ql_fail(err, QL_ERR_INPUT, "--each takes rising ranges such as `1000..1990 step 10`, not `%s`", item);
    int width = *item == '0' ? (int)strspn(item, "0123456789") : 0;
    for (uint64_t i = 0; i <= ((uint64_t)last - (uint64_t)first) / (uint64_t)step; i++)
        QL_TRY(add(l, ql_arena_printf(l->arena, "%0*" PRId64, width, (int64_t)((uint64_t)first + i * (uint64_t)step)),
                   err));
    return QL_OK;
}

static char *trimmed(char *text)
{
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text + (after_spaces(text) - text);
}

/* Takes off a pair of brackets or quotes. */
static char *unwrapped(char *text, char opening, char closing)
{
    size_t length = strlen(text);
    if (length < 2 || *text != opening || text[length - 1] != closing)
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

static const char *value_of(const char *setting, const char *name, size_t length)
{
    return strncmp(setting, name, length) == 0 && setting[length] == '=' ? setting + length + 1 : NULL;
}

static ql_status parse(ql_arena *arena, void *context, ql_error *err)
{
    ql_each *each = context;
    const ql_job_choices *choices = each->choices;
    if (choices->each.count > 1)
        return ql_fail(err, QL_ERR_INPUT, "--each may be given once; give other variables with --set");
    char *rest = ql_arena_printf(arena, "%s", choices->each.items[0]);
    listing l = {arena, .name = trimmed(strsep(&rest, "="))};
    if (!rest || !*l.name)
        return ql_fail(err, QL_ERR_INPUT, "--each needs NAME=VALUES, not `%s`", choices->each.items[0]);
    for (size_t i = 0; i < choices->settings.count; i++)
        if (value_of(choices->settings.items[i], l.name, strlen(l.name)))
            return ql_fail(err, QL_ERR_INPUT, "both --set and --each give `%s`", l.name);
    for (rest = unwrapped(trimmed(rest), '[', ']'); rest;) {
        const char *item = unwrapped(unwrapped(trimmed(strsep(&rest, ",\n")), '"', '"'), '\'', '\'');
        if (*item)
            QL_TRY(add_item(&l, item, err));
    }
    if (!l.settings.count)
        return ql_fail(err, QL_ERR_INPUT, "--each has no values for `%s`", l.name);
    *each = (ql_each){arena, choices, l.name, l.settings.items, l.settings.count};
    return QL_OK;
}

ql_status ql_each_open(ql_each *each, const ql_job_choices *choices, ql_error *err)
{
    *each = (ql_each){ql_arena_create(), .choices = choices};
    return each->arena ? ql_arena_run(each->arena, parse, each, err)
                       : ql_fail(err, QL_ERR_MEMORY, "out of host memory");
}

void ql_each_close(ql_each *each)
{
    ql_arena_destroy(each->arena);
    *each = (ql_each){0};
}

const char *ql_each_value(const ql_each *each, size_t position)
{
    return each->settings[position] + strlen(each->name) + 1;
}

/* The length of the name in "{name}" or "{name:...", or 0. */
static size_t placeholder_at(const char *at)
{
    size_t length = *at == '{' ? ql_name_length(at + 1) : 0;
    return length && (at[length + 1] == '}' || at[length + 1] == ':') ? length : 0;
}

bool ql_each_is_in(const ql_each *each, const char *pattern)
{
    for (const char *at = pattern; at && *at; at++)
        if (placeholder_at(at) == strlen(each->name) && strncmp(at + 1, each->name, strlen(each->name)) == 0)
            return true;
    return false;
}

/* Prints the placeholder at *at, and moves past it. */
static ql_status fill(const ql_each *each, size_t position, const char **at, FILE *out, ql_error *err)
{
    const char *name = *at + 1;
    int length = (int)placeholder_at(*at);
    const char *value = value_of(each->settings[position], name, (size_t)length), *format = name + length;
    for (size_t i = each->choices->settings.count; !value && i-- > 0;)
        value = value_of(each->choices->settings.items[i], name, (size_t)length);
    if (!value)
        return ql_fail(err, QL_ERR_INPUT, "`{%.*s}` is no variable of --each or --set", length, name);
    *at = format + 1;
    if (*format == '}') {
        fputs(value, out);
        return QL_OK;
    }
    int64_t width = 0, integer;
    take_integer(at, &width);
    if (!take_word(at, "d}") || width < 0 || width > 99)
        return ql_fail(err, QL_ERR_INPUT, "unknown format; write `{%.*s}` or `{%.*s:04d}`", length, name, length, name);
    const char *rest = value;
    if (!take_integer(&rest, &integer) || *rest)
        return ql_fail(err, QL_ERR_INPUT, "the format needs an integer, but `%.*s` is `%s`", length, name, value);
    fprintf(out, format[1] == '0' ? "%0*" PRId64 : "%*" PRId64, (int)width, integer);
    return QL_OK;
}

ql_status ql_each_path(const ql_each *each, size_t position, const char *pattern, char path[PATH_MAX], ql_error *err)
{
    FILE *out = fmemopen(path, PATH_MAX, "w");
    if (!out)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    ql_status status = QL_OK;
    for (const char *at = pattern; status == QL_OK && *at;) {
        if (placeholder_at(at))
            status = fill(each, position, &at, out, err);
        else
            fputc(*at++, out);
    }
    if (status == QL_OK && ftell(out) >= PATH_MAX - 1)
        status = ql_fail(err, QL_ERR_INPUT, "the path is too long");
    fclose(out);
    return status == QL_OK ? QL_OK : ql_wrap(err, "in %s", pattern);
}
