ql_add_library(io_plot SOURCES plot.c svg.c USES ql_base ql_io_overwrite)
