#include "operators/group/irreps.h"
#include "tests/support/suite.h"

#include <stdlib.h>

/* How often each irrep occurs in J^P in the first four frames, as TwoHadronsInBox has it (Morningstar et al., Nucl.
 * Phys. B924, 477). NULL where it was not looked up. */
static const struct subduction {
    int j2, parity;
    const char *irreps[4];
} SUBDUCTIONS[] = {
    {0, -1, {"A1u", "A2", "A2", "A2"}},
    {0, 1, {"A1g", "A1", "A1", "A1"}},
    {1, -1, {"G1u", "G1", "G", "G"}},
    {1, 1, {"G1g", "G1", "G", "G"}},
    {2, -1, {"T1u", "A1 E", "A1 B1 B2", "A1 E"}},
    {2, 1, {"T1g", "A2 E", "A2 B1 B2", "A2 E"}},
    {3, -1, {"Hu", "G1 G2", "2G", "G F1 F2"}},
    {3, 1, {"Hg", "G1 G2", "2G", "G F1 F2"}},
    {4, -1, {"Eu T2u", "A2 B1 B2 E", "A1 2A2 B1 B2", "A2 2E"}},
    {4, 1, {"Eg T2g", "A1 B1 B2 E", "2A1 A2 B1 B2", "A1 2E"}},
    {5, -1, {"G2u Hu", "G1 2G2", "3G", "2G F1 F2"}},
    {5, 1, {"G2g Hg", "G1 2G2", "3G", "2G F1 F2"}},
    {6, -1, {"A2u T1u T2u", "A1 B1 B2 2E", "2A1 A2 2B1 2B2", "2A1 A2 2E"}},
    {6, 1, {"A2g T1g T2g", "A2 B1 B2 2E", "A1 2A2 2B1 2B2", "A1 2A2 2E"}},
    {7, -1, {"G1u G2u Hu", "2G1 2G2", "4G", "3G F1 F2"}},
    {7, 1, {"G1g G2g Hg", "2G1 2G2", "4G", "3G F1 F2"}},
    {8, -1, {"A1u Eu T1u T2u", "A1 2A2 B1 B2 2E", "2A1 3A2 2B1 2B2", "A1 2A2 3E"}},
    {8, 1, {"A1g Eg T1g T2g", "2A1 A2 B1 B2 2E", "3A1 2A2 2B1 2B2", "2A1 A2 3E"}},
    {9, -1, {"G1u 2Hu", "3G1 2G2", "5G", "3G 2F1 2F2"}},
    {9, 1, {"G1g 2Hg", "3G1 2G2", "5G", "3G 2F1 2F2"}},
    {10, -1, {"Eu 2T1u T2u", "2A1 A2 B1 B2 3E", "3A1 2A2 3B1 3B2", "2A1 A2 4E"}},
    {10, 1, {"Eg 2T1g T2g", "A1 2A2 B1 B2 3E", "2A1 3A2 3B1 3B2", "A1 2A2 4E"}},
    {11, -1, {"G1u G2u 2Hu", "3G1 3G2", "6G", "4G 2F1 2F2"}},
    {11, 1, {"G1g G2g 2Hg", "3G1 3G2", "6G", "4G 2F1 2F2"}},
    {12, -1, {"A1u A2u Eu T1u 2T2u", "A1 2A2 2B1 2B2 3E", "3A1 4A2 3B1 3B2", "2A1 3A2 4E"}},
    {12, 1, {"A1g A2g Eg T1g 2T2g", "2A1 A2 2B1 2B2 3E", "4A1 3A2 3B1 3B2", "3A1 2A2 4E"}},
    {13, -1, {"G1u 2G2u 2Hu", "3G1 4G2", "7G", "5G 2F1 2F2"}},
    {13, 1, {"G1g 2G2g 2Hg", "3G1 4G2", "7G", "5G 2F1 2F2"}},
    {14, -1, {"A2u Eu 2T1u 2T2u", "2A1 A2 2B1 2B2 4E", NULL, NULL}},
    {14, 1, {"A2g Eg 2T1g 2T2g", "A1 2A2 2B1 2B2 4E", "3A1 4A2 4B1 4B2", "2A1 3A2 5E"}},
    {15, 1, {"G1g G2g 3Hg", "4G1 4G2", "8G", "5G 3F1 3F2"}},
    {16, 1, {"A1g 2Eg 2T1g 2T2g", "3A1 2A2 2B1 2B2 4E", NULL, NULL}},
};
static const ql_momentum FRAMES[] = {{{0, 0, 0}}, {{0, 0, 1}}, {{0, 1, 1}}, {{1, 1, 1}},
                                     {{0, 1, 2}}, {{1, 1, 2}}, {{2, 2, 1}}, {{1, 2, 3}}};

