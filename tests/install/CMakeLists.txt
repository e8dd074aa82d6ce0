# run.sh makes a build of its own, so it is a stage of .ci/run and not one of these tests.
if(TARGET ql_public_task_cuda)
  get_directory_property(toolkit_libraries DIRECTORY ${PROJECT_SOURCE_DIR}/gpu DEFINITION CUDAToolkit_LIBRARY_DIR)
  set(cuda ${CMAKE_CUDA_COMPILER} ${toolkit_libraries})
endif()
ql_add_script(installed installed.sh ARGS ${CMAKE_C_COMPILER} ${cuda} LABELS slow)

# So that the linters know how it is compiled.
add_executable(example_pion EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/docs/example/pion.c)
target_link_libraries(example_pion PRIVATE ql_options ql_public_quarkloom m)
