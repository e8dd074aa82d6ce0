ql_add_suite(memory_program SOURCES test_program.c replay.c USES ql_memory)
ql_add_suite(memory_host SOURCES test_host.c USES ql_host)
ql_add_suite(memory_stripes SOURCES test_stripes.c ../cpu/random_plan.c USES ql_compile)
