/* DAGs for the schedulers' tests, and plain restatements of the definitions to hold the results against. */
#ifndef QL_TESTS_SCHEDULE_DAGS_H
#define QL_TESTS_SCHEDULE_DAGS_H

#include "base/hash.h"
#include "schedule/order/measure.h"
#include "tests/support/suite.h"

/* Defines a test whose body has `arena`, and `loop`, its number in a loop test. */
#define ARENA_TEST(name)                                                                                               \
    static void name##_body(ql_arena *arena, int loop);                                                                \
    START_TEST(name)                                                                                                   \
    {                                                                                                                  \
        run_in_arena(name##_body, _i);                                                                                 \
    }                                                                                                                  \
    END_TEST                                                                                                           \
    static void name##_body(ql_arena *arena, __attribute__((unused)) int loop)

/* Like ck_assert_msg, which costs a system call even when it passes. */
#define require(condition, ...)                                                                                        \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            ck_abort_msg(__VA_ARGS__);                                                                                 \
    } while (0)

void run_in_arena(void (*body)(ql_arena *, int), int loop);

ql_status parse_dag(ql_arena *arena, const char *text, ql_dag *dag, ql_error *err);
ql_dag dag_from_text(ql_arena *arena, const char *text);
ql_status parse_order(ql_arena *arena, const ql_dag *dag, const char *text, ql_nodes *order, ql_error *err);
ql_nodes order_from_text(ql_arena *arena, const ql_dag *dag, const char *text);

extern const char FIGURE_1[]; /* The DAG of the paper's Table I, with unit sizes. */

/* Has nodes with one to five children, in-place sums, unused leaves, and sizes from 0 up. */
ql_dag random_dag(ql_arena *arena, uint64_t seed, uint32_t contractions);

/* A correlator matrix: a root for each of rows x columns pairs of leaves of size 100, in a shuffled order. */
ql_dag matrix_dag(ql_arena *arena, uint32_t rows, uint32_t columns);

/* A factored plan: `sums` in-place chains that each add up products of the same `terms` tensors of size 100, and a root
 * for each pair of sums. Each sum lacks a random quarter of the terms, so few lie in the same trees. */
ql_dag factored_dag(ql_arena *arena, uint32_t sums, uint32_t terms);

void require_valid_order(ql_arena *arena, const ql_dag *dag, ql_nodes order);
void mark_tree(const ql_dag *dag, uint32_t root, bool *marks);

/* The sizes of the tensors that have been made or used, and that a contraction which is not `done` still needs. */
int64_t memory_in_use(const ql_dag *dag, const bool *done);

TCase *file_tests(void);
TCase *measure_tests(void);
TCase *published_tests(void);
TCase *auto_tests(void);
TCase *partition_tests(void);

#endif
