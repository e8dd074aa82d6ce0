/* What the store promises beyond what a job can show. test_formats.py covers the formats themselves. */
#include "io/common/hdf5.h"
#include "io/common/hdf5_write.h"
#include "io/store/open_arrays.h"
#include "io/store/recheck.h"
#include "io/store/store.h"
#include "tensor/numbers.h"
#include "tests/data/folder.h"

#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static ql_store *store;
static ql_source source;
static ql_error err;

static void open_store(const ql_entry *entry)
{
    ql_store_destroy(store);
    assert_ok(ql_store_create(entry, 1, 8, &store, &err), err);
    source = ql_store_source(store);
}

static void close_store(void)
{
    ql_store_destroy(store);
    store = NULL;
}

static ql_status read_one(int64_t key, ql_precision precision, void *out)
{
    return source.read(source.context, 0, &(ql_key_value){key, false}, precision, 0, out, &err);
}

static void write_number(const char *path, double value, off_t offset)
{
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    ck_assert_int_eq(pwrite(file, &value, sizeof value, offset), sizeof value);
    close(file);
}

static const ql_entry numbered_files = {
    .name = "x", .key_count = 1, .key_names = {"n"}, .file = "{{{0:03d}}.bin", .dtype = "f8", .offset = -1};

static void write_numbered_files(int count)
{
    for (int n = 0; n < count; n++) {
        char path[32];
        snprintf(path, sizeof path, "{%03d}.bin", n);
        write_number(path, n, 0);
    }
}

START_TEST(more_files_than_descriptors_can_be_read)
{
    enum { FILES = 300 };
    write_numbered_files(FILES);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, limit.rlim_max}), 0);
    open_store(&numbered_files);
    int right = 0;
    for (int i = 0; i < 2 * FILES; i++) {
        ql_complex value;
        right += read_one(i % FILES, QL_DOUBLE, &value) == QL_OK && value == i % FILES;
    }
    setrlimit(RLIMIT_NOFILE, &limit);
    ck_assert_int_eq(right, 2 * FILES);
    ck_assert_int_eq(ql_store_total(store).files, FILES);
}
END_TEST

static uint64_t fingerprint_after(int first, int second)
{
    ql_complex value;
    open_store(&numbered_files);
    assert_ok(read_one(first, QL_DOUBLE, &value), err);
    assert_ok(read_one(second, QL_DOUBLE, &value), err);
    return ql_store_total(store).fingerprint;
}

