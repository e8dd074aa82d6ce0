ql_add_library(plan_families
  SOURCES automorphisms.c components.c families.c label_order.c topology.c
  USES ql_base ql_plan_algebra ql_plan_constants)
