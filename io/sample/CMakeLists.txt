ql_add_library(io_sample SOURCES sample.c USES ql_io_common ql_io_overwrite ql_io_results ql_sample)
