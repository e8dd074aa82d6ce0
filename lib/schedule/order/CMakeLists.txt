ql_add_library(schedule_order
  SOURCES effort.c lists.c measure.c options.c sums.c tree_index.c walk.c
  USES ql_base ql_dag)
