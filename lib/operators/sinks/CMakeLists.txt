ql_add_library(operators_sinks
  SOURCES coefficients.c elementals.c matrices.c members.c ordinary_job.c spinors.c
  USES ql_base ql_formula ql_ir ql_operators_algebra ql_operators_channels ql_operators_group ql_operators_hadrons)
