/* Fusing sums into traces keeps every value, and is done only where it gains. */
#include "base/hash.h"
#include "lower/fuse.h"
#include "tests/cpu/random_plan.h"
#include "tests/memory/arena_test.h"

enum { SPINS = 4, BLOCK = 3, ELEMENTS = SPINS * SPINS * BLOCK, SOURCES = 4, SUMS = 12 };

/* The ways to copy a quarter of a sum, a trace, and a trace that transposes. */
enum { ROW, COLUMN, TRACE = 3, TRANSPOSED_TRACE = 4 };
static const ql_loop loops[] = {{ELEMENTS / SPINS, 1, 1, 0},
                                {SPINS, ELEMENTS / SPINS, ELEMENTS / SPINS, 0},
                                {BLOCK, 1, 1, 0},
                                {ELEMENTS, 0, 1, 1},
                                {SPINS, 0, 1, ELEMENTS / SPINS},
                                {ELEMENTS / SPINS, 0, SPINS, 1}};

typedef struct builder {
    ql_arena *arena;
    uint64_t seed;
    QL_VEC(ql_node) nodes;
    QL_VEC(ql_term) terms;
    QL_VEC(ql_complex) constants;
    ql_ids roots;
} builder;

static uint32_t below(builder *b, uint32_t count)
{
    return (uint32_t)(ql_random(&b->seed) % count);
}

static ql_complex any_number(builder *b)
{
    double real = ql_unit_interval(ql_random(&b->seed));
    return ql_complex_of(real - 0.5, ql_unit_interval(ql_random(&b->seed)) - 0.5);
}

/* A source is two windows long. */
static ql_operand any_operand(builder *b, uint32_t first, uint32_t count)
{
    ql_operand operand = {.node = first + below(b, count)};
    operand.conjugated = below(b, 4) == 0;
    operand.offset = operand.node < SOURCES ? (int64_t)below(b, 2) * ELEMENTS : 0;
    return operand;
}

static void add_node(builder *b, int64_t elements, size_t first_term, int64_t slot)
{
    QL_PUSH(b->arena, &b->nodes,
            (ql_node){QL_NODE_COMPUTED, .elements = elements, .first = (uint32_t)first_term,
                      .count = (uint32_t)(b->terms.count - first_term), .base = QL_NONE, .slot = slot});
}

/* Two gamma matrices, each on the rows or the columns of a source or of one of the first sums. */
static void add_sum(builder *b)
{
    size_t first = b->terms.count;
    for (int summand = 0; summand < 2; summand++) {
        ql_operand x = any_operand(b, 0, b->nodes.count < SOURCES + 2 ? SOURCES : SOURCES + 2);
        uint32_t way = below(b, 2), flip = below(b, SPINS);
        int64_t stride = way == ROW ? ELEMENTS / SPINS : BLOCK;
        for (uint32_t spin = 0; spin < SPINS; spin++)
            QL_PUSH(b->arena, &b->terms,
                    (ql_term){any_number(b),
                              {x.node, x.conjugated, x.offset + (spin ^ flip) * stride},
                              {QL_NONE, false, 0},
                              spin * stride,
                              way,
                              1 + way,
                              summand == 0});
    }
    add_node(b, ELEMENTS, first, -1);
}

static void add_root(builder *b, uint32_t sum, uint32_t way)
{
    size_t first = b->terms.count;
    for (int i = 0; i < 3; i++) {
        ql_operand left = any_operand(b, sum, 1), right = any_operand(b, 0, SOURCES + SUMS);
        QL_PUSH(b->arena, &b->terms, (ql_term){any_number(b), left, right, i % 2, way, way == TRACE ? 1 : 2, i < 2});
    }
    QL_PUSH(b->arena, &b->roots, (uint32_t)b->nodes.count);
    add_node(b, 2, first, 2 * ((int64_t)b->roots.count - 1));
}

