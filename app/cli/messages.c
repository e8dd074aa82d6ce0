#include "app/cli/messages.h"

#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

ql_shown_text ql_shown(const char *text)
{
    ql_shown_text shown = {""};
    ql_printable(text, false, shown.text, sizeof shown.text);
    return shown;
}

/* One call, so that the lines of several threads or ranks do not mix. On a terminal it replaces the progress line. */
static void print_message(const char *place, const char *kind, const char *message)
{
    char shown[QL_PRINTABLE_GROWTH * QL_MESSAGE_SIZE];
    fprintf(stderr, "%s%s: %s%s\n", isatty(STDERR_FILENO) ? "\r\033[K" : "",
            *place ? ql_shown(place).text : "quarkloom", kind, ql_printable(message, true, shown, sizeof shown));
}

static void print_warning(void *context, const char *place, const char *message)
{
    (void)context;
    print_message(place, "warning: ", message);
}

const ql_warnings ql_printed_warnings = {print_warning, NULL};

void ql_print_error(const ql_error *err)
{
    if (err->message[0])
        print_message(err->place, err->status == QL_STOPPED ? "" : "error: ", err->message);
}

bool ql_is_standard_output(const char *path)
{
    struct stat out, file;
    return path && fstat(STDOUT_FILENO, &out) == 0 && !S_ISCHR(out.st_mode) && stat(path, &file) == 0 &&
           out.st_dev == file.st_dev && out.st_ino == file.st_ino;
}

void ql_print_problems(const ql_store *store, ql_error *err)
{
    size_t count = 0;
    const ql_problem *problems = store ? ql_store_problems(store, &count) : NULL;
    if (count < 2)
        return;
    err->message[strcspn(err->message, "\n")] = '\0';
    ql_print_error(err);
    for (size_t i = 0; i < count; i++)
        fprintf(stderr, "  %s\n", ql_shown(problems[i].message).text);
    err->message[0] = '\0';
}

int ql_conclude(ql_status status, ql_error *err)
{
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == QL_OK)
        status = ql_fail(err, QL_ERR_SYSTEM, "cannot write to standard output: %s", strerror(errno));
    if (status == QL_OK)
        return QL_EXIT_DONE;
    ql_print_error(err);
    if (status == QL_STOPPED)
        return QL_EXIT_STOPPED;
    return status == QL_ERR_INPUT ? QL_EXIT_WRONG_INPUT : QL_EXIT_FAILED;
}
