ql_add_library(io_spectrum
  SOURCES frames.c matrix.c picture.c spectra.c write.c
  USES ql_analysis ql_analysis_spectrum ql_base ql_cpu ql_host ql_io_common ql_io_plot ql_io_results ql_ir Threads::Threads)
