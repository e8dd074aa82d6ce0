ql_add_library(plan_constants SOURCES constants.c known.c small_tensors.c USES ql_plan_algebra)
