ql_add_library(io_formats
  SOURCES array.c element.c flat.c hdf5.c npy.c sbt.c sbt_array.c strided.c
  USES ql_base ql_io_common ql_ir ql_tensor PkgConfig::DEFLATE)
