ql_add_library(wick
  SOURCES currents.c hadrons.c lengths.c lines.c networks.c pairings.c products.c resolve.c sample.c tensors.c terms.c
          uses.c vertices.c wick.c
  USES ql_base ql_formula ql_ir)
