ql_add_library(plan_conjugates
  SOURCES conjugates.c reversal.c rules.c
  USES ql_base ql_ir ql_plan_algebra ql_plan_constants ql_plan_families)
