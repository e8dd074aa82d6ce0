ql_add_library(operators_channels
  SOURCES build.c checks.c orbits.c project.c states.c
  USES ql_base ql_ir ql_operators_algebra ql_operators_group ql_operators_hadrons)
