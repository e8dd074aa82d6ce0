ql_add_library(io_chroma
  SOURCES database.c labels.c metadata.c sbt_tensors.c sdb_tensors.c search.c
  USES ql_base ql_io_common ql_io_formats ql_ir PkgConfig::XML2)
