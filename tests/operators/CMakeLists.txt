ql_add_suite(operators_group SOURCES test_group.c USES ql_operators_group)
