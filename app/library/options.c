#include "app/library/options.h"

#include "base/text.h"

#include <string.h>

const quarkloom_options *ql_options_or_defaults(const quarkloom_options *options)
{
    static const quarkloom_options defaults = {0};
    return options ? options : &defaults;
}

static ql_status create(quarkloom_options **options, ql_error *err)
{
    QL_REQUIRE(options, err);
    *options = calloc(1, sizeof **options);
    return *options ? QL_OK : ql_fail(err, QL_ERR_MEMORY, "out of host memory");
}

quarkloom_status quarkloom_options_create(quarkloom_options **options, quarkloom_error *error)
{
    ql_public_call call = {0};
    return ql_call_end(&call, create(options, &call.err), error);
}

void quarkloom_options_destroy(quarkloom_options *options)
{
    for (size_t i = 0; options && i < QL_LIBRARY_OPTION_COUNT; i++)
        free(options->values[i]);
    free(options);
}

static ql_status parse_effort(const ql_option *option, const char *text, ql_error *err)
{
    QL_TRY(ql_option_real(option, text, err));
    double seconds = *(const double *)option->target;
    if (seconds < 0 || seconds > 1e6)
        return ql_fail(err, QL_ERR_INPUT, "--effort takes from 0 to 1e6 seconds, not `%s`", text);
    return QL_OK;
}

static void list_options(ql_library_choices *choices, ql_option table[QL_LIBRARY_OPTION_COUNT])
{
    ql_running_options(&choices->run, table);
    table[QL_RUNNING_OPTION_COUNT] = (ql_option){"effort", 0, "SECONDS", parse_effort, &choices->effort, NULL};
}

static ql_status find_option(const char *name, size_t *position, ql_error *err)
{
    if (strcmp(name, "set") == 0)
        return ql_fail(err, QL_ERR_INPUT, "`set` is no option here: variables are given when the job is loaded");
    if (strcmp(name, "each") == 0 || strcmp(name, "only") == 0)
        return ql_fail(err, QL_ERR_INPUT, "`%s` is an option of the command alone", name);
    ql_library_choices unused;
    ql_option table[QL_LIBRARY_OPTION_COUNT];
    list_options(&unused, table);
    ql_nearest nearest = {.word = name + strspn(name, "-")};
    for (*position = 0; *position < QL_LIBRARY_OPTION_COUNT; ++*position) {
        if (strcmp(table[*position].name, name) == 0)
            return QL_OK;
        ql_nearest_offer(&nearest, table[*position].name);
    }
    if (nearest.best)
        return ql_fail(err, QL_ERR_INPUT, "unknown option `%s`; did you mean `%s`?", name, nearest.best);
    return ql_fail(err, QL_ERR_INPUT, "unknown option `%s`", name);
}

static ql_status apply(const ql_option *option, const char *value, ql_error *err)
{
    if (option->value)
        return option->parse(option, value, err);
    if (strcmp(value, "yes") == 0)
        return option->parse(option, NULL, err);
    if (strcmp(value, "no") == 0)
        return QL_OK;
    return ql_fail(err, QL_ERR_INPUT, "--%s takes yes|no, not `%s`", option->name, value);
}

/* From the defaults up, so that a value which is taken back leaves nothing behind. */
static ql_status read_values(quarkloom_options *options, ql_error *err)
{
    options->choices = (ql_library_choices){0};
    ql_option table[QL_LIBRARY_OPTION_COUNT];
    list_options(&options->choices, table);
    for (size_t i = 0; i < QL_LIBRARY_OPTION_COUNT; i++)
        if (options->values[i])
            QL_TRY(apply(&table[i], options->values[i], err));
    return QL_OK;
}

static ql_status set(quarkloom_options *options, const char *name, const char *value, ql_error *err)
{
    QL_REQUIRE(options, err);
    QL_REQUIRE(name, err);
    size_t position;
    QL_TRY(find_option(name, &position, err));
    char *copy = value ? strdup(value) : NULL;
    if (value && !copy)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    quarkloom_options changed = *options;
    changed.values[position] = copy;
    ql_status status = read_values(&changed, err);
    free(status == QL_OK ? options->values[position] : copy);
    if (status == QL_OK)
        *options = changed;
    return status;
}

quarkloom_status quarkloom_options_set(quarkloom_options *options, const char *name, const char *value,
                                       quarkloom_error *error)
{
    ql_public_call call;
    ql_status status = ql_call_begin(&call);
    if (status == QL_OK)
        status = set(options, name, value, &call.err);
    return ql_call_end(&call, status, error);
}

void quarkloom_options_on_warning(quarkloom_options *options, quarkloom_warning_callback callback, void *context)
{
    if (options) {
        options->warn = callback;
        options->warn_context = context;
    }
}

void quarkloom_options_on_progress(quarkloom_options *options, quarkloom_progress_callback callback, void *context)
{
    if (options) {
        options->progress = callback;
        options->progress_context = context;
    }
}
