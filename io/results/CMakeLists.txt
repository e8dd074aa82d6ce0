ql_add_library(io_results
  SOURCES curves.c format_1.c manifest.c measurements.c one_points.c output.c read.c variable_uses.c write.c
  USES ql_analysis ql_base ql_io_common ql_io_job ql_ir ql_tensor)
