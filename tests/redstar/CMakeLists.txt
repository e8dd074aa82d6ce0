ql_add_script(import test_import.py)
ql_add_script(redstar_text test_text.py)
