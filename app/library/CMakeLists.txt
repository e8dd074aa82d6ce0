set(ranks ranks_none.c)
if(QUARKLOOM_HAS_MPI)
  set(ranks ranks_mpi.c)
endif()
ql_add_public_library(quarkloom FILE quarkloom HEADER ${CMAKE_CURRENT_SOURCE_DIR}/quarkloom.h PREFIX quarkloom_
                      SOURCES call.c job.c options.c ${ranks} result.c run.c schedule.c
                      USES ql_app_session ql_base ql_formula ql_io_common ql_io_job ql_io_results ql_io_store ql_mpi
                           ql_schedule ql_schedule_order)
# A BLAS starts threads in any program that loads it, so the library brings one only where it would use it.
if(NOT TARGET ql_simd_avx2_double)
  target_link_libraries(ql_public_quarkloom PRIVATE ql_blas)
endif()
target_include_directories(ql_public_quarkloom INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
