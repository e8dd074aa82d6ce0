ql_add_library(passes SOURCES passes.c USES ql_base ql_formula ql_ir)
