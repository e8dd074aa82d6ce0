#include "app/cli/messages.h"
#include "app/cli/startup.h"
#include "app/commands.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

static const struct command {
    const char *name;
    ql_command *perform;
    const char *summary;
} commands[] = {
    {"run", ql_command_run, "compute a job's correlators, alone or under mpirun or srun"},
    {"check", ql_command_check, "verify a job and list the data that it lacks"},
    {"expand", ql_command_expand, "print a job with its channels written out as ordinary operators"},
    {"plan", ql_command_plan, "say what a run would cost"},
    {"schedule", ql_command_schedule, "order a bare DAG of contractions, and split it over ranks"},
    {"sample", ql_command_sample, "write free-field tensors and a job whose answers are known"},
    {"show", ql_command_show, "print or plot correlators, effective masses and a run's profile"},
    {"merge", ql_command_merge, "join the outputs of many configurations"},
    {"spectrum", ql_command_spectrum, "find, print and plot the energy levels of correlator matrices"},
    {"inspect", ql_command_inspect, "list the arrays of a data file, and entries to read them with"},
    {"import", ql_command_import, "turn Redstar's XML input into a job"},
    {"version", ql_command_version, "print the version, and what this build can use"},
};

static void print_overview(FILE *to)
{
    fprintf(to, "Usage: quarkloom COMMAND [OPTION]... [ARGUMENT]...\n\n"
                "Computes lattice QCD correlation functions by distillation.\n\nCommands:\n");
    for (size_t i = 0; i < QL_COUNT(commands); i++)
        fprintf(to, "  %-10s%s\n", commands[i].name, commands[i].summary);
    fprintf(to, "\n`quarkloom COMMAND --help` lists a command's options.\n"
                "Exit status: 0 done; 2 the command line, the job or its data is wrong;\n"
                "75 stopped by a signal, with a checkpoint to resume; 1 anything else.\n");
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < QL_COUNT(commands); i++)
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    return NULL;
}

static ql_status perform(ql_command_line *line, ql_error *err)
{
    const struct command *command = find_command(line->command);
    if (command)
        return command->perform(line, err);
    ql_nearest nearest = {.word = line->command};
    for (size_t i = 0; i < QL_COUNT(commands); i++)
        ql_nearest_offer(&nearest, commands[i].name);
    if (nearest.best)
        return ql_fail(err, QL_ERR_INPUT, "unknown command `%s`; did you mean `%s`?", line->command, nearest.best);
    return ql_fail(err, QL_ERR_INPUT, "unknown command `%s`; `quarkloom --help` lists the commands", line->command);
}

/* Options may come first. Only the command knows which of them take values, so no other word may name a command. */
static ql_status bring_command_forward(char **words, size_t count, ql_error *err)
{
    size_t position = 0, found = 0;
    for (size_t i = 0; i < count; i++)
        if (find_command(words[i])) {
            position = i;
            found++;
        }
    if (found != 1)
        return ql_fail(err, QL_ERR_INPUT, "put the command first, before `%s`; `quarkloom --help` lists the commands",
                       words[0]);
    char *command = words[position];
    memmove(words + 1, words, position * sizeof *words);
    words[0] = command;
    return QL_OK;
}

static ql_status dispatch(char **words, size_t count, ql_error *err)
{
    const char *first = words[0];
    if (strcmp(first, "--version") == 0)
        return perform(&(ql_command_line){"version", words + 1, count - 1}, err);
    if (strcmp(first, "help") == 0 || strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0) {
        char help[] = "--help";
        if (count > 1)
            return perform(&(ql_command_line){words[1], (char *[]){help}, 1}, err);
        print_overview(stdout);
        return QL_OK;
    }
    if (first[0] == '-')
        QL_TRY(bring_command_forward(words, count, err));
    return perform(&(ql_command_line){words[0], words + 1, count - 1}, err);
}

int main(int argc, char **argv)
{
    ql_start_process();
    if (argc < 2) {
        print_overview(stderr);
        return QL_EXIT_WRONG_INPUT;
    }
    ql_error err = {0};
    return ql_conclude(dispatch(argv + 1, (size_t)argc - 1, &err), &err);
}
