ql_add_library(operators_algebra SOURCES chain.c polynomial.c USES ql_base ql_operators_group)
