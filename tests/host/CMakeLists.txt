ql_add_suite(host SOURCES test_host.c USES ql_run LABELS threads)
target_compile_definitions(test_host PRIVATE TWO_SOCKETS="${CMAKE_CURRENT_SOURCE_DIR}/two-sockets.xml")
ql_add_script(hosts hosts.py)
