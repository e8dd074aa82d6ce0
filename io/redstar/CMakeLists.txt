ql_add_library(io_redstar
  SOURCES coupling.c definitions.c document.c entries.c flavour.c hadron.c import.c irrep.c job_text.c multiplet.c
          scalars.c settings.c xml.c
  USES ql_base ql_io_common ql_io_overwrite ql_operators_group PkgConfig::XML2)
