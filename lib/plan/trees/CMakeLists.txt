ql_add_library(plan_trees
  SOURCES antisymmetry.c baryon_block.c choose.c sample.c search.c shared_products.c subsets.c tree.c
  USES ql_plan_algebra ql_plan_families)
