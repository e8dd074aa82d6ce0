/* The second half of lowering: batches are cut or joined into steps, and their terms sorted into ops. */
#include "lower/lower.h"

#include "base/hash.h"
#include "device/grid.h"
#include "lower/batch.h"

/* Batches are joined into one step until it is worth a task of its own. */
enum { SMALL_STEP_FLOPS = 1 << 20, SMALL_STEP_BYTES = 1 << 20 };

typedef struct lowering {
    ql_arena *arena, *scratch;
    const ql_plan *plan;
    const ql_lower_options *options;
    const uint32_t *order;
    size_t count;
    ql_batches batches;
    uint32_t *batch_of; /* By position in `batches.nodes`. */
    /* By node. A node is in the step at hand if its mark is `mark`, and `place` then says where. */
    uint32_t *marks, *place, mark;
    ql_interner sizes; /* Numbers the sizes of products. */
    QL_VEC(ql_step) steps;
} lowering;

/* A term on its way to an op. Rank 0 is the sums, and each size of product has a later one. */
typedef struct ranked_term {
    uint32_t pass, rank, out, term;
} ranked_term;

/* A stretch of `batches.nodes`. */
typedef struct stretch {
    size_t first, end;
} stretch;

static bool is_marked(const lowering *l, uint32_t node)
{
    return l->marks[node] == l->mark;
}

static int64_t mark_bytes(lowering *l, uint32_t node)
{
    if (node == QL_NONE || is_marked(l, node))
        return 0;
    l->marks[node] = l->mark;
    return ql_lowered_bytes(l->plan, node, l->options->precision);
}

/* What the node and its operands add to the step at hand. */
static int64_t add_bytes(lowering *l, uint32_t node)
{
    uint32_t base = l->plan->nodes[node].base;
    int64_t bytes = mark_bytes(l, base == QL_NONE ? node : base);
    l->marks[node] = l->mark;
    for (size_t place = 0; place < ql_operand_places(l->plan, node); place++)
        bytes += mark_bytes(l, ql_operand_at(l->plan, node, place));
    return bytes;
}

/* Where the step that begins at `first` ends. */
static size_t end_of_step(lowering *l, size_t first)
{
    const uint32_t *nodes = l->batches.nodes.items;
    int64_t small_bytes = QL_MIN(SMALL_STEP_BYTES, l->options->extra_bytes / 4);
    l->mark++;
    int64_t bytes = add_bytes(l, nodes[first]);
    double flops = ql_node_flops(l->plan, nodes[first]);
    size_t whole_batches = first; /* Where the last whole one ends. */
    for (size_t end = first + 1; end < l->count; end++) {
        if (l->batch_of[end] != l->batch_of[end - 1])
            whole_batches = end;
        bytes += add_bytes(l, nodes[end]);
        flops += ql_node_flops(l->plan, nodes[end]);
        if (whole_batches > first && (bytes > small_bytes || flops > SMALL_STEP_FLOPS))
            return whole_batches;
        if (bytes > l->options->step_bytes)
            return end;
    }
    return l->count;
}

/* Gives every node of the step its place among the addresses. */
static void list_tensors(lowering *l, stretch nodes, ql_step *step)
{
    ql_step_output *outputs = QL_NEW(l->scratch, ql_step_output, nodes.end - nodes.first);
    ql_ids inputs = {0};
    l->mark++;
    for (size_t i = nodes.first; i < nodes.end; i++) {
        uint32_t node = l->batches.nodes.items[i];
        for (size_t place = 0; place < ql_operand_places(l->plan, node); place++) {
            uint32_t operand = ql_operand_at(l->plan, node, place);
            if (operand == QL_NONE || is_marked(l, operand))
                continue;
            l->marks[operand] = l->mark;
            l->place[operand] = (uint32_t)inputs.count;
            QL_PUSH(l->scratch, &inputs, operand);
        }
        uint32_t base = l->plan->nodes[node].base;
        bool continues = base != QL_NONE && is_marked(l, base);
        l->marks[node] = l->mark;
        l->place[node] = continues ? l->place[base] : (uint32_t)step->output_count++;
        outputs[l->place[node]] = (ql_step_output){node, continues ? outputs[l->place[node]].base : base};
    }
    for (size_t i = nodes.first; i < nodes.end; i++)
        l->place[l->batches.nodes.items[i]] += (uint32_t)inputs.count;
    step->input_count = inputs.count;
    step->inputs = QL_COPY(l->arena, inputs.items, inputs.count);
    step->outputs = QL_COPY(l->arena, outputs, step->output_count);
}

static uint32_t rank_of(lowering *l, const ql_term *term)
{
    if (term->b.node == QL_NONE)
        return 0;
    ql_product_size size = ql_product_size_of(term, l->plan->loops);
    return 1 + ql_intern(l->arena, &l->sizes, &size, sizeof size);
}

static int by_op(const void *first, const void *second)
{
    const ranked_term *x = first;
    const ranked_term *y = second;
    if (x->pass != y->pass)
        return QL_COMPARE(x->pass, y->pass);
    if (x->rank != y->rank)
        return QL_COMPARE(x->rank, y->rank);
    return x->out != y->out ? QL_COMPARE(x->out, y->out) : QL_COMPARE(x->term, y->term);
}

