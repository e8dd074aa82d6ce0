ql_add_library(io_load
  SOURCES loaded_job.c loops.c spin_check.c
  USES ql_base ql_formula ql_host ql_io_job ql_io_results ql_io_store ql_passes ql_plan ql_wick)
