ql_add_library(tensor SOURCES key.c numbers.c pairs.c USES ql_base)
