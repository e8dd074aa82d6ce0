ql_add_library(leaves SOURCES falloffs.c read.c rescale.c rounding.c sizes.c zeros.c USES ql_base ql_ir ql_tensor)
