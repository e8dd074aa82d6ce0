ql_add_library(plan_emit SOURCES axis_order.c emit.c triangle.c usage.c writer.c USES ql_ir ql_leaves ql_plan_algebra)
