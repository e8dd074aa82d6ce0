option(QUARKLOOM_FUZZ "Link the fuzz targets with libFuzzer; tests/fuzz/run.sh sets it" OFF)

add_library(fuzz_support STATIC arrays.c jobs.c target.c)
target_link_libraries(fuzz_support PUBLIC ql_io ql_plan)

set(parsers checkpoint dag formula job npy redstar sbt)
foreach(parser ${parsers})
  add_executable(fuzz_${parser} fuzz_${parser}.c)
  target_link_libraries(fuzz_${parser} PRIVATE fuzz_support)
  if(QUARKLOOM_FUZZ)
    target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${parser} PRIVATE replay.c)
  endif()
  ql_add_script(fuzz_${parser} corpus.py ARGS replay ${parser} $<TARGET_FILE:fuzz_${parser}>)
endforeach()
target_link_libraries(fuzz_dag PRIVATE ql_dag)
target_link_libraries(fuzz_redstar PRIVATE ql_io_redstar)

# No mutation would survive a real checksum, so these two targets bring their own, which is always 0.
target_link_options(fuzz_checkpoint PRIVATE LINKER:--wrap=XXH64)
target_link_options(fuzz_sbt PRIVATE LINKER:--wrap=libdeflate_crc32)
