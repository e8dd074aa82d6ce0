ql_add_suite(plan SOURCES planned.c test_planner.c test_rank.c USES ql_plan ql_wick ql_io)
ql_add_script(claims test_claims.py)