/* Runs `check` on the little group of FRAMES[frame]. */
typedef struct trial {
    void (*check)(ql_arena *arena, const ql_little_group *little, int frame);
    int frame;
} trial;

static ql_status run_trial(ql_arena *arena, void *context, ql_error *err)
{
    (void)err;
    const trial *t = context;
    ql_cubic_group group;
    ql_cubic_group_init(&group);
    t->check(arena, ql_little_group_of(arena, &group, FRAMES[t->frame]), t->frame);
    return QL_OK;
}

static void in_frame(trial t)
{
    ql_arena *arena = ql_arena_create();
    ql_error err;
    assert_ok(ql_arena_run(arena, run_trial, &t, &err), err);
    ql_arena_destroy(arena);
}

static void check_subductions(ql_arena *arena, const ql_little_group *little, int frame)
{
    for (const struct subduction *row = SUBDUCTIONS; row < SUBDUCTIONS + QL_COUNT(SUBDUCTIONS); row++) {
        int states = 0;
        for (const char *at = row->irreps[frame]; at && *at;) {
            char *name;
            int count = (int)strtol(at, &name, 10), length = (int)strcspn(name, " ");
            const ql_irrep *irrep = ql_irrep_named(little, ql_arena_printf(arena, "%.*s", length, name));
            count = name == at ? 1 : count;
            ck_assert_ptr_nonnull(irrep);
            ck_assert_int_eq(ql_subduction_count(little, irrep, row->j2, row->parity), count);
            states += count * irrep->dimension;
            at = name + length + (name[length] == ' ');
        }
        ck_assert(!row->irreps[frame] || states == row->j2 + 1);
    }
}

START_TEST(spins_subduce_as_published)
{
    in_frame((trial){check_subductions, _i});
}
END_TEST

static int product_of(const ql_little_group *little, int a, int b)
{
    ql_quaternion q = ql_quaternion_product(little->elements[a].turn, little->elements[b].turn);
    for (int g = 0; g < little->order; g++) {
        ql_quaternion r = little->elements[g].turn;
        if (q.w * r.w + q.x * r.x + q.y * r.y + q.z * r.z > 0.999 &&
            little->elements[g].sign == little->elements[a].sign * little->elements[b].sign)
            return g;
    }
    ck_abort_msg("the little group is not closed");
}

/* The largest element of D(a) D(b) - D(ab). */
static double product_error(const ql_irrep *irrep, int a, int b, int ab)
{
    double worst = 0;
    for (int i = 0, n = irrep->dimension; i < n * n; i++) {
        ql_complex difference = ql_irrep_entry(irrep, ab, i / n, i % n);
        for (int k = 0; k < n; k++)
            difference -= ql_irrep_entry(irrep, a, i / n, k) * ql_irrep_entry(irrep, b, k, i % n);
        worst = fmax(worst, cabs(difference));
    }
    return worst;
}

static ql_complex character(const ql_irrep *irrep, int g)
{
    ql_complex trace = 0;
    for (int row = 0; row < irrep->dimension; row++)
        trace += ql_irrep_entry(irrep, g, row, row);
    return trace;
}

static void check_irreps(ql_arena *arena, const ql_little_group *little, int frame)
{
    (void)arena, (void)frame;
    const ql_irrep *end = little->irreps + little->irrep_count;
    double worst = 0;
    for (int a = 0; a < little->order; a++)
        for (int b = 0; b < little->order; b++) {
            int ab = product_of(little, a, b);
            for (const ql_irrep *irrep = little->irreps; irrep < end; irrep++)
                worst = fmax(worst, product_error(irrep, a, b, ab));
        }
    int squares = 0;
    for (const ql_irrep *one = little->irreps; one < end; one++) {
        squares += one->dimension * one->dimension;
        for (const ql_irrep *other = little->irreps; other < end; other++) {
            ql_complex overlap = 0;
            for (int g = 0; g < little->order; g++)
                overlap += conj(character(one, g)) * character(other, g) / little->order;
            worst = fmax(worst, cabs(overlap - (one == other)));
        }
    }
    ck_assert_double_lt(worst, 1e-13);
    ck_assert_int_eq(squares, little->order);
}

