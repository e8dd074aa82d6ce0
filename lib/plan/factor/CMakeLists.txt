ql_add_library(plan_factor SOURCES alignment.c factor.c partial_sums.c row_basis.c USES ql_base ql_plan_algebra)
