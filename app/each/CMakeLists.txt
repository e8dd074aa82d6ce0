# --each: a job on every configuration of an ensemble. Nothing here prints or exits.
ql_add_library(app_each
  SOURCES configuration.c each_run.c group.c ledger.c totals.c values.c
  USES ql_app_session ql_base ql_distribute ql_formula ql_host ql_io_checkpoint ql_io_common ql_io_overwrite ql_mpi ql_run)
