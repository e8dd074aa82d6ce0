pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash>=0.8)
ql_add_library(base SOURCES arena.c clock.c error.c hash.c text.c USES PkgConfig::XXHASH m)