/* Sorts a batch's terms by op. One that would come before its output's last overwriting term goes in a second pass. */
static ranked_term *rank_terms(lowering *l, stretch batch, uint32_t *last_overwriting, size_t *count)
{
    QL_VEC(ranked_term) ranked = {0};
    for (size_t i = batch.first; i < batch.end; i++) {
        uint32_t node = l->batches.nodes.items[i];
        const ql_node *n = &l->plan->nodes[node];
        for (uint32_t term = n->first; term < n->first + n->count; term++) {
            ranked_term next = {.rank = rank_of(l, &l->plan->terms[term]), .out = l->place[node], .term = term};
            if (l->plan->terms[term].overwrites)
                last_overwriting[next.out] = QL_MAX(last_overwriting[next.out], next.rank);
            QL_PUSH(l->scratch, &ranked, next);
        }
    }
    QL_EACH (ranked_term, term, &ranked)
        term->pass = !l->plan->terms[term->term].overwrites && term->rank < last_overwriting[term->out];
    QL_SORT(&ranked, by_op);
    *count = ranked.count;
    return ranked.items;
}

static ql_op make_op(lowering *l, const ranked_term *ranked, size_t count)
{
    ql_step_term *terms = QL_NEW(l->arena, ql_step_term, count);
    for (size_t i = 0; i < count; i++) {
        terms[i] = (ql_step_term){l->plan->terms[ranked[i].term], ranked[i].out};
        ql_term *term = &terms[i].term;
        term->a.node = l->place[term->a.node];
        if (term->b.node != QL_NONE)
            term->b.node = l->place[term->b.node];
    }
    return (ql_op){ranked->rank ? QL_OP_PRODUCTS : QL_OP_SUMS, terms, count};
}

static void list_ops(lowering *l, stretch nodes, ql_step *step)
{
    QL_VEC(ql_op) ops = {0};
    uint32_t *last_overwriting = QL_NEW(l->scratch, uint32_t, ql_step_address_count(step));
    for (stretch batch = {nodes.first, nodes.first}; batch.first < nodes.end; batch.first = batch.end) {
        while (batch.end < nodes.end && l->batch_of[batch.end] == l->batch_of[batch.first])
            step->flops += ql_node_flops(l->plan, l->batches.nodes.items[batch.end++]);
        size_t count;
        const ranked_term *ranked = rank_terms(l, batch, last_overwriting, &count);
        for (size_t first = 0, end = 0; first < count; first = end) {
            while (end < count && ranked[end].pass == ranked[first].pass && ranked[end].rank == ranked[first].rank)
                end++;
            QL_PUSH(l->scratch, &ops, make_op(l, ranked + first, end - first));
        }
    }
    step->op_count = ops.count;
    step->ops = QL_COPY(l->arena, ops.items, ops.count);
}

static ql_step make_step(lowering *l, stretch nodes)
{
    ql_step step = {.loops = l->plan->loops};
    list_tensors(l, nodes, &step);
    list_ops(l, nodes, &step);
    if (l->options->work_bytes)
        step.work_bytes = l->options->work_bytes(&step, l->options->precision);
    ql_arena_reset(l->scratch);
    return step;
}

static int64_t bytes_of_step(const lowering *l, const ql_step *step)
{
    int64_t bytes = ql_aligned(step->work_bytes);
    for (size_t i = 0; i < step->input_count; i++)
        bytes += ql_lowered_bytes(l->plan, step->inputs[i], l->options->precision);
    for (size_t i = 0; i < step->output_count; i++)
        bytes += ql_lowered_bytes(l->plan, step->outputs[i].node, l->options->precision);
    return bytes;
}

static ql_status lower(ql_arena *arena, void *context, ql_error *err)
{
    (void)err;
    lowering *l = context;
    ql_arena *tables = ql_arena_child(arena);
    l->scratch = ql_arena_child(tables);
    l->batches = ql_batch(tables, l->plan, l->order, l->count, l->options);
    l->marks = QL_NEW(tables, uint32_t, l->plan->node_count);
    l->place = QL_NEW(tables, uint32_t, l->plan->node_count);
    l->batch_of = QL_NEW(tables, uint32_t, l->count);
    for (uint32_t i = 0, batch = 0; i < l->count; i++) {
        batch += i == l->batches.ends.items[batch];
        l->batch_of[i] = batch;
    }

    for (stretch nodes = {0}; nodes.first < l->count; nodes.first = nodes.end) {
        nodes.end = end_of_step(l, nodes.first);
        ql_step step = make_step(l, nodes);
        /* Only a finished step tells how much work space it needs. */
        while (nodes.end - nodes.first > 1 && bytes_of_step(l, &step) > l->options->step_bytes) {
            nodes.end = nodes.first + (nodes.end - nodes.first) * 2 / 3;
            step = make_step(l, nodes);
        }
        int64_t excess = bytes_of_step(l, &step) - l->options->step_bytes;
        if (l->options->is_gpu && excess > 0)
            step.work_bytes = QL_MAX(0, ql_aligned(step.work_bytes) - ql_aligned(excess));
        QL_PUSH(arena, &l->steps, step);
    }
    ql_arena_destroy(tables);
    return QL_OK;
}

ql_status ql_lower(ql_arena *arena, const ql_plan *plan, const uint32_t *order, size_t count,
                   const ql_lower_options *options, ql_steps *out, ql_error *err)
{
    lowering l = {.arena = arena, .plan = plan, .options = options, .order = order, .count = count};
    *out = (ql_steps){0};
    QL_TRY(ql_arena_run(arena, lower, &l, err));
    *out = (ql_steps){l.steps.items, l.steps.count};
    return QL_OK;
}
