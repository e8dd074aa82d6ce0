pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)

# What the command and the library share. Nothing here prints or exits.
ql_add_library(session SOURCES choices.c device.c files.c option.c report.c session.c
               USES ql_cluster ql_cpu ql_gpu ql_io PkgConfig::JANSSON m)
target_compile_definitions(ql_session PUBLIC QL_VERSION="${PROJECT_VERSION}")
