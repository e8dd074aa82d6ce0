ql_add_library(memory
  SOURCES below.c gather.c place.c precedence.c program.c recompute.c space.c victims.c
  USES ql_base ql_ir ql_schedule_order)
