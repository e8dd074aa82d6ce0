add_library(ql_test_runner STATIC random_plan.c runner.c)
target_link_libraries(ql_test_runner PUBLIC ql_cpu ql_lower PkgConfig::CHECK)

ql_add_suite(lower SOURCES test_lower.c USES ql_test_runner)
ql_add_script(single_precision test_single.py)
ql_add_suite(cpu SOURCES test_cpu.c USES ql_test_runner ql_blas ${CMAKE_DL_LIBS})
target_compile_definitions(test_cpu PRIVATE QL_BLAS="${QUARKLOOM_BLAS_NAME}")
ql_add_kernels(test_cpu wide 64 -Wno-psabi)

pkg_check_modules(OPENBLAS IMPORTED_TARGET GLOBAL openblas)
if(OPENBLAS_FOUND)
  add_executable(bench_kernels bench_kernels.c)
  target_link_libraries(bench_kernels PRIVATE ql_cpu ql_lower PkgConfig::OPENBLAS)
endif()
