ql_add_library(io_formats
  SOURCES array.c element.c filedb.c flat.c formats.c hdf5.c hdf5_lzf.c hdf5_types.c hdf5_virtual.c npy.c npz.c sbt.c sbt_array.c strided.c views.c zip.c
  USES ql_base ql_host ql_io_common ql_ir ql_tensor PkgConfig::DEFLATE PkgConfig::LZF PkgConfig::ZLIB)
