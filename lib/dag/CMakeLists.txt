ql_add_library(dag SOURCES dag.c of_plan.c read.c write.c USES ql_base ql_ir)
