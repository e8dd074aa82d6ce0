#include "plan/interpret.h"

#include "plan/algebra/sparse.h"

#include <string.h>

/* The loops from `depth` on. `out` starts as zeros, so a term that overwrites can add. */
static void add_term(const ql_plan *plan, const ql_term *term, uint32_t depth, const ql_complex *a, const ql_complex *b,
                     ql_complex *out)
{
    if (depth == term->loop_count) {
        *out += term->coefficient * ql_conjugate_if(term->a.conjugated, *a) * ql_conjugate_if(term->b.conjugated, *b);
        return;
    }
    ql_loop loop = plan->loops[term->first_loop + depth];
    for (int64_t i = 0; i < loop.length; i++)
        add_term(plan, term, depth + 1, a + i * loop.a, b + i * loop.b, out + i * loop.out);
}

ql_status ql_plan_interpret(ql_arena *arena, const ql_plan *plan, const ql_source *source, const ql_complex **values,
                            ql_error *err)
{
    static const ql_complex one = 1;
    ql_complex **tensors = QL_NEW(arena, ql_complex *, plan->node_count);
    ql_complex *registers = QL_NEW(arena, ql_complex, (size_t)plan->register_count);
    for (uint32_t id = 0; id < plan->node_count; id++) {
        const ql_node *node = &plan->nodes[id];
        ql_complex *out = tensors[id] =
            node->base != QL_NONE ? tensors[node->base] : QL_NEW(arena, ql_complex, (size_t)node->elements);
        if (node->kind != QL_NODE_COMPUTED)
            QL_TRY(ql_plan_read_leaf(plan, id, 0, source, QL_DOUBLE, out, err));
        for (uint32_t t = 0; node->kind == QL_NODE_COMPUTED && t < node->count; t++) {
            const ql_term *term = &plan->terms[node->first + t];
            add_term(plan, term, 0, tensors[term->a.node] + term->a.offset,
                     term->b.node == QL_NONE ? &one : tensors[term->b.node] + term->b.offset, out + term->offset);
        }
        if (node->slot >= 0)
            memcpy(registers + node->slot, out, (size_t)node->elements * sizeof *out);
    }
    ql_complex *assembled = QL_NEW(arena, ql_complex, (size_t)plan->value_count);
    ql_plan_assemble(plan, 0, registers, assembled);
    *values = assembled;
    return QL_OK;
}
