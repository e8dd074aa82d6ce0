/* What the planner is promised about diagrams, and values that can be worked out by hand. */
#include "tests/data/folder.h"
#include "tests/language/expand.h"

#include <math.h>
#include <stdio.h>

#define JOB                                                                                                            \
    "time: {extent: 4, sources: [0, 3], separations: -1..2}\n"                                                         \
    "quarks: {u: tau, d: tau}\n"                                                                                       \
    "tensors:\n"                                                                                                       \
    "  tau(to, from): {random: 1, shape: [4, 4, 3, 3]}\n"                                                              \
    "  phi(p, t): {random: 2, shape: [3, 3]}\n"                                                                        \
    "  V(t): {random: 3, shape: [3, 20]}\n"                                                                            \
    "  lost(t): {file: nowhere.npy}\n"                                                                                 \
    "define:\n"                                                                                                        \
    "  pi(p, t): dbar(t)[a,i] g5[a,b] phi(p,t)[i,j] u(t)[b,j]\n"

static const struct {
    const char *formula;
    double real, imaginary;
} CONSTANTS[] = {
    {"sqrt(-4) + sqrt(conj(-9)) + sqrt(-(1))", 0, 6},
    {"49/49 - 1", 0, 0},
    {"1e-400 + 0.000000000000000000000000000001e30", 1, 0},
    {"sum(k in 1..3) k k + 1", 15, 0},
    {"2 mean(k in 1, 4) sqrt(k) / k", 1.5, 0},
    {"sum(distinct a, b, c in 1..4) a (b + 1i c)", 140, 140},
    {"sum(a in 1..2; b in 10..30 step 10) a b", 180, 0},
    {"mean(n in 0..1; k in ragged(n)) k", 3, 0},
    {"mean(n in 0..1) mean(k in ragged(n)) k", 4, 0},
    {"unit[a,a] + Pplus[a,a] + 1i Pminus[a,b] Pminus[b,a] + Pplus[a,b] Pminus[b,a]", 6, 2},
    {"sum(mu in 1..4) C[a,b] g(mu)[b,c] conj(C[d,c]) conj(g(mu)[d,a])", -16, 0}, /* C g C^-1 = -g^T */
    {"Gamma(15)[a,b] g5[b,a] + 1i Gamma(10)[a,b] conj(C[a,b])", 4, 4},
    {"sum(n in 0..15; m in 0..15) Gamma(n)[a,b] conj(Gamma(m)[a,b])", 64, 0},
};

START_TEST(constant_has_its_value_in_both_bases)
{
    for (int basis = 0; basis < 2; basis++) {
        char text[256];
        snprintf(text, sizeof text, "spin: %s\nsets:\n  ragged(n): {0: 6, 1: 1..3}\ncorrelators:\n  c: %s\n",
                 basis ? "dirac-pauli" : "degrand-rossi", CONSTANTS[_i].formula);
        expanded e;
        expand(&e, text);
        ql_complex value = evaluate(&e, 0)[0];
        ck_assert_msg(value == ql_complex_of(CONSTANTS[_i].real, CONSTANTS[_i].imaginary), "%s gives %g%+gi",
                      CONSTANTS[_i].formula, creal(value), cimag(value));
        release(&e);
    }
}
END_TEST

START_TEST(own_names_outrank_all_additions)
{
    expanded e;
    expand(&e, "tensors: {C: {values: 2}, sum: {values: 3}, in: {values: 5}}\n"
               "define:\n  unit(k): 7\n  mean: 11\n  g: 13\n  f(C): C\n"
               "correlators:\n  c: f(9) sum (in) unit(0) mean (g)\n");
    ck_assert(evaluate(&e, 0)[0] == 2 * 3 * 5 * 7 * 11 * 13);
    release(&e);
}
END_TEST

static const struct {
    const char *key;
    ql_dependence dependence;
    int64_t at_3_and_2; /* t0 = 3 and dt = 2, modulo 4. */
} KEYS[] = {
    {"t-t0-dt+5", QL_ON_NOTHING, 1},
    {"t-dt+2", QL_ON_SOURCE, 1},
    {"t0//2", QL_ON_SOURCE, 1},
    {"2*t-1", QL_ON_SINK, 1},
    {"t%2", QL_ON_SINK, 1},
    {"t%4//2", QL_ON_SINK, 0},
    {"t//2", QL_ON_PAIR, 2},
    {"t%3", QL_ON_PAIR, 2},
    {"dt", QL_ON_PAIR, 2},
    {"-t//2", QL_ON_PAIR, 1},
    {"t//2*2+t%2-t", QL_ON_NOTHING, 0},
    {"t0//2-(t//3)*3+t//4", QL_ON_PAIR, 3},
};

START_TEST(key_has_its_value_and_dependence)
{
    char text[512];
    snprintf(text, sizeof text, JOB "correlators:\n  c: V(%s)[0,0]\n", KEYS[_i].key);
    expanded e;
    expand(&e, text);
    const ql_diagrams *d = &e.expansion.diagrams;
    ck_assert_uint_eq(d->tensor_count, 1);
    ck_assert_int_eq(d->tensors->dependence, KEYS[_i].dependence);
    ql_key_value key = ql_key_select(d->keys, d->tensors->keys[0], (ql_pair){3, 2}, 4);
    ck_assert(key.is_time);
    ck_assert_int_eq(key.value, KEYS[_i].at_3_and_2);
    release(&e);
}
END_TEST

