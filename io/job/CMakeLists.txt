ql_add_library(io_job
  SOURCES channels.c chroma.c claims.c correlators.c elementals.c expansion.c files.c hadrons.c job.c labels.c
          names.c placeholders.c print.c separations.c tensors.c values.c yaml.c yaml_errors.c
  USES ql_base ql_formula ql_io_formats ql_ir ql_operators_hadrons ql_operators_sinks PkgConfig::YAML)
