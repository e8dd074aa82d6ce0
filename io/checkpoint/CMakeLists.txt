ql_add_library(io_checkpoint
  SOURCES checkpoint.c destination.c extension.c saved_work.c
  USES ql_base ql_io_common ql_io_load ql_io_overwrite ql_io_results ql_io_store ql_ir ql_passes)
