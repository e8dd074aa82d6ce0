if(NOT TARGET ql_cuda_headers)
  ql_add_script(gpu_skipped skipped.sh LABELS gpu)
  return()
endif()
enable_language(CXX)

# One shared library stands in for the runtime, our kernels and cuBLAS. Linked first, it keeps the real archives out of
# a program; and under the name of cuBLAS, it is what dlopen finds.
add_library(stand_in SHARED stand_in/blas.c stand_in/clock.c stand_in/graphs.c stand_in/kernels.cpp
                            stand_in/machine.c stand_in/memory.c stand_in/prices.cpp stand_in/streams.c stand_in/work.c)
target_link_libraries(stand_in PRIVATE ql_options ql_cuda_headers Threads::Threads m)
target_link_options(stand_in INTERFACE LINKER:--no-as-needed)
set_target_properties(stand_in PROPERTIES OUTPUT_NAME cublas SOVERSION ${QUARKLOOM_CUDA_MAJOR} C_VISIBILITY_PRESET default
                                          CXX_STANDARD 17 LIBRARY_OUTPUT_DIRECTORY stand_in)
set(cxx_options -Wall -Wextra -fno-strict-aliasing $<$<BOOL:${QUARKLOOM_WERROR}>:-Werror>)
if(QUARKLOOM_SANITIZE)
  list(APPEND cxx_options -fsanitize=${QUARKLOOM_SANITIZE} -fno-sanitize-recover=all)
endif()
target_compile_options(stand_in PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${cxx_options}>")

# The tests of what holds on any GPU run twice: on the stand-in, and on a card if there is one.
add_library(gpu_tests STATIC fixture.c test_engine.c test_flows.c test_steps.c ../cpu/random_plan.c ../engine/poison.c
                             ../engine/rig.c ../engine/timed_plan.c)
target_link_libraries(gpu_tests PUBLIC ql_gpu_runtime ql_public_task_cuda ql_cuda_headers ql_engine PkgConfig::CHECK)
ql_add_suite(gpu SOURCES on_stand_in.c test_rules.c USES stand_in gpu_tests LABELS gpu)
ql_add_suite(gpu_card SOURCES on_card.c USES gpu_tests LABELS gpu)
set_tests_properties(gpu_card PROPERTIES SKIP_RETURN_CODE 77)
ql_add_suite(gpu_real_cublas SOURCES test_real_cublas.c USES ql_gpu_runtime ql_cuda_headers LABELS gpu)

# The whole program on the stand-in.
get_target_property(program_uses quarkloom LINK_LIBRARIES)
add_executable(quarkloom_on_stand_in $<TARGET_OBJECTS:quarkloom>)
target_link_libraries(quarkloom_on_stand_in PRIVATE stand_in ${program_uses})

add_executable(gpu_probe probe.c)
target_link_libraries(gpu_probe PRIVATE ql_gpu_runtime ql_cuda_headers ql_io)
add_executable(gpu_probe_on_stand_in $<TARGET_OBJECTS:gpu_probe>)
target_link_libraries(gpu_probe_on_stand_in PRIVATE stand_in ql_gpu_runtime ql_io)

function(add_stand_in_test name)
  ql_add_script(gpu_${name} on_stand_in.sh ARGS $<TARGET_FILE:quarkloom_on_stand_in> ${ARGN} LABELS gpu slow)
endfunction()

add_stand_in_test(choice choice)
add_stand_in_test(check check)
add_stand_in_test(clock clock)
add_stand_in_test(ensemble ensemble)
add_stand_in_test(fused fused)
add_stand_in_test(property property env 1000 20)
set(ranks 1)
if(QUARKLOOM_HAS_MPI)
  set(ranks 3)
  add_stand_in_test(ranks ranks)
  add_stand_in_test(property_three_ranks property "mpirun -np 3" 2000 5)
endif()
add_stand_in_test(cases cases "bash '${CMAKE_CURRENT_SOURCE_DIR}/small_budget.sh' ${ranks}")
