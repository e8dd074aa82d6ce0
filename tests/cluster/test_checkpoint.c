#include "io/checkpoint/checkpoint.h"
#include "tests/support/suite.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { HEADER_SIZE = 72, FILE_SIZE = HEADER_SIZE + 72 + 96 + 72 };

static const ql_run_identity identity = {
    .job = 1, .variables = 2, .inputs = 3, .precision = 64, .pairs = 8, .values = 2};
static const ql_complex numbers[] = {1, -2, 0.5, 7};
static const uint32_t roots[] = {4, 9};
static const ql_record records[] = {
    {5, 0, NULL, 0, numbers, 2}, {6, 77, roots, 2, numbers, 3}, {0, 0, NULL, 0, numbers + 2, 2}};
static const size_t record_ends[] = {HEADER_SIZE + 72, HEADER_SIZE + 72 + 96, FILE_SIZE};

static char path[64];
static unsigned char whole[FILE_SIZE];
static ql_error err;

static ql_checkpoint *opened(const ql_run_identity *whose)
{
    ql_checkpoint *checkpoint;
    assert_ok(ql_checkpoint_open(path, &(ql_wanted_run){*whose, 0}, 0, &checkpoint, &err), err);
    return checkpoint;
}

static void append(ql_checkpoint *checkpoint, const ql_record *record)
{
    ql_journal journal = ql_checkpoint_journal(checkpoint);
    assert_ok(journal.append(journal.context, record, &err), err);
    assert_ok(journal.flush(journal.context, false, &err), err);
}

/* Returns how many records come back. Each must be the one that was written. */
static size_t replay(ql_checkpoint *checkpoint)
{
    ql_journal journal = ql_checkpoint_journal(checkpoint);
    for (size_t count = 0;; count++) {
        const ql_record *got, *want = &records[count];
        assert_ok(journal.replay(journal.context, &got, &err), err);
        if (!got)
            return count;
        ck_assert(count < QL_COUNT(records) && got->pair == want->pair && got->plan_hash == want->plan_hash &&
                  got->root_count == want->root_count && got->number_count == want->number_count);
        ck_assert_mem_eq(got->numbers, want->numbers, want->number_count * sizeof *numbers);
        ck_assert_mem_eq(got->roots, roots, want->root_count * sizeof *roots);
    }
}

static size_t read_file(const char *name, unsigned char bytes[FILE_SIZE])
{
    FILE *file = fopen(name, "rb");
    ck_assert_ptr_nonnull(file);
    size_t size = fread(bytes, 1, FILE_SIZE, file);
    size += fgetc(file) != EOF;
    fclose(file);
    return size;
}

