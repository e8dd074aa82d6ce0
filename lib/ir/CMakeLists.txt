ql_add_library(ir SOURCES adjoint.c diagrams.c key.c machine.c pairs.c pattern.c plan.c plan_hash.c USES ql_base)
