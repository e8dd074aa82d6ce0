ql_add_library(io_job
  SOURCES claims.c correlators.c files.c job.c names.c placeholders.c separations.c tensors.c values.c yaml.c yaml_errors.c
  USES ql_base ql_formula ql_io_formats ql_ir PkgConfig::YAML)
