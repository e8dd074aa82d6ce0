ql_add_library(formula
  SOURCES characters.c constant_matrix.c draft.c finish.c formula.c head.c indices.c key_syntax.c key_table.c one_points.c parser.c quark_content.c resize.c scanner.c spin.c
          use.c
  USES ql_base ql_ir)
