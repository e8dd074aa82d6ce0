#include "app/cli/command_line.h"

#include "app/cli/messages.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HELP_WIDTH = 100, HELP_COLUMN = 30 };

/* Prints text from column `indent`, where the cursor already is, and breaks lines between words. */
static void print_wrapped(const char *text, int indent)
{
    for (int column = indent; *text;) {
        int length = (int)strcspn(text, " \n");
        column += printf("%.*s", length, text);
        text += length;
        if (!*text)
            break;
        if (*text++ == '\n' || column + 1 + (int)strcspn(text, " \n") > HELP_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        else
            column += printf(" ");
    }
    putchar('\n');
}

static void print_option(const ql_option *option)
{
    int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    column += printf("--%s%s%s", option->name, option->value ? " " : "", option->value ? option->value : "");
    if (column + 2 > HELP_COLUMN)
        column = printf("\n") - 1;
    printf("%*s", HELP_COLUMN - column, "");
    print_wrapped(option->help, HELP_COLUMN);
}

static void print_help(const char *command, const ql_command_usage *usage)
{
    printf("Usage: quarkloom %s [OPTION]...%s%s\n\n", command, *usage->arguments ? " " : "", usage->arguments);
    print_wrapped(usage->description, 0);
    printf("\nOptions:\n");
    for (size_t i = 0; i < usage->option_count; i++)
        print_option(&usage->options[i]);
    print_option(&(ql_option){.name = "help", .letter = 'h', .help = "print this help"});
}

typedef struct parser {
    const ql_command_line *line;
    const ql_command_usage *usage;
    size_t next;
} parser;

static ql_status unknown_option(const parser *p, const char *word, const char *name, ql_error *err)
{
    ql_nearest nearest = {.word = name};
    for (size_t i = 0; i < p->usage->option_count; i++)
        ql_nearest_offer(&nearest, p->usage->options[i].name);
    int length = (int)strcspn(word, "=");
    if (nearest.best)
        return ql_fail(err, QL_ERR_INPUT, "unknown option `%.*s`; did you mean `--%s`?", length, word, nearest.best);
    return ql_fail(err, QL_ERR_INPUT, "unknown option `%.*s`; `quarkloom %s --help` lists the options", length, word,
                   p->line->command);
}

/* `attached` is the value that the option's own word holds, or NULL. */
static ql_status apply(parser *p, const ql_option *option, const char *attached, ql_error *err)
{
    if (attached || !option->value)
        return option->parse(option, attached, err);
    if (p->next == p->line->count)
        return ql_fail(err, QL_ERR_INPUT, "--%s needs a value: %s", option->name, option->value);
    return option->parse(option, p->line->words[p->next++], err);
}

static ql_status parse_long(parser *p, const char *word, ql_error *err)
{
    const char *name = word + 2, *equals = strchr(name, '=');
    size_t length = strcspn(name, "=");
    const ql_option *found = NULL, *rival = NULL;
    for (size_t i = 0; length > 0 && i < p->usage->option_count; i++) {
        const ql_option *option = &p->usage->options[i];
        if (strncmp(option->name, name, length) != 0)
            continue;
        if (!option->name[length])
            return apply(p, option, equals ? equals + 1 : NULL, err);
        rival = found;
        found = option;
    }
    if (rival)
        return ql_fail(err, QL_ERR_INPUT, "`--%.*s` could be `--%s` or `--%s`", (int)length, name, rival->name,
                       found->name);
    if (found)
        return apply(p, found, equals ? equals + 1 : NULL, err);
    char bare[QL_PLACE_SIZE];
    snprintf(bare, sizeof bare, "%.*s", (int)length, name);
    return unknown_option(p, word, bare, err);
}

static const ql_option *find_letter(const ql_command_usage *usage, char letter)
{
    for (size_t i = 0; i < usage->option_count; i++)
        if (usage->options[i].letter == letter)
            return &usage->options[i];
    return NULL;
}

/* Switches may share a word, and so may the option after them. */
static ql_status parse_short(parser *p, const char *word, ql_error *err)
{
    for (const char *letter = word + 1; *letter; letter++) {
        const ql_option *option = find_letter(p->usage, *letter);
        if (!option)
            return unknown_option(p, word, word + 1, err);
        if (option->value)
            return apply(p, option, letter[1] ? letter + 1 : NULL, err);
        QL_TRY(apply(p, option, NULL, err));
    }
    return QL_OK;
}

static ql_status check_argument_count(const ql_command_line *line, const ql_command_usage *usage, ql_error *err)
{
    if (line->count < usage->fewest_arguments)
        return ql_fail(err, QL_ERR_INPUT, "too few arguments; usage: quarkloom %s %s", line->command, usage->arguments);
    if (line->count > usage->most_arguments)
        return ql_fail(err, QL_ERR_INPUT, "unexpected argument `%s`; usage: quarkloom %s %s",
                       line->words[usage->most_arguments], line->command, usage->arguments);
    return QL_OK;
}

ql_status ql_parse_command_line(ql_command_line *line, const ql_command_usage *usage, ql_error *err)
{
    parser p = {line, usage, 0};
    size_t arguments = 0;
    for (bool options_ended = false; p.next < line->count;) {
        char *word = line->words[p.next++];
        if (options_ended || word[0] != '-' || !word[1]) {
            line->words[arguments++] = word;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            print_help(line->command, usage);
            exit(ql_conclude(QL_OK, err));
        } else {
            QL_TRY(word[1] == '-' ? parse_long(&p, word, err) : parse_short(&p, word, err));
        }
    }
    line->count = arguments;
    return check_argument_count(line, usage, err);
}

ql_option ql_force_option(bool *force)
{
    return (ql_option){"force", 0, NULL, ql_option_flag, force, "replace a file of another kind; never an input"};
}
