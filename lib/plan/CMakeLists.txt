ql_add_library(plan SOURCES aspect.c axes.c balance.c build.c catalog.c claims.c constants.c dressing.c emit.c evaluate.c factor.c falloffs.c
  families.c forest.c graph.c interpret.c known.c layout.c leaves.c ledger.c pieces.c plan.c planner.c rank.c rarity.c rebuild.c rounding.c search.c share.c sizes.c sparse.c
  split.c subsets.c table.c tree.c usage.c variants.c web.c writer.c zeros.c USES ql_tensor)
