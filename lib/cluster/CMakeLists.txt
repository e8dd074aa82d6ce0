option(QUARKLOOM_MPI "Run on several ranks with MPI, if it is found" ON)
if(QUARKLOOM_MPI)
  find_package(MPI 3.0 COMPONENTS C)
endif()

ql_add_library(cluster
  SOURCES blocks.c brief.c cost.c dispatch.c follow.c forecast.c harvest.c launcher.c lead.c
          node.c plan_hash.c prepare.c run.c split.c station.c
  USES ql_engine ql_host ql_memory ql_profile ql_schedule ql_dag ql_plan ql_device)
if(QUARKLOOM_MPI AND MPI_C_FOUND)
  target_sources(ql_cluster PRIVATE messages.c with_mpi.c)
  target_link_libraries(ql_cluster PUBLIC MPI::MPI_C)
  set(QUARKLOOM_HAS_MPI ON CACHE INTERNAL "")
else()
  message(STATUS "Building without MPI: a run has one rank")
  target_sources(ql_cluster PRIVATE without_mpi.c)
  set(QUARKLOOM_HAS_MPI OFF CACHE INTERNAL "")
endif()
