ql_add_library(sample SOURCES colour_field.c exact.c free_field.c USES ql_base ql_operators_group ql_operators_hadrons)
