/* An output file appears whole or not at all, and reads back. test_results.py reads it with other tools. */
#include "io/common/atomic_file.h"
#include "io/overwrite/overwrite.h"
#include "io/results/output.h"
#include "tests/data/folder.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LENGTH = 500 };

static const int64_t sources[] = {3, 0}, separations[] = {-1, 2, 5};
static const ql_axis axis = {"a", LENGTH, NULL};
static const ql_correlator correlators[] = {{"group/vector", &axis, .rank = 1}, {.name = "scalar"}};
static const ql_setting variables[] = {{"z", "0100"}, {"a", "\xc3\xa9"}};
static const ql_figure counters[] = {{"PAPI_TOT_CYC", NAN}};

static void copy_values(const void *context, size_t correlator, ql_complex *out)
{
    (void)context;
    for (int i = 0; i < 2 * 3 * (correlator ? 1 : LENGTH); i++)
        out[i] = i == 0;
}

static const ql_output output = {
    {8, false, sources, separations, 2, 3},
    correlators,
    2,
    copy_values,
    NULL,
    NULL,
    {.job_text = "job", .variables = {variables, 2}, .counters = {counters, 1}, .job_fingerprint = UINT64_MAX - 1}};

static ql_error err;

static ql_status check_output(const char *path, bool force, ql_error *error)
{
    return ql_overwrite_check(&(ql_file_to_write){path, QL_FILE_RESULT, force}, 1, (ql_files_read){0}, error);
}

static ql_status check_record(ql_arena *arena, void *context, ql_error *error)
{
    ql_output read;
    QL_TRY(ql_output_read_record(arena, context, &read, error));
    ck_assert(read.times.extent == 8 && !read.times.antiperiodic);
    ck_assert(read.times.source_count == 2 && read.times.separation_count == 3);
    ck_assert_mem_eq(read.times.separations, separations, sizeof separations);
    ck_assert_str_eq(read.run.job_text, "job");
    ck_assert_uint_eq(read.run.job_fingerprint, output.run.job_fingerprint);
    ck_assert_uint_eq(read.run.variables.count, 2);
    for (size_t i = 0; i < 2; i++) {
        ck_assert_str_eq(read.run.variables.items[i].name, variables[i].name);
        ck_assert_str_eq(read.run.variables.items[i].text, variables[i].text);
    }
    ck_assert(read.run.counters.count == 1 && isnan(read.run.counters.items->value));
    return QL_OK;
}

static void assert_readable(const char *path)
{
    ql_arena *arena = ql_arena_create();
    assert_ok(ql_arena_run(arena, check_record, (void *)path, &err), err);
    ql_arena_destroy(arena);
}

START_TEST(the_record_reads_back_and_the_umask_decides_who_may)
{
    umask(027);
    assert_ok(check_output("out.h5", false, &err), err);
    ck_assert_int_eq(files_in_folder(), 0);
    assert_ok(ql_output_write("out.h5", &output, false, &err), err);
    assert_readable("out.h5");
    struct stat facts;
    ck_assert(stat("out.h5", &facts) == 0 && (facts.st_mode & 0777) == 0640);
    ck_assert_int_eq(files_in_folder(), 1);
}
END_TEST

static const struct {
    const char *path, *words;
    bool replace;
} refused[] = {{"out.h5", "already exists", false},
               {".", "is a folder", true},
               {"new/", "is a folder", true},
               {"nowhere/out.h5", "folder does not exist", true},
               {"out.h5/out.h5", "Not a directory", true},
               {"pipe", "not a regular file", true}};

START_TEST(a_path_that_cannot_be_written_is_refused_early)
{
    assert_ok(ql_output_write("out.h5", &output, false, &err), err);
    ck_assert_int_eq(mkfifo("pipe", 0600), 0);
    ck_assert_int_eq(check_output(refused[_i].path, refused[_i].replace, &err), QL_ERR_INPUT);
    assert_mentions(err.message, refused[_i].words);
    ck_assert_int_eq(files_in_folder(), 2);
}
END_TEST

START_TEST(a_file_that_appears_meanwhile_is_kept)
{
    ql_atomic_file slow;
    assert_ok(ql_atomic_file_begin(&slow, "out.h5", false, &err), err);
    assert_ok(ql_output_write("out.h5", &output, false, &err), err);
    ck_assert_int_eq(ql_atomic_file_publish(&slow, &err), QL_ERR_INPUT);
    assert_mentions(err.message, "already exists");
    assert_readable("out.h5");
    ck_assert_int_eq(files_in_folder(), 1);
}
END_TEST

/* In a child, because HDF5 cannot let go of a file whose close failed. */
static int write_under_limit(rlim_t bytes)
{
    pid_t child = fork();
    if (child == 0) {
        signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes});
        ql_status status = ql_output_write("out.h5", &output, true, &err);
        _exit(status == QL_OK ? 0 : strstr(err.message, "cannot write out.h5: File too large") ? 2 : 1);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

START_TEST(a_full_disk_at_any_point_keeps_the_old_file)
{
    assert_ok(ql_output_write("out.h5", &output, false, &err), err);
    struct stat before, after;
    ck_assert_int_eq(stat("out.h5", &before), 0);
    for (off_t limit = before.st_size - 1; limit > 0; limit -= 3001) {
        ck_assert_int_eq(write_under_limit((rlim_t)limit), 2);
        ck_assert(stat("out.h5", &after) == 0 && after.st_ino == before.st_ino && files_in_folder() == 1);
    }
    ck_assert_int_eq(write_under_limit(2 * (rlim_t)before.st_size), 0);
    assert_readable("out.h5");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("output");
    TCase *all = case_in_empty_folder(suite);
    tcase_add_test(all, the_record_reads_back_and_the_umask_decides_who_may);
    tcase_add_loop_test(all, a_path_that_cannot_be_written_is_refused_early, 0, QL_COUNT(refused));
    tcase_add_test(all, a_file_that_appears_meanwhile_is_kept);
    tcase_add_test(all, a_full_disk_at_any_point_keeps_the_old_file);
    return suite;
}
