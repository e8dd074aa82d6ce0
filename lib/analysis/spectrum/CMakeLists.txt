ql_add_library(analysis_spectrum
  SOURCES average.c basis.c covariance.c decay.c fit.c gevp.c hermitian.c level.c plateau.c spectrum.c
  USES ql_analysis ql_base m)

# Only the command links this folder, so libquarkloom.so needs no LAPACK.
if(QUARKLOOM_BLAS)
  set(BLA_SIZEOF_INTEGER 4)
  find_package(LAPACK)
endif()
if(QUARKLOOM_BLAS AND LAPACK_FOUND)
  target_sources(ql_analysis_spectrum PRIVATE lapack.c)
  target_link_libraries(ql_analysis_spectrum PRIVATE ${LAPACK_LINKER_FLAGS} ${LAPACK_LIBRARIES})
  string(REGEX MATCH "[^;]+" name "${LAPACK_LIBRARIES};the compiler's own")
  get_filename_component(name "${name}" NAME_WE)
  set(QUARKLOOM_LAPACK_NAME ${name} CACHE INTERNAL "")
else()
  message(STATUS "Building without LAPACK, and so without `quarkloom spectrum`")
  target_sources(ql_analysis_spectrum PRIVATE lapack_none.c)
  set(QUARKLOOM_LAPACK_NAME none CACHE INTERNAL "")
endif()
