ql_add_library(device SOURCES device.c grid.c sides.c strides.c USES ql_base ql_ir)