START_TEST(momenta_share_one_contraction)
{
    expanded e;
    expand(&e, JOB "correlators:\n  c:\n    rows:\n      for: n in 1..5\n"
                   "      formula: sum(p in 1..3) pi(n*p,t) pi(-p,t) pi(0,t)\n");
    const ql_diagrams *d = &e.expansion.diagrams;
    ck_assert_uint_eq(d->contraction_count, 1);
    ck_assert_uint_eq(d->contractions->network_count, 4); /* Of 36, since the pions are identical. */
    ck_assert_uint_eq(d->operator_count, 5 + 5);
    ck_assert_uint_eq(d->operators->term_count, 3);
    ck_assert_double_eq(e.expansion.pairings, 15 * 15 * 36);
    ck_assert_ptr_null(tensor_called(&e, "boundary(t)")); /* Its six copies cancel. */
    release(&e);
}
END_TEST

START_TEST(network_has_one_sign_at_most)
{
    expanded e;
    expand(&e, JOB "correlators:\n  c: boundary(t0+1) boundary(t0+4) u(t)[0,0] ubar(t0)[0,0]\n");
    const ql_network *network = e.expansion.diagrams.contractions->networks;
    ck_assert_uint_eq(network->factor_count, 2);
    ck_assert(network->coefficient * e.expansion.diagrams.operators->terms->coefficient == -1);
    ck_assert_int_eq(tensor_called(&e, "boundary(t,t0+1)")->dependence, QL_ON_PAIR);
    release(&e);
}
END_TEST

static const struct {
    const char *definition, *correlator;
    bool is_kept;
} TREATMENTS[] = {
    {"[i,j]: conj(V(t)[i,x]) V(t)[j,x]", "X(t)[i,i]", true},
    {"[i,j]: phi(0,t)[i,j] + phi(1,t)[j,i]", "X(t)[i,i]", true},
    {"[a,b]: g1[a,b] + g2[a,b]", "X(t)[a,a]", true},
    {": 1 + boundary(t)", "X(t)", true},
    {"[i,j]: phi(0,t)[j,i]", "X(t)[i,i]", false},
    {"[a,b,i,j]: g5[a,b] phi(0,t)[i,j]", "X(t)[a,a,i,i]", false},
    {"[a,b,i,j]: sum(m in 1..3) g(m)[a,b] phi(m,t)[i,j]", "X(t)[a,b,i,j] X(t)[b,a,j,i]", false},
    {"[a,b,i,j]: sum(m in 1..5) g(m)[a,b] phi(m,t)[i,j]", "X(t)[a,b,i,j] X(t)[b,c,j,k] X(t)[c,d,k,l] X(t)[d,a,l,i]",
     true},
};

START_TEST(definition_is_kept_only_where_that_pays)
{
    char text[1024];
    snprintf(text, sizeof text, JOB "  X(t)%s\ncorrelators:\n  c: %s\n", TREATMENTS[_i].definition,
             TREATMENTS[_i].correlator);
    expanded e;
    expand(&e, text);
    const ql_tensor *kept = tensor_called(&e, "X(t)");
    ck_assert_int_eq(kept && kept->kind == QL_TENSOR_DEFINED, TREATMENTS[_i].is_kept);
    release(&e);
}
END_TEST

START_TEST(definitions_stay_kept_where_opening_makes_too_many_diagrams)
{
    expanded e;
    expand(&e, JOB "  X(p, t)[a,b,i,j]: sum(m in 1..4) g(m)[a,b] phi(m+p,t)[i,j]\n"
                   "  op(p, t): dbar(t)[a,i] X(p,t)[a,b,i,j] u(t)[b,j]\n"
                   "correlators:\n  c:\n    rows:\n      for: p in 1..20\n"
                   "      formula: op(p,t) op(-p,t) pi(0,t)\n");
    ck_assert_ptr_nonnull(tensor_called(&e, "X(1,t)"));
    ck_assert_double_eq(e.expansion.pairings, 20 * 20 * 36 + 2 * 40 * 4);
    release(&e);
}
END_TEST

START_TEST(doubling_definitions_stay_small)
{
    enum { LEVELS = 100 };
    static char text[LEVELS * 64];
    char *end = text + sprintf(text,
                               "time: {extent: 2}\ntensors:\n  one(t): {values: [1, 1]}\n"
                               "correlators: {c: p%d(t) s%d(t)}\ndefine:\n  p0(t): one(t)\n  s0(t): one(t)\n",
                               LEVELS, LEVELS);
    for (int i = 0; i < LEVELS; i++)
        end += sprintf(end, "  p%d(t): p%d(t) p%d(t)\n  s%d(t): s%d(t) + s%d(t)\n", i + 1, i, i, i + 1, i, i);
    expanded e;
    expand(&e, text);
    ck_assert(evaluate(&e, 0)[0] == ldexp(1, LEVELS));
    release(&e);
}
END_TEST

