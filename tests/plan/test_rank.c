#include "plan/factor/row_basis.h"
#include "tests/plan/planned.h"

enum { SIDE = 6 };

typedef struct example {
    double rows[SIDE][SIDE];
    size_t basis_rows; /* 0 for any number. */
} example;

static const example examples[] = {
    {{{1, 2, 0}, {-3, -6, 0}, {0, 0, 0}}, 1},
    {{{1, 0, 1}, {0, 1, 1}, {1, 1, 2}}, 2},
    {{{1, 1, 2}, {1, 0, 1}, {0, 1, 1}}, 2},
    {{{1e-20, 0, 1e-20}, {0, 1e20, 1e20}, {1, 1, 2}}, 2},
    {{{1, 2, 0, 0}, {1, 2, 3, 3}, {1, 2, 1e-9, 1e-9}, {0, 0, 1, 1}}, 2},
    {{{1, 1, 1}, {1, 2, 3}, {2, 3, 4}, {3, 5, 7}}, 2},
    {{{1, 0, 1}, {0, 1, 1}, {1, 1, 2 + 1e-12}}, 3}, /* Nearly dependent is not dependent. */
    {{{1, 0, 1}, {0, 1, 1}, {1, -1, 0}}, 3},        /* The last row would come back as (x + z) - (y + z). */
    {{{1, -1, 0, 0}, {1, 0, 1, 0}, {0, 1, 1, 0}, {1, -1, 0, 1}, {0, 0, 0, 1}}, 4},
};

static ql_status factorise_example(ql_arena *arena, void *context, ql_error *err)
{
    (void)err;
    const example *e = context;
    ql_matrix matrix = {0};
    for (size_t row = 0; row < SIDE; row++) {
        for (size_t column = 0; column < SIDE; column++)
            if (e->rows[row][column] != 0)
                QL_PUSH(arena, &matrix.weights, (ql_weight){column, e->rows[row][column]});
        ql_matrix_end_row(arena, &matrix);
    }
    ql_factorisation f = ql_factorise(arena, &(ql_core_cache){.arena = arena}, &matrix, true);
    if (e->basis_rows)
        ck_assert_uint_eq(f.basis.ends.count, e->basis_rows);
    for (size_t row = 0; row < SIDE; row++) {
        ql_complex back[SIDE] = {0};
        double terms[SIDE] = {0};
        ql_vector mix = ql_matrix_row(&f.mix, row);
        for (size_t k = 0; k < mix.count; k++) {
            ql_vector basis = ql_matrix_row(&f.basis, mix.items[k].key);
            for (size_t i = 0; i < basis.count; i++) {
                back[basis.items[i].key] += mix.items[k].value * basis.items[i].value;
                terms[basis.items[i].key] += cabs(mix.items[k].value * basis.items[i].value);
            }
        }
        for (size_t column = 0; column < SIDE; column++) {
            double size = fabs(e->rows[row][column]);
            ck_assert(cabs(back[column] - e->rows[row][column]) <= 4e-14 * size);
            ck_assert(terms[column] <= QL_MOST_GROWTH * 1.001 * size);
        }
    }
    return QL_OK;
}

static void check_example(example e)
{
    ql_arena *arena = ql_arena_create();
    ql_error err;
    assert_ok(ql_arena_run(arena, factorise_example, &e, &err), err);
    ql_arena_destroy(arena);
}

START_TEST(a_basis_is_as_short_as_accuracy_allows)
{
    check_example(examples[_i]);
}
END_TEST

START_TEST(no_entry_of_a_matrix_of_low_rank_comes_from_much_larger_terms)
{
    uint64_t state = 1;
    for (int trial = 0; trial < 2000; trial++) {
        example e = {0};
        for (int k = 0; k < 2 + trial % 3; k++) {
            double lines[2][SIDE];
            for (int i = 0; i < 2 * SIDE; i++)
                lines[i / SIDE][i % SIDE] = ((double)(ql_random(&state) % 5) - 2) * (trial % 2 && i % 5 == k ? 64 : 1);
            for (int i = 0; i < SIDE * SIDE; i++)
                e.rows[i / SIDE][i % SIDE] += lines[0][i / SIDE] * lines[1][i % SIDE];
        }
        check_example(e);
    }
}
END_TEST

TCase *rank_tests(void)
{
    TCase *tests = tcase_create("rank");
    tcase_add_loop_test(tests, a_basis_is_as_short_as_accuracy_allows, 0, QL_COUNT(examples));
    tcase_add_test(tests, no_entry_of_a_matrix_of_low_rank_comes_from_much_larger_terms);
    return tests;
}
