ql_add_library(passes SOURCES gaps.c passes.c values.c USES ql_base ql_formula ql_ir)
