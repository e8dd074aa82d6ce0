ql_add_library(io_common SOURCES atomic_file.c file.c hdf5.c hdf5_read.c hdf5_write.c phrase.c USES ql_base ql_hdf5)
