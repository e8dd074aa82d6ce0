ql_add_library(operators_group SOURCES cubic.c irreps.c su2.c USES ql_base)
