/* Each rewrite saves the work that it should. The property test checks the numbers. */
#include "tests/plan/planned.h"

#include <stdio.h>

enum { N = 10, N2 = N * N, N3 = N * N * N, N4 = N2 * N2 };

#define TENSORS                                                                                                        \
    "time: {extent: 16, sources: 0..3, separations: 1..4}\n"                                                           \
    "tensors:\n"                                                                                                       \
    "  A(n): {random: 1, shape: [10, 10]}\n"                                                                           \
    "  B(n): {random: 2, shape: [10, 10]}\n"                                                                           \
    "  v(n): {random: 3, shape: [10]}\n"                                                                               \
    "  phi(n, t): {random: 4, shape: [10, 10]}\n"                                                                      \
    "  line(to, from): {random: 5, shape: [10, 10]}\n"                                                                 \
    "  tau(to, from): {random: 6, shape: [4, 4, 10, 10]}\n"                                                            \
    "  any: {random: 7, shape: [10, 10, 10]}\n"                                                                        \
    "  odd: {random: 8, shape: [10, 10, 10], antisymmetric: [0, 1, 2]}\n"                                              \
    "  even: {random: 9, shape: [10, 10], symmetric: [0, 1]}\n"                                                        \
    "  upper: {values: [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]}\n"                                    \
    "  parity: {values: [[1, 0, -1, 0], [0, 1, 0, -1], [-1, 0, 1, 0], [0, -1, 0, 1]]}\n"                               \
    "correlators:\n"

typedef struct rewrite {
    const char *what, *correlators;
    double products; /* Multiply-adds in products, for one pair. */
} rewrite;

static const rewrite rewrites[] = {
    {"renamed diagrams cancel", "  x: A(0)[i,j] B(0)[j,k] A(1)[k,i] - A(1)[a,b] B(0)[c,a] A(0)[b,c]\n", 0},
    {"a transpose is the same product", "  x[i,k]: A(0)[i,j] B(0)[j,k]\n  y[k,i]: 3 B(0)[j,k] A(0)[i,j]\n", N3},
    {"so is a conjugate", "  x[i,k]: A(0)[i,j] conj(B(0)[j,k])\n  y[i,k]: conj(A(0)[i,j]) B(0)[j,k]\n", N3},
    {"vectors go first", "  x: v(0)[i] A(0)[i,j] A(1)[j,k] A(2)[k,l] v(1)[l]\n", 3 * N2 + N},
    {"both operands are summed first", "  x[i,k]: (A(0)[i,j] + 2 A(1)[i,j]) (B(0)[j,k] - 1e-20 B(1)[j,k])\n", N3},
    {"dependent sums share a basis",
     "  x[i,k]: A(0)[i,j] (B(0)[j,k] + B(2)[j,k] + B(3)[j,k])\n"
     "  y[i,k]: A(0)[i,j] (B(1)[j,k] + B(2)[j,k])\n"
     "  z[i,k]: A(0)[i,j] (B(0)[j,k] + B(1)[j,k] + 2 B(2)[j,k] + B(3)[j,k])\n",
     2 * N3},
    {"but not through a tensor that one of them lacks",
     "  x[i,k]: A(0)[i,j] (B(0)[j,k] + B(2)[j,k])\n"
     "  y[i,k]: A(0)[i,j] (B(1)[j,k] + B(2)[j,k])\n"
     "  z[i,k]: A(0)[i,j] (B(0)[j,k] - B(1)[j,k])\n",
     3 * N3},
    {"permutations are summed first", "  x[i,j,l]: (any[i,j,k] - any[j,i,k] + any[k,i,j]) A(0)[k,l]\n", N4},
    {"a path follows what other diagrams make",
     "  x[i,k]: A(1)[i,j] A(2)[j,k]\n"
     "  y[i,l]: A(0)[i,j] A(1)[j,k] A(2)[k,l]\n"
     "  z[i,l]: A(1)[i,j] A(2)[j,k] conj(B(0)[k,l])\n",
     3 * N3},
    {"gamma matrices are no products", "  x[a,d,i,j]: g1[a,b] g5[b,c] tau(t,t0)[c,e,i,j] g2[e,d]\n", 0},
    {"a projector's zeros remove work", "  x: upper[a,b] tau(t,t0)[b,c,i,j] upper[c,d] conj(tau(t,t0)[a,d,i,j])\n",
     4 * N2},
    {"also in the chiral basis", "  x: parity[a,b] tau(t,t0)[b,c,i,j] parity[c,d] conj(tau(t,t0)[a,d,i,j])\n", 4 * N2},
    {"symmetric against antisymmetric is zero", "  x: odd[i,j,k] even[i,j] v(0)[k]\n", 0},
    {"an antisymmetric tensor's axes are alike", "  x[j,k,l]: odd[i,j,k] A(0)[i,l]\n  y[i,k,l]: odd[i,j,k] A(0)[j,l]\n",
     N4},
};

