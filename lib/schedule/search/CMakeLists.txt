ql_add_library(schedule_search
  SOURCES anneal.c auto.c coarse.c greedy.c low_peak.c low_traffic.c regroup.c tile.c
  USES ql_base ql_dag ql_schedule_order ql_schedule_published)
