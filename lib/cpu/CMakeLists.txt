# Adds to `target` the kernels for vectors of `bytes`, in both precisions. Further arguments are compiler flags.
function(ql_add_kernels target name bytes)
  foreach(real double float)
    set(real_bytes 8)
    if(real STREQUAL "float")
      set(real_bytes 4)
    endif()
    math(EXPR lanes "${bytes} / ${real_bytes}")
    set(table ql_simd_${name}_${real})
    add_library(${table} OBJECT ${PROJECT_SOURCE_DIR}/lib/cpu/simd/table.c)
    target_link_libraries(${table} PRIVATE ql_options)
    target_compile_definitions(${table} PRIVATE QL_TABLE=${table} QL_REAL=${real} QL_LANES=${lanes}
                                                QL_VECTOR_BYTES=${bytes})
    target_compile_options(${table} PRIVATE -ffp-contract=fast ${ARGN})
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${table}>)
  endforeach()
endfunction()

ql_add_library(cpu
  SOURCES ahead.c blas.c blas_products.c blocks.c cpu.c dot_block.c dots.c jobs.c plain.c products.c sums.c
  USES ql_base ql_device ql_host ql_ir)
ql_add_kernels(ql_cpu portable 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  target_sources(ql_cpu PRIVATE choice_x86.c)
  ql_add_kernels(ql_cpu avx2 32 -mavx2 -mfma)
  ql_add_kernels(ql_cpu avx512 64 -mavx512f -mfma)
else()
  target_sources(ql_cpu PRIVATE choice_other.c)
endif()

# A program has the `blas` kernels if it links ql_blas, which is empty where no BLAS with the C interface is found.
option(QUARKLOOM_BLAS "Link a CBLAS, if one is found" ON)
add_library(ql_blas INTERFACE)
set(QUARKLOOM_BLAS_NAME none CACHE INTERNAL "")
if(QUARKLOOM_BLAS)
  set(BLA_SIZEOF_INTEGER 4)
  find_package(BLAS)
endif()
if(QUARKLOOM_BLAS AND BLAS_FOUND)
  include(CheckFunctionExists)
  set(CMAKE_REQUIRED_LIBRARIES ${BLAS_LINKER_FLAGS} ${BLAS_LIBRARIES})
  string(MD5 choice "${CMAKE_REQUIRED_LIBRARIES}") # The answer is cached, and must not outlast the choice.
  check_function_exists(cblas_zgemm HAVE_CBLAS_${choice})
endif()
if(HAVE_CBLAS_${choice})
  # blas.c has only weak references, for which the linker would keep neither a library nor an archive's member.
  target_link_libraries(ql_blas INTERFACE -Wl,--push-state,--no-as-needed,-u,cblas_zgemm,-u,cblas_cgemm
                                          ${CMAKE_REQUIRED_LIBRARIES} -Wl,--pop-state)
  string(REGEX MATCH "[^;]+" name "${BLAS_LIBRARIES};the compiler's own")
  get_filename_component(name "${name}" NAME_WE)
  set(QUARKLOOM_BLAS_NAME ${name} CACHE INTERNAL "")
else()
  message(STATUS "Building without a CBLAS")
endif()
