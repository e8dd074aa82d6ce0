ql_add_library(compile
  SOURCES budget_search.c compile.c cuts.c hoist.c persistent.c phase.c price.c reuse.c stripes.c
  USES ql_base ql_cpu ql_dag ql_ir ql_lower ql_memory ql_schedule ql_schedule_order)