START_TEST(irreps_are_homomorphisms_orthogonal_and_complete)
{
    in_frame((trial){check_irreps, _i});
}
END_TEST

/* The largest element of g v_row - sum_r v_r D_r,row(g), for the rows v of one occurrence. */
static double turning_error(const ql_little_group *little, const ql_irrep *irrep, int j2, const ql_complex *v)
{
    double worst = 0;
    int size = j2 + 1;
    for (int g = 0; g < little->order; g++) {
        ql_complex d[QL_MAX_COMPONENTS * QL_MAX_COMPONENTS];
        ql_cubic_spin_matrix(&little->elements[g], j2, -1, d);
        for (int i = 0; i < irrep->dimension * size; i++) {
            ql_complex difference = 0;
            for (int k = 0; k < size; k++)
                difference += d[i % size * size + k] * v[i / size * size + k];
            for (int r = 0; r < irrep->dimension; r++)
                difference -= v[r * size + i % size] * ql_irrep_entry(irrep, g, r, i / size);
            worst = fmax(worst, cabs(difference));
        }
    }
    return worst;
}

static void check_vectors(ql_arena *arena, const ql_little_group *little, int frame)
{
    (void)frame;
    for (int j2 = 0; j2 <= 8; j2++) {
        double weight = 0;
        for (const ql_irrep *irrep = little->irreps; irrep < little->irreps + little->irrep_count; irrep++) {
            const ql_complex *v = ql_subduction_vectors(arena, little, irrep, j2, -1);
            for (int n = ql_subduction_count(little, irrep, j2, -1); n > 0; n--) {
                ck_assert_double_lt(turning_error(little, irrep, j2, v), 1e-12);
                for (int i = 0; i < irrep->dimension * (j2 + 1); i++, v++)
                    weight += creal(conj(*v) * *v);
            }
        }
        ck_assert_double_eq_tol(weight, j2 + 1, 1e-12);
    }
}

START_TEST(subduced_states_turn_as_their_irreps)
{
    in_frame((trial){check_vectors, _i});
}
END_TEST

/* D^a x D^b, coupled to j, is D^j. */
START_TEST(clebsch_gordan_coefficients_couple_wigner_matrices)
{
    enum { A = 3, B = 4 };
    ql_quaternion q = ql_turn(1.1, 1, -2, 3);
    ql_complex a[(A + 1) * (A + 1)], b[(B + 1) * (B + 1)], d[QL_MAX_COMPONENTS * QL_MAX_COMPONENTS];
    int j2 = 2 * _i + 1;
    ql_wigner_d(A, q, a);
    ql_wigner_d(B, q, b);
    ql_wigner_d(j2, q, d);
    for (int i = 0; i < (j2 + 1) * (j2 + 1); i++) {
        ql_complex sum = 0;
        for (int k = 0; k < (int)QL_COUNT(a); k++)
            for (int l = 0; l < (int)QL_COUNT(b); l++)
                sum += ql_clebsch_gordan(A, A - k / (A + 1) * 2, B, B - l / (B + 1) * 2, j2, j2 - i / (j2 + 1) * 2) *
                       ql_clebsch_gordan(A, A - k % (A + 1) * 2, B, B - l % (B + 1) * 2, j2, j2 - i % (j2 + 1) * 2) *
                       a[k] * b[l];
        ck_assert_double_lt(cabs(sum - d[i]), 1e-13);
    }
    ck_assert_double_eq_tol(ql_clebsch_gordan(2, 2, 1, -1, 1, 1), sqrt(2.0 / 3), 1e-15);
    ck_assert_double_eq_tol(ql_clebsch_gordan(2, 0, 2, 2, 2, 2), -sqrt(0.5), 1e-15);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("group");
    TCase *tests = tcase_create("group");
    tcase_add_loop_test(tests, spins_subduce_as_published, 0, 4);
    tcase_add_loop_test(tests, irreps_are_homomorphisms_orthogonal_and_complete, 0, QL_COUNT(FRAMES));
    tcase_add_loop_test(tests, subduced_states_turn_as_their_irreps, 0, QL_COUNT(FRAMES));
    tcase_add_loop_test(tests, clebsch_gordan_coefficients_couple_wigner_matrices, 0, 4);
    suite_add_tcase(suite, tests);
    return suite;
}
