ql_add_library(schedule_published SOURCES rs_gs.c sibling.c tree.c USES ql_schedule_order)
