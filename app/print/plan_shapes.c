#include "app/print/plan_shapes.h"

#include "base/hash.h"
#include "base/text.h"
#include "device/grid.h"

#include <inttypes.h>
#include <stdio.h>

enum { SHAPES_LISTED = 10 };

static const char *const how_often[QL_ON_PAIR + 1] = {"once", "each source", "each sink", "each pair"};

/* Terms of one size and dependence. A sum has only rows. */
typedef struct shape_row {
    struct shape {
        ql_product_size size;
        int64_t dependence;
    } shape;
    int64_t count;
    double flops; /* In the whole job. */
} shape_row;

typedef QL_VEC(shape_row) shape_table;

static struct shape shape_of(const ql_plan *plan, const ql_node *node, const ql_term *term)
{
    if (term->b.node != QL_NONE)
        return (struct shape){ql_product_size_of(term, plan->loops), node->dependence};
    int64_t elements = 1;
    for (uint32_t i = 0; i < term->loop_count; i++)
        elements *= plan->loops[term->first_loop + i].length;
    return (struct shape){{.rows = elements}, node->dependence};
}

static int by_falling_flops(const void *a, const void *b)
{
    const shape_row *x = a, *y = b;
    return x->flops != y->flops ? QL_COMPARE(y->flops, x->flops) : QL_COMPARE(y->count, x->count);
}

static shape_table tabulate_shapes(ql_arena *arena, const ql_plan *plan, const ql_by_dependence *runs)
{
    shape_table table = {0};
    ql_interner shapes = {0};
    for (const ql_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++)
        for (uint32_t i = 0; node->kind == QL_NODE_COMPUTED && i < node->count; i++) {
            const ql_term *term = &plan->terms[node->first + i];
            struct shape shape = shape_of(plan, node, term);
            uint32_t row = ql_intern(arena, &shapes, &shape, sizeof shape);
            if (row >= table.count)
                QL_PUSH(arena, &table, (shape_row){.shape = shape});
            table.items[row].count++;
            table.items[row].flops += ql_term_flops(term, plan->loops) * runs->of[node->dependence];
        }
    QL_SORT(&table, by_falling_flops);
    return table;
}

static const char *shape_text(ql_arena *arena, ql_product_size size)
{
    if (size.depth == 0)
        return ql_arena_printf(arena, "sum or copy of %" PRId64, size.rows);
    const char *batch = size.batch > 1 ? ql_arena_printf(arena, ", %" PRId64 " times", size.batch) : "";
    if (size.rows == 1 && size.columns == 1)
        return ql_arena_printf(arena, "trace over %" PRId64 "%s", size.depth, batch);
    return ql_arena_printf(arena, "product %" PRId64 " x %" PRId64 " x %" PRId64 "%s", size.rows, size.columns,
                           size.depth, batch);
}

static void print_shape(const char *shape, const char *when, int64_t count, double flops, double total)
{
    printf("  %-42s %-12s %10s %13s %6.1f%%\n", shape, when, ql_count_text(count).text,
           ql_amount_text(flops, "flop").text, total > 0 ? 100 * flops / total : 0);
}

void ql_print_shapes(ql_arena *arena, const ql_plan *plan, const ql_by_dependence *runs, double total)
{
    shape_table table = tabulate_shapes(arena, plan, runs);
    if (table.count == 0)
        return;
    printf("\n%-44s %-12s %10s %13s %7s\n", "Contractions (rows x columns x depth)", "run", "count", "in all", "share");
    shape_row rest = {0};
    for (size_t i = 0; i < table.count; i++) {
        const shape_row *row = &table.items[i];
        if (i < SHAPES_LISTED || table.count == SHAPES_LISTED + 1) {
            print_shape(shape_text(arena, row->shape.size), how_often[row->shape.dependence], row->count, row->flops,
                        total);
        } else {
            rest.count += row->count;
            rest.flops += row->flops;
        }
    }
    if (rest.count > 0)
        print_shape(ql_arena_printf(arena, "%zu other shapes", table.count - SHAPES_LISTED), "", rest.count, rest.flops,
                    total);
}
