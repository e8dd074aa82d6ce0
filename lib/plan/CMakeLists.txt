add_subdirectory(algebra)
add_subdirectory(conjugates)
add_subdirectory(constants)
add_subdirectory(factor)
add_subdirectory(families)
add_subdirectory(emit)
add_subdirectory(trees)
add_subdirectory(expand)
add_subdirectory(pack)

ql_add_library(plan
  SOURCES claims.c interpret.c planner.c
  USES ql_base ql_ir ql_leaves ql_plan_algebra ql_plan_conjugates ql_plan_constants ql_plan_emit ql_plan_expand
       ql_plan_factor ql_plan_families ql_plan_pack ql_plan_trees)