static ql_plan plan_of_sums(builder *b, uint32_t roots, bool with_transposed_trace)
{
    for (uint32_t source = 0; source < SOURCES; source++) {
        QL_PUSH(b->arena, &b->nodes,
                (ql_node){QL_NODE_CONSTANT, .elements = (int64_t)2 * ELEMENTS, .first = source * 2 * ELEMENTS,
                          .count = 2 * ELEMENTS, .base = QL_NONE, .slot = -1});
        for (int i = 0; i < 2 * ELEMENTS; i++)
            QL_PUSH(b->arena, &b->constants, any_number(b));
    }
    for (int i = 0; i < SUMS; i++)
        add_sum(b);
    for (uint32_t i = 0; i < roots; i++)
        add_root(b, SOURCES + i % SUMS, with_transposed_trace && i == roots - 1 ? TRANSPOSED_TRACE : TRACE);
    return (ql_plan){.constants = b->constants.items,
                     .loops = loops,
                     .terms = b->terms.items,
                     .nodes = b->nodes.items,
                     .constant_count = b->constants.count,
                     .loop_count = QL_COUNT(loops),
                     .term_count = b->terms.count,
                     .node_count = b->nodes.count};
}

static int count_sums(const ql_plan *plan)
{
    int count = 0;
    for (size_t i = 0; i < plan->node_count; i++)
        count += plan->nodes[i].kind == QL_NODE_COMPUTED && plan->nodes[i].elements == ELEMENTS;
    return count;
}

ARENA_TEST(fused_traces_keep_their_values_and_only_sums_with_other_uses_stay)
{
    builder b = {.arena = arena, .seed = (uint64_t)round};
    bool transposes = round % 2;
    ql_plan plan = plan_of_sums(&b, SUMS, transposes);
    ql_fused_plan fused;
    ck_assert(ql_fuse_sums(arena, &plan, ql_nodes_of(&b.roots), (ql_fusing){1e6, 1}, &fused));
    ck_assert(transposes ? count_sums(&fused.plan) > 0 && count_sums(&fused.plan) < SUMS
                         : count_sums(&fused.plan) == 0);

    ql_complex **before = evaluate_plainly(arena, &plan), **after = evaluate_plainly(arena, &fused.plan);
    ck_assert_uint_eq(fused.roots.count, b.roots.count);
    for (size_t i = 0; i < b.roots.count; i++) {
        uint32_t old = b.roots.items[i], root = fused.roots.items[i];
        ck_assert_int_eq(fused.plan.nodes[root].slot, plan.nodes[old].slot);
        ck_assert_double_lt(cabs(after[root][0] - before[old][0]) + cabs(after[root][1] - before[old][1]), 1e-13);
    }
}

ARENA_TEST(nothing_is_fused_where_flops_are_dear_or_the_sums_are_small)
{
    builder b = {.arena = arena};
    ql_plan plan = plan_of_sums(&b, SUMS, false);
    ql_fused_plan fused;
    ck_assert(!ql_fuse_sums(arena, &plan, ql_nodes_of(&b.roots), (ql_fusing){5, 1}, &fused));
    ck_assert(!ql_fuse_sums(arena, &plan, ql_nodes_of(&b.roots), (ql_fusing){1e6, ELEMENTS + 1}, &fused));
}

ARENA_TEST(nothing_is_fused_where_the_tables_would_outgrow_the_sums)
{
    builder b = {.arena = arena};
    ql_plan plan = plan_of_sums(&b, 2000, false);
    ql_fused_plan fused;
    ck_assert(!ql_fuse_sums(arena, &plan, ql_nodes_of(&b.roots), (ql_fusing){1e6, 1}, &fused));
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("fuse");
    TCase *tests = tcase_create("fuse");
    tcase_add_loop_test(tests, fused_traces_keep_their_values_and_only_sums_with_other_uses_stay, 0, 30);
    tcase_add_test(tests, nothing_is_fused_where_flops_are_dear_or_the_sums_are_small);
    tcase_add_test(tests, nothing_is_fused_where_the_tables_would_outgrow_the_sums);
    suite_add_tcase(suite, tests);
    return suite;
}
