ql_add_library(io_ensemble
  SOURCES configurations.c ensemble.c export.c members.c merge.c pyerrors_files.c redstar_text.c run_data.c sequence.c vacuum.c values.c
  USES ql_analysis ql_base ql_io_common ql_io_overwrite ql_io_results ql_tensor)
