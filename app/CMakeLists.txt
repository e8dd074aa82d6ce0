add_subdirectory(session)
add_subdirectory(each)
add_subdirectory(library)
add_subdirectory(cli)
add_subdirectory(print)

add_executable(quarkloom check.c expand.c import.c inspect.c main.c merge.c plan.c run.c sample.c schedule.c show.c spectrum.c version.c)
target_link_libraries(quarkloom PRIVATE
  ql_analysis_spectrum ql_app_cli ql_app_each ql_app_print ql_app_session ql_base ql_blas ql_dag ql_distribute ql_gpu_recipe ql_gpu_runtime ql_host
  ql_io_checkpoint ql_io_common ql_io_ensemble ql_io_inspect ql_io_job ql_io_load ql_io_overwrite ql_io_plot ql_io_redstar ql_io_sample ql_io_spectrum ql_mpi
  ql_schedule ql_schedule_partition)
target_compile_definitions(quarkloom PRIVATE QL_HAS_PAPI=$<BOOL:${QUARKLOOM_HAS_PAPI}>
                                             QL_HDF5_VERSION="${QUARKLOOM_HDF5_VERSION}"
                                             QL_BLAS="${QUARKLOOM_BLAS_NAME}"
                                             QL_LAPACK="${QUARKLOOM_LAPACK_NAME}")
set_target_properties(quarkloom PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_subdirectory(package)
