option(QUARKLOOM_CUDA "Build the CUDA back end, if the toolkit is found" ON)

# Turning steps into launches needs no CUDA, so every build can plan for a GPU.
ql_add_library(gpu SOURCES approach.c axes.c census.c gemms.c pieces.c products.c recipe.c sweeps.c waves.c USES ql_device)

if(QUARKLOOM_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(QUARKLOOM_CUDA AND CMAKE_CUDA_COMPILER)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES "80-real;90" CACHE STRING "The GPUs to compile for; newer ones run the last one's PTX")
  endif()
  enable_language(CUDA)
  set_target_properties(ql_gpu PROPERTIES CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}") # It was made before them.
  find_package(CUDAToolkit 12) # For the 64-bit interface of cuBLAS.
endif()
if(NOT QUARKLOOM_CUDA OR NOT CUDAToolkit_FOUND)
  message(STATUS "The CUDA back end is left out")
  target_sources(ql_gpu PRIVATE without_cuda.c)
  return()
endif()

set(QUARKLOOM_CUDA_MAJOR ${CUDAToolkit_VERSION_MAJOR} PARENT_SCOPE)
add_library(ql_cuda_headers INTERFACE)
target_include_directories(ql_cuda_headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})

# The runtime is linked statically and cuBLAS is loaded on demand, so the program starts on a node that has neither.
ql_add_library(gpu_kernels SOURCES kernels.cu)
target_link_libraries(ql_gpu_kernels PRIVATE CUDA::cudart_static stdc++)
set_target_properties(ql_gpu_kernels PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY None)
target_compile_options(ql_gpu_kernels PRIVATE -lineinfo $<$<BOOL:${QUARKLOOM_WERROR}>:--Werror=all-warnings>)

set(flow_sources flow.c lanes.c levels.c status.c)
target_sources(ql_gpu PRIVATE ${flow_sources} bind.c blas.c device.c hazards.c lanes_blas.c memo.c open.c staging.c
                              stopwatch.c tables.c)
target_link_libraries(ql_gpu PRIVATE ql_cuda_headers ql_gpu_kernels ${CMAKE_DL_LIBS})
target_compile_definitions(ql_gpu PRIVATE QL_TOOLKIT_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}"
                           QL_TOOLKIT_VERSION="${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR}")

# Flows for other programs. A kernel is known only to the copy of the runtime that its own program was linked with, so
# this library is static and names no runtime.
add_library(ql_public_task_cuda STATIC task_cuda.c ${flow_sources} ../lib/base/arena.c ../lib/base/error.c)
target_include_directories(ql_public_task_cuda PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib/task>)
target_link_libraries(ql_public_task_cuda PRIVATE "$<BUILD_INTERFACE:ql_options;ql_cuda_headers;ql_task>"
                                          INTERFACE $<INSTALL_INTERFACE:quarkloom::task> pthread)
set_target_properties(ql_public_task_cuda PROPERTIES OUTPUT_NAME quarkloom-task-cuda EXPORT_NAME task_cuda)
