if(NOT TARGET ql_cuda_headers)
  ql_add_library(gpu_runtime SOURCES without_cuda.c USES ql_device)
  return()
endif()

set(flow_sources flow.c levels.c status.c streams.c)
ql_add_library(gpu_runtime
  SOURCES ${flow_sources} bind.c blas.c device.c graph_cache.c hazards.c open.c staging.c stopwatch.c streams_blas.c
          tables.c
  USES ql_base ql_device ql_gpu_recipe)
target_link_libraries(ql_gpu_runtime PRIVATE ql_cuda_headers ${CMAKE_DL_LIBS})
target_compile_definitions(ql_gpu_runtime PRIVATE QL_TOOLKIT_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}"
                           QL_TOOLKIT_VERSION="${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR}")

# Flows for other programs. A kernel is known only to the copy of the runtime that its own program was linked with, so
# this library is static and names no runtime.
add_library(ql_public_task_cuda STATIC task_cuda.c ${flow_sources} ../../lib/base/arena.c ../../lib/base/error.c)
target_include_directories(ql_public_task_cuda PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib/task>)
target_link_libraries(ql_public_task_cuda PRIVATE "$<BUILD_INTERFACE:ql_options;ql_cuda_headers;ql_task>"
                                          INTERFACE $<INSTALL_INTERFACE:quarkloom::task> pthread)
set_target_properties(ql_public_task_cuda PROPERTIES OUTPUT_NAME quarkloom-task-cuda EXPORT_NAME task_cuda)
