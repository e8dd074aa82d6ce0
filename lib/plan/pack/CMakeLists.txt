ql_add_library(plan_pack SOURCES choices.c pack.c USES ql_base ql_plan_algebra ql_plan_expand)
