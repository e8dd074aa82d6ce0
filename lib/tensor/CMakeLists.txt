ql_add_library(tensor SOURCES digest_table.c digester.c numbers.c USES ql_base ql_ir Threads::Threads)

# Further arguments are compiler flags.
function(ql_add_xxh3 name)
  add_library(ql_xxh3_${name} OBJECT xxh3.c)
  target_link_libraries(ql_xxh3_${name} PRIVATE ql_options PkgConfig::XXHASH)
  target_compile_definitions(ql_xxh3_${name} PRIVATE QL_TABLE=ql_xxh3_${name})
  target_compile_options(ql_xxh3_${name} PRIVATE ${ARGN})
  target_sources(ql_tensor PRIVATE $<TARGET_OBJECTS:ql_xxh3_${name}>)
endfunction()

ql_add_xxh3(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  target_sources(ql_tensor PRIVATE xxh3_x86.c)
  ql_add_xxh3(avx2 -mavx2)
  ql_add_xxh3(avx512 -mavx512f)
else()
  target_sources(ql_tensor PRIVATE xxh3_other.c)
endif()
