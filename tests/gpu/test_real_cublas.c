/* The toolkit's own cuBLAS, as far as it goes without a GPU. */
#include "gpu/runtime/blas.h"
#include "tests/support/suite.h"

START_TEST(the_real_library_loads_and_has_every_function)
{
    ql_gpu_blas blas;
    ql_error err;
    assert_ok(ql_gpu_blas_load(&blas, &err), err);
    ck_assert_int_eq(ql_gpu_blas_status(&blas, blas.set_stream(NULL, NULL), "cublasSetStream", &err), QL_ERR_DEVICE);
    assert_mentions(err.message, "not initialized");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("real cuBLAS");
    TCase *tests = tcase_create("loading");
    tcase_add_test(tests, the_real_library_loads_and_has_every_function);
    suite_add_tcase(suite, tests);
    return suite;
}
