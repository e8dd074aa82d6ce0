ql_add_library(schedule_partition
  SOURCES hypergraph.c partition.c refine.c
  USES ql_schedule ql_dag ql_schedule_order ql_schedule_published ql_schedule_search)
