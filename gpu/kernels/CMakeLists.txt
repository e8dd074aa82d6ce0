if(NOT TARGET ql_cuda_headers)
  add_library(ql_gpu_kernels INTERFACE) # kernels.h needs no CUDA.
  return()
endif()

# The runtime is linked statically and cuBLAS is loaded on demand, so the program starts on a node that has neither.
ql_add_library(gpu_kernels SOURCES kernels.cu)
target_link_libraries(ql_gpu_kernels PRIVATE CUDA::cudart_static stdc++)
set_target_properties(ql_gpu_kernels PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY None)
target_compile_options(ql_gpu_kernels PRIVATE -lineinfo $<$<BOOL:${QUARKLOOM_WERROR}>:--Werror=all-warnings>)
