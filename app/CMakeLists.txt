add_subdirectory(session)
add_subdirectory(library)

ql_add_library(command_line SOURCES command_line.c messages.c USES ql_session)

add_executable(quarkloom
  check.c
  compare.c
  explain.c
  inspect.c
  main.c
  merge.c
  plan.c
  progress.c
  run.c
  sample.c
  schedule.c
  shapes.c
  show.c
  signals.c
  startup.c
  tables.c
  version.c
)
target_link_libraries(quarkloom PRIVATE ql_command_line ql_blas)
target_compile_definitions(quarkloom PRIVATE QL_HAS_PAPI=$<BOOL:${QUARKLOOM_HAS_PAPI}>
                                             QL_HDF5_VERSION="${QUARKLOOM_HDF5_VERSION}"
                                             QL_BLAS="${QUARKLOOM_BLAS_NAME}")
set_target_properties(quarkloom PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_subdirectory(package)
