ql_add_library(operators_hadrons
  SOURCES baryons.c catalog.c derivatives.c formulas.c hadron.c mesons.c
  USES ql_base ql_formula ql_operators_algebra ql_operators_group)