START_TEST(tensors_that_no_diagram_needs_may_be_missing)
{
    expanded e;
    expand(&e, JOB "  idle(t): lost(t)\ncorrelators:\n  c: pi(0,t) adj(pi(0,t0)) + lost(t)[i,i] pi(1,t)\n");
    ck_assert_ptr_null(tensor_called(&e, "lost(t)"));
    ck_assert_ptr_null(tensor_called(&e, "phi(1,t)"));
    ck_assert_str_eq(e.warnings, "");
    release(&e);
}
END_TEST

/* The lengths of a field's indices are first asked of P(t,t0), which is missing here. */
START_TEST(shape_that_turns_up_late_is_checked_and_used)
{
#define LATE                                                                                                           \
    "time: {extent: 4, separations: 3}\nquarks: {q: P}\ntensors:\n  v: {values: [1, 2]}\n"                             \
    "  P(to, from): {values: [[[[[[5]]]]], [[[[[7]]]]]]}\ncorrelators:\n  c[a]: q(t0+1)[a,i] qbar(t0)[0,i]"
    expanded e;
    expand(&e, LATE);
    ck_assert_int_eq(e.expansion.correlators->axes->length, 1);
    ck_assert(evaluate(&e, 0)[0] == 7);
    release(&e);
    expand_bytes(&e, LATE " v[i]", strlen(LATE " v[i]"), NULL);
    ck_assert_int_eq(e.status, QL_ERR_INPUT);
    assert_mentions(e.err.message, "the index `i`");
    release(&e);
}
END_TEST

static const struct {
    const char *formula, *warning;
} WARNINGS[] = {
    {"phi(0,t)[i,j] phi(1,t)[j,k]", "job.yaml:11:6: the index `i` appears only once"},
    {"phi(0,t)[i,j] (phi(1,t)[j,i] + 1)", "the index `j` appears only once"},
    {"phi(0,t)[i,i] adj(phi(1,t)[i,i])", "the index `i` is used twice inside parentheses"},
    {"pi(0,t) pi(0,t0)", "job.yaml:11:3: `c` is written as zeros"},
    {"phi(0,t)[i,j] (phi(1,t)[j,i] + phi(2,t)[i,j]) + conj(phi(0,t)[i,i])", NULL},
    {"sum(p in 0..1) phi(p,t)[i,i] phi(1,t)[i,i]", NULL},
};

START_TEST(likely_slips_are_warned_of)
{
    char text[512];
    snprintf(text, sizeof text, JOB "correlators:\n  c: %s\n", WARNINGS[_i].formula);
    expanded e;
    expand(&e, text);
    if (WARNINGS[_i].warning)
        assert_mentions(e.warnings, WARNINGS[_i].warning);
    else
        ck_assert_str_eq(e.warnings, "");
    release(&e);
}
END_TEST

START_TEST(matrix_keeps_its_names_and_axes)
{
    expanded e;
    expand(&e, JOB "correlators:\n  m{n:02d}:\n    for: n in 3, 1\n    rows[a]:\n      plain: u(t)[a,0]\n"
                   "      r{n}_{i}: {for: i in -1..0, formula: \"i u(t)[a,1]\"}\n");
    ck_assert_uint_eq(e.expansion.correlator_count, 2);
    const ql_correlator *m = &e.expansion.correlators[1];
    ck_assert_str_eq(m->name, "m01");
    ck_assert_int_eq(m->rank, 4);
    ck_assert_str_eq(m->axes[0].names[0], "plain");
    ck_assert_str_eq(m->axes[1].names[1], "r1_-1");
    ck_assert_str_eq(m->axes[3].label, "a'");
    ck_assert_int_eq(e.expansion.diagrams.value_count, 2 * 3 * 3 * 4 * 4);
    release(&e);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("wick");
    TCase *tests = case_in_empty_folder(suite);
    tcase_add_loop_test(tests, constant_has_its_value_in_both_bases, 0, QL_COUNT(CONSTANTS));
    tcase_add_test(tests, own_names_outrank_all_additions);
    tcase_add_loop_test(tests, key_has_its_value_and_dependence, 0, QL_COUNT(KEYS));
    tcase_add_test(tests, momenta_share_one_contraction);
    tcase_add_test(tests, network_has_one_sign_at_most);
    tcase_add_loop_test(tests, definition_is_kept_only_where_that_pays, 0, QL_COUNT(TREATMENTS));
    tcase_add_test(tests, definitions_stay_kept_where_opening_makes_too_many_diagrams);
    tcase_add_test(tests, doubling_definitions_stay_small);
    tcase_add_test(tests, tensors_that_no_diagram_needs_may_be_missing);
    tcase_add_test(tests, shape_that_turns_up_late_is_checked_and_used);
    tcase_add_loop_test(tests, likely_slips_are_warned_of, 0, QL_COUNT(WARNINGS));
    tcase_add_test(tests, matrix_keeps_its_names_and_axes);
    return suite;
}
