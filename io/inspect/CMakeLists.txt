ql_add_library(io_inspect SOURCES chroma_entries.c inventory.c suggest.c USES ql_base ql_io_chroma ql_io_common ql_io_formats)
