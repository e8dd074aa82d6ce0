ql_add_library(run
  SOURCES broadcast.c follow.c gather.c handshake.c lead.c run.c runner.c
  USES ql_base ql_distribute ql_host ql_ir ql_mpi ql_tensor)
