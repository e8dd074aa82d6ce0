#include "tests/plan/planned.h"

#include "io/job/job.h"
#include "wick/wick.h"

#include <math.h>

planned plan_job(const char *text, int64_t memory_elements)
{
    planned p = {.arena = ql_arena_create()};
    ql_job job;
    ql_expansion expansion;
    ql_error err;
    assert_ok(ql_job_parse(p.arena, "job.yaml", text, strlen(text), NULL, &job, &err), err);
    assert_ok(ql_store_create(job.entries, job.entry_count, job.times.extent, &p.store, &err), err);
    ql_source source = ql_store_source(p.store);
    assert_ok(ql_wick_contract(p.arena, &job, &source, NULL, &expansion, &err), err);
    const ql_plan_options options = {.memory_elements = memory_elements};
    assert_ok(ql_plan_create(p.arena, &expansion.diagrams, &options, &p.plan, &p.summary, &err), err);
    return p;
}

void planned_destroy(planned *p)
{
    ql_store_destroy(p->store);
    ql_arena_destroy(p->arena);
}

static ql_complex element(const ql_plan *plan, ql_complex *const *tensors, ql_operand operand, int64_t at)
{
    if (operand.node == QL_NONE)
        return 1;
    if (operand.offset + at >= plan->nodes[operand.node].elements)
        ck_abort_msg("a term reads beyond node %u", operand.node);
    ql_complex value = tensors[operand.node][operand.offset + at];
    return operand.conjugated ? conj(value) : value;
}

static void apply_term(const ql_plan *plan, ql_complex *const *tensors, const ql_term *term, ql_complex *out)
{
    const ql_loop *loops = plan->loops + term->first_loop;
    int64_t total = 1;
    for (uint32_t k = 0; k < term->loop_count; k++)
        total *= loops[k].length;
    for (int64_t i = 0; i < total; i++) {
        ql_loop at = {.out = term->offset};
        bool is_first = term->overwrites;
        int64_t rest = i;
        for (const ql_loop *loop = loops; loop < loops + term->loop_count; rest /= loop++->length) {
            int64_t step = rest % loop->length;
            at = (ql_loop){0, at.out + step * loop->out, at.a + step * loop->a, at.b + step * loop->b};
            is_first &= loop->out || !step;
        }
        out[at.out] = (is_first ? 0 : out[at.out]) +
                      term->coefficient * element(plan, tensors, term->a, at.a) * element(plan, tensors, term->b, at.b);
    }
}

static void fill_leaf(const planned *p, const ql_node *node, ql_complex *out)
{
    const ql_plan *plan = &p->plan;
    ql_pair pair = ql_pair_at(&plan->times, 0);
    if (node->kind == QL_NODE_CONSTANT) {
        memcpy(out, plan->constants + node->first, node->count * sizeof *out);
    } else if (node->kind == QL_NODE_SIGN) {
        *out = ql_keys_sign(plan->keys, plan->leaf_keys + node->first, node->count, pair, plan->times.extent);
    } else {
        ql_key_value keys[QL_MAX_KEYS];
        for (uint32_t k = 0; k < node->count; k++)
            keys[k] = ql_key_select(plan->keys, plan->leaf_keys[node->first + k], pair, plan->times.extent);
        ql_source source = ql_store_source(p->store);
        ql_error err;
        assert_ok(source.read(source.context, node->entry, keys, QL_DOUBLE, 0, out, &err), err);
    }
}

const ql_complex *planned_values(planned *p)
{
    const ql_plan *plan = &p->plan;
    ql_complex **tensors = QL_NEW(p->arena, ql_complex *, plan->node_count);
    ql_complex *registers = QL_NEW(p->arena, ql_complex, (size_t)plan->register_count);
    for (size_t id = 0; id < plan->node_count; id++) {
        const ql_node *node = &plan->nodes[id];
        bool is_link = node->base != QL_NONE;
        ql_complex *out = tensors[id] =
            is_link ? tensors[node->base] : QL_NEW(p->arena, ql_complex, (size_t)node->elements);
        for (int64_t i = 0; !is_link && i < node->elements; i++)
            out[i] = NAN;
        if (node->kind != QL_NODE_COMPUTED)
            fill_leaf(p, node, out);
        for (uint32_t t = 0; node->kind == QL_NODE_COMPUTED && t < node->count; t++)
            apply_term(plan, tensors, &plan->terms[node->first + t], out);
        if (node->slot >= 0)
            memcpy(registers + node->slot, out, (size_t)node->elements * sizeof *out);
    }
    ql_complex *values = QL_NEW(p->arena, ql_complex, (size_t)plan->value_count);
    ql_plan_assemble(plan, 0, registers, values);
    for (int64_t i = 0; i < plan->value_count; i++)
        ck_assert(isfinite(creal(values[i])));
    return values;
}

double planned_products(const planned *p, int dependence)
{
    double flops = 0;
    for (const ql_node *node = p->plan.nodes; node < p->plan.nodes + p->plan.node_count; node++)
        for (uint32_t t = node->first; node->kind == QL_NODE_COMPUTED && t < node->first + node->count; t++)
            if (p->plan.terms[t].b.node != QL_NONE && (dependence < 0 || (int)node->dependence == dependence))
                flops += ql_term_flops(&p->plan.terms[t], p->plan.loops);
    return flops / 8;
}

double planned_work(const planned *p)
{
    double flops = 0;
    for (uint32_t node = 0; node < p->plan.node_count; node++)
        flops += ql_node_flops(&p->plan, node);
    return flops / 8;
}
