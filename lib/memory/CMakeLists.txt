ql_add_library(memory
  SOURCES below.c budget.c cuts.c gather.c place.c precedence.c program.c recompute.c scratch.c space.c stripes.c
    victims.c
  USES ql_base ql_host Threads::Threads)
