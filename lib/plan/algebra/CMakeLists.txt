ql_add_library(plan_algebra SOURCES axes.c catalog.c expressions.c rebuild.c sparse.c USES ql_base ql_ir)
