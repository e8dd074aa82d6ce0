ql_add_script(import test_import.py)
