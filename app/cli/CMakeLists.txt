ql_add_library(app_cli
  SOURCES command_line.c messages.c progress.c signals.c startup.c
  USES ql_app_session ql_base ql_cpu ql_io_store ql_mpi ql_run)
