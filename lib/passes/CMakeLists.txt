ql_add_library(passes SOURCES formula_hash.c gaps.c passes.c selection.c values.c USES ql_base ql_formula ql_ir)
