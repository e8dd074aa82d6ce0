ql_add_library(app_print
  SOURCES plan_shapes.c plan_summary.c scheduler_table.c show_tables.c spectrum_report.c spectrum_table.c
  USES ql_schedule ql_app_cli ql_app_session ql_base ql_device ql_distribute ql_io_common ql_io_plot ql_io_results ql_run ql_schedule_order
       ql_io_spectrum ql_ir ql_wick)
