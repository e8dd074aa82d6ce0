pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)

# What the command and the library share. Nothing here prints or exits.
ql_add_library(app_session
  SOURCES choices.c delivery.c device.c files.c option.c pipeline.c ranks.c report.c session.c
  USES ql_base ql_cpu ql_distribute ql_gpu_runtime ql_io_checkpoint ql_io_job ql_io_load ql_io_overwrite ql_io_results
       ql_host ql_io_store ql_ir ql_leaves ql_mpi ql_passes ql_plan ql_run PkgConfig::JANSSON m)
target_compile_definitions(ql_app_session PUBLIC QL_VERSION="${PROJECT_VERSION}")
