ql_add_library(engine
  SOURCES engine.c feed.c graph.c loop.c queues.c steps.c transfers.c
  USES ql_base ql_compile ql_device ql_host ql_ir ql_leaves ql_memory ql_task)
