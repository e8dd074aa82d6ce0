ql_add_library(io_overwrite SOURCES data_files.c overwrite.c USES ql_base ql_formula ql_io_common ql_io_formats ql_ir)
