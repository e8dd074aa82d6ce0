ql_add_library(io_store
  SOURCES advice.c claims.c open_arrays.c prefetch.c problems.c recheck.c selection.c store.c supplies.c watch.c
  USES ql_base ql_formula ql_io_common ql_io_formats ql_ir ql_tensor Threads::Threads)
