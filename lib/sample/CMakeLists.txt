ql_add_library(sample SOURCES exact.c free_field.c USES ql_base ql_operators_group)
