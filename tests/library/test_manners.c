/* The library leaves its caller's process as it was. */
#include "tests/library/test_library.h"

#include <fcntl.h>
#include <hdf5.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* One run that writes every file, and one that warns and then fails inside HDF5. */
static void succeed_and_fail(void)
{
    set_option("device", NULL);
    set_option("output", "out.h5");
    set_option("report", "report.json");
    set_option("trace", "trace.json");
    assert_done(run());
    set_option("output", "other.h5");
    replace_job("tensors: {a: {file: out.h5, dataset: /no/such}}\ncorrelators: {c: 'a[i]'}");
    assert_refused(run(), "/no/such");
}

START_TEST(nothing_is_printed)
{
    int out = dup(STDOUT_FILENO), err = dup(STDERR_FILENO), file = open("printed", O_WRONLY | O_CREAT, 0600);
    fflush(NULL);
    ck_assert(dup2(file, STDOUT_FILENO) >= 0 && dup2(file, STDERR_FILENO) >= 0);
    succeed_and_fail();
    fflush(NULL);
    ck_assert(dup2(out, STDOUT_FILENO) >= 0 && dup2(err, STDERR_FILENO) >= 0);
    ck_assert_str_eq(start_of_file("printed"), "");
}
END_TEST

START_TEST(signals_are_left_alone)
{
    struct sigaction before[SIGSYS] = {0}, after;
    sigset_t blocked_before, blocked_after;
    for (int number = 1; number < SIGSYS; number++)
        sigaction(number, NULL, &before[number]);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked_before);
    succeed_and_fail();
    pthread_sigmask(SIG_BLOCK, NULL, &blocked_after);
    for (int number = 1; number < SIGSYS; number++) {
        ck_assert(sigaction(number, NULL, &after) == 0 && after.sa_handler == before[number].sa_handler);
        ck_assert_int_eq(sigismember(&blocked_after, number), sigismember(&blocked_before, number));
    }
}
END_TEST

static herr_t count_error(hid_t stack, void *count)
{
    (void)stack;
    ++*(int *)count;
    return 0;
}

START_TEST(hdf5_keeps_the_callers_error_handler)
{
    static int errors;
    H5Eset_auto2(H5E_DEFAULT, count_error, &errors);
    succeed_and_fail();
    ck_assert_int_eq(errors, 0);
    ck_assert(H5Fopen("none.h5", H5F_ACC_RDONLY, H5P_DEFAULT) < 0);
    ck_assert_int_eq(errors, 1);
}
END_TEST

START_TEST(hdf5_still_closes_the_callers_files_at_exit)
{
    pid_t child = fork();
    if (child == 0) {
        succeed_and_fail();
        H5Gcreate2(H5Fcreate("own.h5", H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT), "group", H5P_DEFAULT, H5P_DEFAULT,
                   H5P_DEFAULT);
        exit(EXIT_SUCCESS);
    }
    ck_assert_int_eq(waitpid(child, NULL, 0), child);
    hid_t file = H5Fopen("own.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
    ck_assert(file >= 0 && H5Lexists(file, "group", H5P_DEFAULT) > 0);
    H5Fclose(file);
}
END_TEST

static void note_a_half(void *text, const char *message)
{
    (void)message;
    snprintf(text, 8, "%.1f", 0.5);
}

START_TEST(a_decimal_comma_changes_nothing_and_stays)
{
    const char *path = getenv("COMMA_LOCALE_PATH");
    ck_assert_msg(path && setenv("LOCPATH", path, 1) == 0 && setlocale(LC_NUMERIC, "comma"),
                  "library.sh has not made its locale");
    quarkloom_job_destroy(job);
    assert_done(supplied_job(&data, (const char *[]){"scale=2.5", NULL}, &job, &error));
    set_option("effort", "0.5");
    set_option("trace", "trace.json");
    assert_done(run());
    ck_assert_double_lt(worst_deviation(result, &data, 2.5), 1e-13);
    const char *duration = strstr(start_of_file("trace.json"), "\"dur\":");
    ck_assert(duration && duration[strcspn(duration, ".,")] == '.');

    char in_callback[8] = "", afterwards[8];
    replace_job("tensors: {a: {values: [1, 2]}}\ncorrelators: {c: 'a[i]'}");
    quarkloom_options_on_warning(options, note_a_half, in_callback);
    assert_done(run());
    note_a_half(afterwards, "");
    ck_assert_str_eq(in_callback, "0,5");
    ck_assert_str_eq(afterwards, "0,5");
    setlocale(LC_NUMERIC, "C");
}
END_TEST

static void *run_on_a_thread(void *own)
{
    quarkloom_run(job, options, own, NULL);
    return NULL;
}

START_TEST(threads_share_a_job_and_its_options)
{
    hbool_t safe = false;
    H5is_library_threadsafe(&safe);
    if (!safe) {
        puts("skipped: two runs at once need a thread-safe HDF5");
        return;
    }
    pthread_t threads[3];
    quarkloom_result *results[3];
    for (size_t i = 0; i < QL_COUNT(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, run_on_a_thread, &results[i]), 0);
    for (size_t i = 0; i < QL_COUNT(threads); i++) {
        pthread_join(threads[i], NULL);
        ck_assert_double_lt(worst_deviation(results[i], &data, 1), 1e-13);
        quarkloom_result_destroy(results[i]);
    }
}
END_TEST

void add_manners_tests(TCase *tests)
{
    tcase_add_test(tests, nothing_is_printed);
    tcase_add_test(tests, signals_are_left_alone);
    tcase_add_test(tests, hdf5_keeps_the_callers_error_handler);
    tcase_add_test(tests, hdf5_still_closes_the_callers_files_at_exit);
    tcase_add_test(tests, a_decimal_comma_changes_nothing_and_stays);
    tcase_add_test(tests, threads_share_a_job_and_its_options);
}
