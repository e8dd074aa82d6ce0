ql_add_library(lower SOURCES batch.c blocks.c fuse.c lower.c USES ql_base ql_dag ql_device ql_ir)
