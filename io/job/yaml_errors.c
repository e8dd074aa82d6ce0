/* What to tell someone whose job is not YAML. */
#include "formula/characters.h"
#include "formula/scanner.h"
#include "io/job/yaml.h"

#include <string.h>
#include <yaml.h>

static bool ends_line(const char *at)
{
    return at[0] == '\n' || (at[0] == '\r' && at[1] != '\n');
}

static ql_status explain_bytes(const yaml_parser_t *parser, ql_named_text file, size_t size, ql_error *err)
{
    ql_place place = {file.name, 1, 1};
    if (size >= 2 &&
        (!memcmp(file.text, "\xFF\xFE", 2) || !memcmp(file.text, "\xFE\xFF", 2) || !file.text[0] != !file.text[1]))
        return ql_fail_at(err, place, "this file looks like UTF-16, but a job must be saved as UTF-8");
    if (!strncmp(file.text, "\x89HDF", 4) || !strncmp(file.text, "\x93NUMPY", 6))
        return ql_fail_at(err, place, "this is an HDF5 or NumPy file, but a job is YAML text in UTF-8");
    size_t offset = QL_MIN(parser->problem_offset, size);
    for (const char *at = file.text; at < file.text + offset; at++) {
        place.line += ends_line(at);
        place.column = ends_line(at) ? 1 : place.column + ((*at & 0xC0) != 0x80);
    }
    if (strstr(parser->problem, "control"))
        return ql_fail_at(err, place, "a job cannot hold the control character U+%04X; delete it",
                          (unsigned)parser->problem_value);
    return ql_fail_at(err, place, "this is not UTF-8 (%s); save the job as UTF-8", parser->problem);
}

static const char *line_at(ql_arena *arena, const char *text, size_t line)
{
    for (; line && *text; text++)
        line -= ends_line(text);
    return ql_arena_printf(arena, "%.*s", (int)strcspn(text, "\r\n"), text);
}

/* How many of a value's first characters YAML takes for its own syntax. */
static int special_length(const char *value)
{
    size_t name = *value == '{' ? ql_name_length(value + 1) : 0;
    if (name)
        return value[1 + name] == '}' || (value[1 + name] == ':' && ql_is_digit(value[2 + name]));
    if (!strncmp(value, "- ", 2))
        return 2;
    return *value && strchr(">|*&@%`", *value) && value[1] && (value[1] != ' ' || *value == '*');
}

/* The first value on the line that starts so, or NULL. */
static const char *special_value(const char *line)
{
    const char *value = line + strspn(line, " ");
    while (!strncmp(value, "- ", 2))
        value += 1 + strspn(value + 1, " ");
    while (!special_length(value)) {
        value = strstr(value, ": ");
        if (!value)
            return NULL;
        value += 1 + strspn(value + 1, " ");
    }
    return value;
}

static const char *mend_for(ql_arena *arena, const yaml_parser_t *parser, const char *text)
{
    const char *problem = parser->problem, *context = parser->context ? parser->context : "";
    const char *line = line_at(arena, text, parser->problem_mark.line), *special = special_value(line);
    /* YAML often goes wrong a line before libyaml notices. */
    const char *before = line_at(arena, text, QL_MAX(parser->problem_mark.line, 1) - 1);
    if (strstr(problem, "escape") || strstr(problem, "hexdecimal"))
        return "a backslash inside double quotes starts an escape; use single quotes, or `/` in paths";
    if (strstr(context, "quoted scalar"))
        return ql_arena_printf(arena, "the quote on line %zu is not closed", parser->context_mark.line + 1);
    if (memchr(line, '\t', strspn(line, " \t")) && !strstr(context, "flow"))
        return "YAML is indented with spaces, never tabs";
    if (!strncmp(line, "```", 3))
        return "delete the Markdown fence round the job";
    if (!strncmp(before + strspn(before, " \t"), "//", 2) || !strncmp(line + strspn(line, " \t"), "//", 2))
        return "a comment starts with `#`, not `//`";
    if (special)
        return ql_arena_printf(arena, "a value that starts with `%.*s` needs quotes round it", special_length(special),
                               special);
    for (int back = 0; back < 2; back++) {
        const char *whole = back ? before : line;
        const char *pasted = ql_lookalike_text(arena, ql_arena_printf(arena, "%.*s", (int)strcspn(whole, "#"), whole));
        if (pasted)
            return ql_arena_printf(arena, "%s has %s", back ? "the line above" : "the line", pasted);
    }
    if (strstr(context, "flow") || strstr(context, "plain scalar"))
        return ql_arena_printf(
            arena,
            "inside [...] or {...} a value that holds a comma, bracket or brace needs quotes; or the "
            "bracket on line %zu is not closed",
            parser->context_mark.line + 1);
    if (strstr(context, "simple key"))
        return ql_arena_printf(arena,
                               "line %zu needs a `:` and a space after its key, or more indentation to continue a "
                               "formula",
                               parser->context_mark.line + 1);
    if (strstr(problem, "mapping values"))
        return "check the indentation, and that the line above has a space after its `:`; a value that holds `: ` "
               "needs quotes";
    return "check the indentation; a value that starts with a bracket, brace or quote needs quotes round all of it";
}

ql_status ql_yaml_explain(ql_arena *arena, const yaml_parser_t *parser, ql_named_text file, size_t size, ql_error *err)
{
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    if (parser->error == YAML_READER_ERROR)
        return explain_bytes(parser, file, size, err);
    /* libyaml notices a key without its colon only on the next line. */
    bool is_late = parser->context && strstr(parser->context, "simple key");
    yaml_mark_t mark = is_late ? parser->context_mark : parser->problem_mark;
    return ql_fail_at(err, ((ql_place){file.name, (unsigned)mark.line + 1, (unsigned)mark.column + 1}),
                      "this is not valid YAML (%s): %s", parser->problem, mend_for(arena, parser, file.text));
}
