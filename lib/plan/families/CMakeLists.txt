ql_add_library(plan_families
  SOURCES arrangements.c automorphisms.c components.c families.c fill.c label_order.c templates.c topology.c
  USES ql_base ql_plan_algebra ql_plan_constants)
