ql_add_library(io_store
  SOURCES advice.c claims.c databases.c open_arrays.c prefetch.c problems.c recheck.c selection.c store.c supplies.c tiles.c watch.c
  USES ql_base ql_formula ql_host ql_io_chroma ql_io_common ql_io_formats ql_ir ql_tensor Threads::Threads)
