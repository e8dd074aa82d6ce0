ql_add_library(engine
  SOURCES blueprint.c calendar.c compile.c design.c engine.c feed.c graph.c hoist.c house.c loop.c queues.c
          steps.c transfers.c
  USES ql_cpu ql_lower ql_memory ql_schedule ql_task ql_tensor)
