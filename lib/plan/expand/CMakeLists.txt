ql_add_library(plan_expand SOURCES build.c evaluate.c USES ql_plan_algebra ql_plan_families ql_plan_trees)
