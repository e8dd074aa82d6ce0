/* A job's plan, and its values by plain loops. For tests: a failure fails the test. */
#ifndef QL_TESTS_PLANNED_H
#define QL_TESTS_PLANNED_H

#include "io/store/store.h"
#include "plan/planner.h"
#include "tests/support/suite.h"

typedef struct planned {
    ql_arena *arena;
    ql_store *store;
    ql_plan plan;
    ql_plan_summary summary;
} planned;

planned plan_job(const char *text, int64_t memory_elements);
void planned_destroy(planned *p);

/* Those of the first pair, in the arena. Fails if the plan reads what it has not written, or beyond a node. */
const ql_complex *planned_values(planned *p);

/* Multiply-adds of one pair: of the product terms, or of all. `dependence` is -1 for every node. */
double planned_products(const planned *p, int dependence);
double planned_work(const planned *p);

TCase *rank_tests(void);

#endif
