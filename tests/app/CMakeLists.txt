ql_add_suite(options SOURCES test_options.c USES ql_app_cli)
ql_add_script(manual manual.py LABELS slow)
ql_add_script(scripts scripts.py)