START_TEST(rewrites_leave_only_the_products_that_are_needed)
{
    char text[2000];
    snprintf(text, sizeof text, TENSORS "%s", rewrites[_i].correlators);
    planned p = plan_job(text, 0);
    ck_assert_msg(planned_products(&p, -1) == rewrites[_i].products, "%s: %g, not %g", rewrites[_i].what,
                  planned_products(&p, -1), rewrites[_i].products);
    planned_values(&p);
    planned_destroy(&p);
}
END_TEST

START_TEST(work_that_depends_on_one_time_is_kept_apart)
{
    planned p = plan_job(TENSORS "  x: phi(0,t)[i,j] phi(1,t)[j,k] line(t,t0)[k,l] phi(0,t0)[l,m] phi(1,t0)[m,n] "
                                 "conj(line(t,t0)[i,n])\n",
                         0);
    ck_assert_double_eq(planned_products(&p, QL_ON_SOURCE), N3);
    ck_assert_double_eq(planned_products(&p, QL_ON_SINK), N3);
    ck_assert_double_eq(planned_products(&p, QL_ON_PAIR), 2 * N3 + N2);
    planned_destroy(&p);
}
END_TEST

START_TEST(a_tiny_difference_between_weights_is_kept)
{
    planned p = plan_job(TENSORS "  whole: v(0)[i] v(1)[i]\n"
                                 "  tiny: 1e-20 v(0)[i] v(1)[i] + v(2)[i] v(1)[i] - v(1)[k] v(2)[k]\n"
                                 "  close: 1.000000000001 v(0)[i] v(1)[i] - v(1)[k] v(0)[k]\n",
                         0);
    const ql_complex *values = planned_values(&p);
    ck_assert_double_eq_tol(creal(values[1] / values[0]), 1e-20, 1e-34);
    ck_assert_double_eq_tol(creal(values[2] / values[0]), 1e-12, 1e-15);
    planned_destroy(&p);
}
END_TEST

static int64_t largest_node(const ql_plan *plan)
{
    int64_t largest = 0;
    for (size_t node = 0; node < plan->node_count; node++)
        largest = QL_MAX(largest, plan->nodes[node].elements);
    return largest;
}

/* Every order of contracting a tetrahedron passes through four indices. */
START_TEST(what_does_not_fit_is_sliced_and_gives_the_same_value)
{
    const char *job = TENSORS "  x: any[a,b,c] conj(any[a,d,e]) any[d,b,f] conj(any[f,e,c])\n";
    planned roomy = plan_job(job, 0), tight = plan_job(job, 6 * N3);
    ck_assert_int_eq(largest_node(&roomy.plan), N4);
    ck_assert_int_eq(largest_node(&tight.plan), N3);
    ql_complex expected = *planned_values(&roomy);
    ck_assert(cabs(*planned_values(&tight) - expected) < 1e-12 * cabs(expected));
    planned_destroy(&roomy);
    planned_destroy(&tight);
}
END_TEST

START_TEST(a_ring_too_long_to_search_is_contracted_greedily)
{
    enum { LENGTH = 150 };
    char text[8000] = "tensors:\n  turn(t): {values: [[[0.6, 0.8], [-0.8, 0.6]]]}\ncorrelators:\n  x:";
    for (int i = 0; i < LENGTH; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), " turn(t)[i%d,i%d]", i, (i + 1) % LENGTH);
    planned p = plan_job(text, 0);
    ck_assert_double_eq_tol(creal(*planned_values(&p)), 2 * creal(cpow(0.6 + 0.8 * I, LENGTH)), 1e-12);
    ck_assert_double_le(planned_work(&p), 8 * LENGTH);
    planned_destroy(&p);
}
END_TEST

START_TEST(tensors_past_two_to_the_31_elements_are_counted_right)
{
    planned p = plan_job("tensors:\n  A(n): {random: 1, shape: [100000, 100000]}\n"
                         "correlators:\n  x: A(0)[i,j] A(1)[j,k] A(2)[k,i]\n",
                         0);
    ck_assert_int_eq(largest_node(&p.plan), 10000000000);
    ck_assert_double_eq(planned_work(&p), 1e15 + 1e10);
    planned_destroy(&p);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("planner");
    tcase_add_loop_test(tests, rewrites_leave_only_the_products_that_are_needed, 0, QL_COUNT(rewrites));
    tcase_add_test(tests, work_that_depends_on_one_time_is_kept_apart);
    tcase_add_test(tests, a_tiny_difference_between_weights_is_kept);
    tcase_add_test(tests, what_does_not_fit_is_sliced_and_gives_the_same_value);
    tcase_add_test(tests, a_ring_too_long_to_search_is_contracted_greedily);
    tcase_add_test(tests, tensors_past_two_to_the_31_elements_are_counted_right);
    Suite *suite = suite_create("plan");
    suite_add_tcase(suite, tests);
    suite_add_tcase(suite, rank_tests());
    return suite;
}
