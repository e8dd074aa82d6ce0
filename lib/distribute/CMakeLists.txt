ql_add_library(distribute
  SOURCES blocks.c cost.c dispatch.c forecast.c groups.c outcome.c split.c
  USES ql_base ql_compile ql_dag ql_engine ql_host ql_plan ql_profile ql_schedule_order ql_schedule_partition)
