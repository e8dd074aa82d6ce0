ql_add_library(io_plot SOURCES plot.c USES ql_base ql_io_overwrite)
