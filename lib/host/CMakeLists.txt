pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET GLOBAL hwloc>=2.1)

ql_add_library(host
  SOURCES address_space.c affinity.c budget.c cards.c cgroup.c cores.c scratch.c system_file.c topology.c
  USES ql_base ql_task PkgConfig::HWLOC Threads::Threads)
