ql_add_suite(operators_group SOURCES test_group.c USES ql_operators_group)
ql_add_script(channels test_channels.py)
ql_add_script(channel_symmetries test_symmetries.py LABELS slow)
ql_add_script(channel_tables test_tables.py LABELS slow)
