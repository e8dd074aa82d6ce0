ql_add_library(wick
  SOURCES batches.c currents.c lengths.c lines.c networks.c resolve.c sample.c terms.c uses.c wick.c
  USES ql_base ql_formula ql_ir)