static void write_file(const unsigned char *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    ck_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static void expect_file(const unsigned char *bytes, size_t size)
{
    unsigned char found[FILE_SIZE];
    ck_assert_uint_eq(read_file(path, found), size);
    ck_assert_mem_eq(found, bytes, size);
}

static size_t records_within(size_t size)
{
    return (size_t)(size >= record_ends[0]) + (size >= record_ends[1]) + (size >= record_ends[2]);
}

static void set_up(void)
{
    snprintf(path, sizeof path, "test-%d.checkpoint", (int)getpid());
    ql_checkpoint *checkpoint = opened(&identity);
    for (size_t i = 0; i < QL_COUNT(records); i++)
        append(checkpoint, &records[i]);
    ql_checkpoint_close(checkpoint, QL_CHECKPOINT_KEEP_IF_USEFUL);
    ck_assert_uint_eq(read_file(path, whole), FILE_SIZE);
}

static void tear_down(void)
{
    unlink(path);
}

START_TEST(a_file_cut_at_any_byte_keeps_its_whole_records_and_can_grow_again)
{
    for (size_t size = 0; size <= FILE_SIZE; size++) {
        write_file(whole, size);
        ql_checkpoint *checkpoint = opened(&identity);
        assert_ok(ql_checkpoint_adopt(checkpoint, &err), err);
        size_t count = replay(checkpoint);
        ck_assert_uint_eq(count, records_within(size));
        for (; count < QL_COUNT(records); count++)
            append(checkpoint, &records[count]);
        ql_checkpoint_close(checkpoint, QL_CHECKPOINT_KEEP);
        expect_file(whole, FILE_SIZE);
    }
}
END_TEST

START_TEST(no_damaged_byte_is_believed)
{
    for (size_t at = 0; at < FILE_SIZE; at++) {
        whole[at] ^= 1U << at % 8;
        write_file(whole, FILE_SIZE);
        ql_checkpoint *checkpoint = opened(&identity);
        ck_assert_int_eq(ql_checkpoint_adopt(checkpoint, &err), at < HEADER_SIZE ? QL_ERR_INPUT : QL_OK);
        ck_assert_uint_eq(replay(checkpoint), records_within(at));
        ql_checkpoint_close(checkpoint, QL_CHECKPOINT_KEEP);
        whole[at] ^= 1U << at % 8;
    }
}
END_TEST

static const struct {
    ql_run_identity identity;
    const char *words;
} strangers[] = {
    {{9, 2, 3, 64, 8, 2}, "another job"},
    {{1, 9, 3, 64, 8, 2}, "other variables"},
    {{1, 2, 3, 32, 8, 2}, "double precision"},
    {{1, 2, 3, 64, 8, 9}, "of other shapes"},
};

START_TEST(another_run_is_refused_and_changes_nothing)
{
    ql_checkpoint *checkpoint = opened(&strangers[_i].identity);
    ck_assert_int_eq(ql_checkpoint_adopt(checkpoint, &err), QL_ERR_INPUT);
    assert_mentions(err.message, strangers[_i].words);
    ql_checkpoint_close(checkpoint, QL_CHECKPOINT_KEEP_IF_USEFUL);
    expect_file(whole, FILE_SIZE);
}
END_TEST

START_TEST(work_that_is_not_adopted_stays_until_the_first_new_record)
{
    ql_checkpoint *checkpoint = opened(&identity);
    ck_assert(ql_checkpoint_is_stale(checkpoint));
    ck_assert_uint_eq(replay(checkpoint), 0);
    expect_file(whole, FILE_SIZE);
    append(checkpoint, &records[0]);
    expect_file(whole, record_ends[0]);
    ql_checkpoint_close(checkpoint, QL_CHECKPOINT_REMOVE);
    ck_assert_int_ne(access(path, F_OK), 0);
}
END_TEST

START_TEST(a_second_run_is_locked_out)
{
    ql_checkpoint *first = opened(&identity), *second;
    ck_assert_int_eq(ql_checkpoint_open(path, &(ql_wanted_run){identity, 0}, 0.05, &second, &err), QL_ERR_INPUT);
    assert_mentions(err.message, "another run");
    ql_checkpoint_close(first, QL_CHECKPOINT_KEEP);
    expect_file(whole, FILE_SIZE);
}
END_TEST

START_TEST(nothing_is_written_after_a_failed_write)
{
    ql_checkpoint *checkpoint = opened(&identity);
    ql_journal journal = ql_checkpoint_journal(checkpoint);
    append(checkpoint, &records[0]);
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    /* Check writes to a file of its own at each assertion, so there is none under the limit. */
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){record_ends[0] + 10, limit.rlim_max});
    journal.append(journal.context, &records[1], &err);
    ql_status status = journal.flush(journal.context, true, &err);
    setrlimit(RLIMIT_FSIZE, &limit);
    ck_assert_int_eq(status, QL_ERR_INPUT);
    assert_mentions(err.message, "File too large");
    ck_assert_int_eq(journal.append(journal.context, &records[2], &err), QL_ERR_INPUT);
    ql_checkpoint_close(checkpoint, QL_CHECKPOINT_KEEP);
    expect_file(whole, record_ends[0] + 10);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("checkpoint");
    TCase *tests = tcase_create("checkpoint");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_file_cut_at_any_byte_keeps_its_whole_records_and_can_grow_again);
    tcase_add_test(tests, no_damaged_byte_is_believed);
    tcase_add_loop_test(tests, another_run_is_refused_and_changes_nothing, 0, QL_COUNT(strangers));
    tcase_add_test(tests, work_that_is_not_adopted_stays_until_the_first_new_record);
    tcase_add_test(tests, a_second_run_is_locked_out);
    tcase_add_test(tests, nothing_is_written_after_a_failed_write);
    suite_add_tcase(suite, tests);
    return suite;
}
