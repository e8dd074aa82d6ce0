#include "app/cli/command_line.h"
#include "base/text.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct parsed {
    ql_status status;
    ql_error err;
    char text[256], *words[16];
    ql_command_line line;
    const char *output;
    ql_words settings;
    int64_t memory;
    int threads, scheduler;
    bool force;
} parsed;

static void parse(parsed *p, const char *text)
{
    *p = (parsed){.line = {"run", p->words, 0}};
    snprintf(p->text, sizeof p->text, "%s", text);
    for (char *word = strtok(p->text, " "); word; word = strtok(NULL, " "))
        p->words[p->line.count++] = word;
    const ql_option options[] = {
        {"output", 'o', "FILE", ql_option_text, &p->output, ""},
        {"set", 0, "NAME=VALUE", ql_option_list, &p->settings, ""},
        {"memory", 0, "SIZE", ql_option_size, &p->memory, ""},
        {"threads", 0, "N", ql_option_count, &p->threads, ""},
        {"scheduler", 0, "auto|rs-gs|tree", ql_option_choice, &p->scheduler, ""},
        {"force", 0, NULL, ql_option_flag, &p->force, ""},
    };
    p->status =
        ql_parse_command_line(&p->line, &(ql_command_usage){"JOB", "", options, QL_COUNT(options), 1, 1}, &p->err);
}

static const char *const same_meaning[] = {
    "job -o out --set a=1 --set b=2 --memory 2G --threads 3 --scheduler tree --force",
    "--force --scheduler=tree --threads=3 --memory=2048MiB --set=a=1 --set=b=2 --output=out job",
    "-oout --set a=1 --mem 2g job --thr 1 --thr 3 --sch tree --set b=2 --f",
    "-o out --set a=1 --set b=2 --memory 2147483648 --threads 3 --scheduler tree --force -- job",
};

START_TEST(gnu_spellings_mean_the_same)
{
    parsed p;
    parse(&p, same_meaning[_i]);
    assert_ok(p.status, p.err);
    ck_assert_str_eq(p.line.words[0], "job");
    ck_assert_str_eq(p.output, "out");
    ck_assert_uint_eq(p.settings.count, 2);
    ck_assert_str_eq(p.settings.items[1], "b=2");
    ck_assert(p.memory == INT64_C(2) << 30 && p.threads == 3 && p.scheduler == 2 && p.force);
    free(p.settings.items);
}
END_TEST

static const char *const mistakes[][2] = {
    {"job --memroy 2G", "did you mean `--memory`?"},
    {"job -threads 2", "did you mean `--threads`?"},
    {"job --colour=red", "unknown option `--colour`; `quarkloom run --help`"},
    {"job --s 1", "could be `--set` or `--scheduler`"},
    {"job --threads", "--threads needs a value"},
    {"job --threads 0", "from 1 up, not `0`"},
    {"job --threads 2x", "not `2x`"},
    {"job --threads 99999999999", "not `99999999999`"},
    {"job --memory 0", "above zero"},
    {"job --scheduler best", "takes auto|rs-gs|tree, not `best`"},
    {"job --force=yes", "takes no value"},
    {"job --output=", "is empty"},
    {"--force", "too few arguments"},
    {"job -- --force", "unexpected argument `--force`"},
};

START_TEST(mistakes_are_named)
{
    parsed p;
    parse(&p, mistakes[_i][0]);
    ck_assert_int_eq(p.status, QL_ERR_INPUT);
    assert_mentions(p.err.message, mistakes[_i][1]);
}
END_TEST

static const struct {
    const char *text;
    int64_t bytes; /* -1 if it is refused. */
} sizes[] = {
    {"12", 12},  {"12B", 12},   {"1k", 1024}, {"3KB", 3072}, {"1.5 MiB", 3 << 19},        {".5G", 1 << 29},
    {"", -1},    {"G", -1},     {"-1", -1},   {"1.5", -1},   {"1T", INT64_C(1) << 40},    {"2Gx", -1},
    {"1e9", -1}, {"8192P", -1}, {"1iB", -1},  {"1,5G", -1},  {"9223372036854775808", -1},
};

START_TEST(sizes_are_powers_of_1024)
{
    int64_t bytes;
    ck_assert_int_eq(ql_parse_size(sizes[_i].text, &bytes) ? bytes : -1, sizes[_i].bytes);
}
END_TEST

START_TEST(amounts_read_well)
{
    const ql_short_text texts[] = {
        ql_bytes_text(512),    ql_bytes_text(0x1.8p30), ql_bytes_text(1048575), ql_amount_text(316.4e9, "flop"),
        ql_count_text(26248),  ql_count_text(-100),     ql_duration_text(0.42), ql_duration_text(119.7),
        ql_duration_text(7500)};
    const char *const wanted[] = {"512 B", "1.50 GiB", "1.00 MiB",   "316 Gflop", "26,248",
                                  "-100",  "0.42 s",   "2 min 00 s", "2 h 05 min"};
    for (size_t i = 0; i < QL_COUNT(texts); i++)
        ck_assert_str_eq(texts[i].text, wanted[i]);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("options");
    TCase *tests = tcase_create("options");
    tcase_add_loop_test(tests, gnu_spellings_mean_the_same, 0, QL_COUNT(same_meaning));
    tcase_add_loop_test(tests, mistakes_are_named, 0, QL_COUNT(mistakes));
    tcase_add_loop_test(tests, sizes_are_powers_of_1024, 0, QL_COUNT(sizes));
    tcase_add_test(tests, amounts_read_well);
    suite_add_tcase(suite, tests);
    return suite;
}