static void age(const char *path)
{
    ck_assert_int_eq(utimensat(AT_FDCWD, path, (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
}

START_TEST(the_fingerprint_follows_the_files_and_not_their_order)
{
    write_numbered_files(3);
    uint64_t before = fingerprint_after(0, 1);
    ck_assert_uint_eq(fingerprint_after(1, 0), before);
    ck_assert_uint_ne(fingerprint_after(0, 2), before);
    age("{001}.bin");
    ck_assert_uint_ne(fingerprint_after(0, 1), before);
}
END_TEST

START_TEST(a_file_that_changes_during_a_run_is_refused)
{
    enum { FILES = 100 };
    write_numbered_files(FILES);
    open_store(&numbered_files);
    assert_ok(ql_store_keep_digests(store, QL_DOUBLE, &err), err);
    ql_complex value;
    for (int n = 0; n < FILES; n++)
        assert_ok(read_one(n, QL_DOUBLE, &value), err);
    ck_assert(!ql_store_close_if_changed(store));
    age("{000}.bin");
    ck_assert(ql_store_close_if_changed(store));
    assert_ok(ql_confirm_inputs(store, 3, &err), err);
    write_number("{007}.bin", -1, 0);
    ck_assert_int_eq(ql_confirm_inputs(store, 3, &err), QL_ERR_INPUT);
    assert_mentions(err.message, "tensor x(7): two readings");
    ck_assert_int_eq(read_one(7, QL_DOUBLE, &value), QL_ERR_INPUT);
}
END_TEST

START_TEST(data_past_four_gibibytes_are_found)
{
    const int64_t last = (int64_t)5 << 27;
    write_number("sparse.bin", 42, last * (off_t)sizeof(double));
    ql_entry entry = numbered_files;
    entry.file = "sparse.bin";
    entry.array_rank = 1;
    entry.array_length[0] = last + 1;
    open_store(&entry);
    ql_complex value;
    assert_ok(read_one(last, QL_DOUBLE, &value), err);
    ck_assert(value == 42);
}
END_TEST

static void *read_missing_dataset(void *status)
{
    ql_complex value;
    *(ql_status *)status = read_one(7, QL_DOUBLE, &value);
    return NULL;
}

START_TEST(hdf5_is_silent_on_a_second_thread)
{
    ql_writer writer;
    assert_ok(ql_writer_begin(&writer, "a.h5", false, &err), err);
    ql_writer_array(&writer, writer.file, "x0", H5T_NATIVE_DOUBLE, 0, NULL, &(double){1});
    assert_ok(ql_writer_finish(&writer, QL_OK, &err), err);
    const ql_entry entry = {.name = "x", .key_count = 1, .key_names = {"n"}, .file = "a.h5", .dataset = "/x{0}"};
    open_store(&entry);
    ql_complex value;
    assert_ok(read_one(0, QL_DOUBLE, &value), err);

    int saved = dup(STDERR_FILENO), captured = open("stderr", O_WRONLY | O_CREAT, 0600);
    dup2(captured, STDERR_FILENO);
    pthread_t thread;
    ql_status status = QL_OK;
    pthread_create(&thread, NULL, read_missing_dataset, &status);
    pthread_join(thread, NULL);
    dup2(saved, STDERR_FILENO);
    ck_assert_int_eq(lseek(captured, 0, SEEK_END), 0);
    ck_assert_int_eq(status, QL_ERR_INPUT);
    assert_mentions(err.message, "a.h5 has no dataset /x7; the group / holds x0");
}
END_TEST

enum { SHARED_FILES = 3 * QL_MOST_OPEN_ARRAYS };

/* Returns non-NULL if it read a wrong number. */
static void *read_all_files(void *stride)
{
    for (int64_t i = 0; i < 4 * SHARED_FILES; i++) {
        ql_key_value key = {i * *(const int *)stride % SHARED_FILES, false};
        ql_complex value;
        ql_error own;
        if (source.read(source.context, 0, &key, QL_DOUBLE, 0, &value, &own) != QL_OK || value != (double)key.value)
            return stride;
    }
    return NULL;
}

START_TEST(threads_read_side_by_side_while_files_are_closed_under_them)
{
    write_numbered_files(SHARED_FILES);
    open_store(&numbered_files);
    int strides[] = {1, 5, 7, 11};
    pthread_t threads[QL_COUNT(strides)];
    for (size_t i = 0; i < QL_COUNT(strides); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, read_all_files, &strides[i]), 0);
    for (size_t i = 0; i < QL_COUNT(strides); i++) {
        void *failed;
        ck_assert(pthread_join(threads[i], &failed) == 0 && !failed);
    }
}
END_TEST

static const ql_symmetry symmetries[] = {{{0}}, {{-1, -1, -1}}, {{1, 0, 1}}, {{1, -2, 1, -2}}};

START_TEST(random_tensors_depend_on_seed_and_keys_alone_and_have_their_symmetry)
{
    enum { N = 4, TAKEN = 3, COUNT = N * N * N * N };
    const ql_shape whole = {4, {N, N, N, N}};
    ql_entry entry = {.name = "x", .key_count = 1, .kind = QL_ENTRY_RANDOM, .seed = 5, .symmetry = symmetries[_i]};
    entry.array_rank = whole.rank;
    memcpy(entry.array_length, whole.length, sizeof whole.length);
    ql_complex first[COUNT], other[COUNT];
    float single[2 * COUNT];
    open_store(&entry);
    assert_ok(read_one(2, QL_DOUBLE, other), err);
    assert_ok(read_one(1, QL_DOUBLE, first), err);
    const int distinct = ((0 * N + 1) * N + 2) * N + 0;
    ck_assert(first[distinct] != 0 && first[distinct] != other[distinct]);
    ck_assert(ql_tensor_asymmetry(first, QL_DOUBLE, &whole, &entry.symmetry).relative == 0);
    ck_assert(ql_tensor_asymmetry(first, QL_DOUBLE, &whole, &(ql_symmetry){{0, 0, 1, 1}}).relative > 0.1);

    entry.has_take = true;
    entry.take = (ql_shape){4, {TAKEN, TAKEN, TAKEN, TAKEN}};
    open_store(&entry);
    assert_ok(read_one(1, QL_SINGLE, single), err);
    int64_t index[4] = {0};
    size_t at = 0;
    double worst = 0;
    do {
        ql_complex expected = first[((index[0] * N + index[1]) * N + index[2]) * N + index[3]];
        worst = fmax(worst, cabs(ql_tensor_get(single, QL_SINGLE, at++) - expected));
    } while (ql_next_index(index, entry.take.length, 4));
    ck_assert_double_lt(worst, 1e-7);
}
END_TEST

START_TEST(the_quick_test_of_symmetry_misses_no_element)
{
    enum { N = 4, COUNT = N * N * N * N };
    const ql_shape shape = {4, {N, N, N, N}};
    const ql_symmetry *symmetry = &symmetries[1 + _i / 2];
    ql_precision precision = (ql_precision)(_i % 2);
    ql_complex tensor[COUNT];
    ql_tensor_random(7, &shape, &shape, symmetry, precision, tensor);
    ck_assert(ql_tensor_is_clearly_symmetric(tensor, precision, &shape, symmetry, 0));
    int wrong = 0;
    for (size_t at = 0; at < COUNT; at++) {
        ql_complex kept = ql_tensor_get(tensor, precision, at);
        ql_tensor_put(tensor, precision, at, kept + (at % 3 ? 1e-3 : ql_complex_of(0, -1e-3)));
        bool holds = ql_tensor_asymmetry(tensor, precision, &shape, symmetry).relative <= 1e-4;
        wrong += ql_tensor_is_clearly_symmetric(tensor, precision, &shape, symmetry, 1e-4) != holds;
        wrong += !ql_tensor_is_clearly_symmetric(tensor, precision, &shape, symmetry, 1e-2);
        ql_tensor_put(tensor, precision, at, kept);
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(a_nan_or_infinity_is_found_wherever_it_is)
{
    enum { COUNT = 1300 };
    ql_precision precision = (ql_precision)(_i % 2);
    ql_complex tensor[COUNT];
    double size = _i < 2 ? 1 : precision == QL_SINGLE ? 3e38 : 1e308; /* Large ones overflow when they are added. */
    const ql_complex bad[] = {ql_complex_of(NAN, 0), ql_complex_of(0, -INFINITY)}, large = ql_complex_of(-size, size);
    for (size_t at = 0; at < COUNT; at++)
        ql_tensor_put(tensor, precision, at, large);
    int found = 0;
    for (size_t at = 0; at < COUNT; at++) {
        ql_tensor_put(tensor, precision, at, bad[at / 3 % 2]);
        found += ql_first_not_finite(tensor, precision, COUNT) == at;
        ql_tensor_put(tensor, precision, at, large);
    }
    ck_assert_int_eq(found, COUNT);
    ck_assert_uint_eq(ql_first_not_finite(tensor, precision, COUNT), COUNT);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("store");
    TCase *all = case_in_empty_folder(suite);
    tcase_add_checked_fixture(all, NULL, close_store);
    tcase_add_test(all, more_files_than_descriptors_can_be_read);
    tcase_add_test(all, the_fingerprint_follows_the_files_and_not_their_order);
    tcase_add_test(all, a_file_that_changes_during_a_run_is_refused);
    tcase_add_test(all, data_past_four_gibibytes_are_found);
    tcase_add_test(all, hdf5_is_silent_on_a_second_thread);
    tcase_add_loop_test(all, random_tensors_depend_on_seed_and_keys_alone_and_have_their_symmetry, 0,
                        QL_COUNT(symmetries));
    tcase_add_loop_test(all, a_nan_or_infinity_is_found_wherever_it_is, 0, 4);
    tcase_add_loop_test(all, the_quick_test_of_symmetry_misses_no_element, 0, 2 * (QL_COUNT(symmetries) - 1));
    tcase_add_test(all, threads_read_side_by_side_while_files_are_closed_under_them);
    return suite;
}
