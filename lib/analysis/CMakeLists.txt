ql_add_library(analysis SOURCES estimate.c phases.c USES ql_base m)
