/* A digest depends on the numbers, and on nothing else. */
#include "tensor/digester.h"
#include "tests/support/suite.h"

#include <xxhash.h>

enum { N = 96, COUNT = N * N };
static const ql_shape square = {2, {N, N}};
static ql_complex numbers[COUNT];

static ql_digest digest_in_pieces(const ql_shape *shape, size_t piece)
{
    ql_digester digester;
    ql_digester_begin(&digester, shape);
    for (size_t at = 0; at < COUNT; at += piece) {
        ql_digester_hash(&digester, numbers + at, QL_MIN(piece, COUNT - at) * sizeof *numbers);
        ql_digester_inspect(&digester, numbers + at, QL_DOUBLE, QL_MIN(piece, COUNT - at));
    }
    return ql_digester_end(&digester, 0);
}

static void fill(double scale)
{
    uint64_t state = 1;
    for (size_t i = 0; i < COUNT; i++)
        numbers[i] = scale * (2 * ql_unit_interval(ql_random(&state)) - 1);
}

/* A checkpoint may be resumed on another CPU. */
START_TEST(every_width_of_vectors_gives_the_librarys_hash)
{
    fill(1);
    const ql_xxh3 *const all[] = {ql_xxh3_widest(), &ql_xxh3_portable};
    for (size_t i = 0; i < QL_COUNT(all); i++) {
        ql_xxh3_state state;
        all[i]->begin(&state);
        all[i]->add(&state, numbers, sizeof numbers);
        ck_assert_uint_eq(all[i]->end(&state), XXH3_64bits(numbers, sizeof numbers));
    }
}
END_TEST

START_TEST(the_hash_sees_shape_and_numbers_but_no_pieces)
{
    const double scale = (const double[]){1, 1e-250, 1e250}[_i];
    fill(scale);
    ql_digest whole = digest_in_pieces(&square, COUNT);
    ck_assert_double_eq_tol(whole.size / scale, sqrt(1.0 / 3), 0.1);
    ck_assert_uint_eq(whole.traits, 0);
    for (size_t piece = 1; piece < COUNT; piece = 3 * piece + 1)
        ck_assert_uint_eq(digest_in_pieces(&square, piece).hash, whole.hash);
    ck_assert_uint_ne(digest_in_pieces(&(ql_shape){2, {2 * N, N / 2}}, COUNT).hash, whole.hash);
    numbers[COUNT - 1] = nextafter(creal(numbers[COUNT - 1]), 0);
    ck_assert_uint_ne(digest_in_pieces(&square, COUNT).hash, whole.hash);
}
END_TEST

START_TEST(zeros_and_unit_matrices_are_uniform)
{
    fill(0);
    ck_assert_uint_eq(digest_in_pieces(&square, 1000).traits, QL_DIGEST_UNIFORM);
    fill(1e-15);
    for (size_t i = 0; i < N; i++)
        numbers[i * N + i] = i % 2 ? 3 * I : 3;
    ck_assert_uint_eq(digest_in_pieces(&square, 1000).traits, QL_DIGEST_UNIFORM);
    numbers[COUNT - 2] = 0.01;
    ck_assert_uint_eq(digest_in_pieces(&square, 1000).traits, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("digest");
    TCase *tests = tcase_create("digest");
    tcase_add_test(tests, every_width_of_vectors_gives_the_librarys_hash);
    tcase_add_loop_test(tests, the_hash_sees_shape_and_numbers_but_no_pieces, 0, 3);
    tcase_add_test(tests, zeros_and_unit_matrices_are_uniform);
    suite_add_tcase(suite, tests);
    return suite;
}
