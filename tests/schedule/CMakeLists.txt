ql_add_suite(schedule
  SOURCES dags.c test_auto.c test_files.c test_measure.c test_partition.c test_published.c
  USES ql_schedule ql_schedule_partition)
ql_add_script(schedule_command command.py)
