/* Groups the nodes of an order into batches, in one walk.
 *
 * A node with a large result runs at once, while its operands are still in cache. One that shrinks large operands to a
 * small result, as a trace does, is bound by memory when done alone. So it waits for others like it, and so does
 * whatever needs its result: n x m traces Tr[a_i b_j] in one batch read n + m tensors, not 2 n m. When the waiting
 * nodes hold enough memory, they run in rounds, and each round is one batch. */
#include "lower/batch.h"

#include "device/grid.h"

enum {
    THIN_SIDE = 128,           /* A product this narrow spends much of its time on fetching its operands. */
    WAITING_OPERANDS = 64,     /* Sharing an operand more widely than this gains little. */
    WAITING_BYTES = 128 << 20, /* But up to this much may always wait. */
    NEIGHBOUR_OUTPUTS = 8,     /* The same limits for the neighbours in the order that share an operand. */
    NEIGHBOUR_BYTES = 4 << 20,
    TINY_BYTES = 4 << 10 /* Nodes this small run together whether or not they share anything. */
};

/* A launch on a GPU takes as long as a pass over megabytes, and one small product fills few of its processors. So
 * there every small node waits for a batch. */
static const int64_t GPU_SMALL_BYTES = 16 << 20;

typedef struct node_state {
    uint32_t uses;      /* That the order has yet to reach. */
    uint32_t window;    /* The last one in which it waited. */
    uint32_t wanted_in; /* The last window in which a waiting node read it. */
    uint32_t round;
    uint32_t made_in, read_in; /* Batches. */
    bool gathers;              /* It waits for its own sake. */
} node_state;

typedef struct waiting_node {
    uint32_t node, turn, position;
} waiting_node;

/* Windows and batches count from 1. */
typedef struct batcher {
    ql_arena *arena, *scratch;
    const ql_plan *plan;
    const ql_lower_options *options;
    node_state *state;
    ql_batches batches;
    int64_t batch_bytes; /* What the open batch's later nodes add to its first. */
    QL_VEC(waiting_node) waiting;
    uint32_t window;
    int64_t held_bytes, largest_held;
} batcher;

static int64_t bytes_of(const batcher *b, uint32_t node)
{
    return ql_lowered_bytes(b->plan, node, b->options->precision);
}

static uint32_t open_batch(const batcher *b)
{
    return (uint32_t)b->batches.ends.count + 1;
}

static void close_batch(batcher *b)
{
    const ql_ids *ends = &b->batches.ends;
    if (b->batches.nodes.count > (ends->count ? ends->items[ends->count - 1] : 0))
        QL_PUSH(b->arena, &b->batches.ends, (uint32_t)b->batches.nodes.count);
    b->batch_bytes = 0;
}

static void append(batcher *b, uint32_t node)
{
    QL_PUSH(b->arena, &b->batches.nodes, node);
    b->state[node].made_in = open_batch(b);
    for (size_t place = 0; place < ql_operand_places(b->plan, node); place++) {
        uint32_t operand = ql_operand_at(b->plan, node, place);
        if (operand != QL_NONE)
            b->state[operand].read_in = open_batch(b);
    }
}

/* Joins the open batch if that saves a pass over a tensor about as large as the node, or the node is tiny. */
static void run_now(batcher *b, uint32_t node)
{
    uint32_t base = b->plan->nodes[node].base;
    int64_t own_bytes = bytes_of(b, node);
    bool continues = base != QL_NONE && b->state[base].made_in == open_batch(b);
    bool pays = continues || own_bytes <= TINY_BYTES;
    bool independent = true;
    int64_t added = continues ? 0 : own_bytes;
    for (size_t place = 0; place < ql_operand_places(b->plan, node); place++) {
        uint32_t operand = ql_operand_at(b->plan, node, place);
        if (operand == QL_NONE)
            continue;
        independent &= b->state[operand].made_in != open_batch(b);
        if (b->state[operand].read_in == open_batch(b))
            pays |= 2 * bytes_of(b, operand) >= own_bytes;
        else
            added += bytes_of(b, operand);
    }
    int64_t limit = QL_MIN(b->options->extra_bytes / 4, QL_MAX(NEIGHBOUR_BYTES, NEIGHBOUR_OUTPUTS * own_bytes));
    if (independent && pays && b->batch_bytes + added <= limit)
        b->batch_bytes += added;
    else
        close_batch(b);
    append(b, node);
}

static int by_turn(const void *first, const void *second)
{
    const waiting_node *x = first;
    const waiting_node *y = second;
    return x->turn != y->turn ? QL_COMPARE(x->turn, y->turn) : QL_COMPARE(x->position, y->position);
}

static void run_waiting(batcher *b)
{
    QL_SORT(&b->waiting, by_turn);
    for (size_t i = 0; i < b->waiting.count; i++) {
        const waiting_node *next = &b->waiting.items[i];
        if (i == 0 || next->turn != next[-1].turn)
            close_batch(b);
        if (b->state[next->node].gathers)
            append(b, next->node);
        else
            run_now(b, next->node);
    }
    close_batch(b);
    b->waiting.count = 0;
    b->window++;
    b->held_bytes = b->largest_held = 0;
}

static bool gains_by_waiting(const batcher *b, uint32_t node)
{
    if (b->options->is_gpu && bytes_of(b, node) <= GPU_SMALL_BYTES)
        return true;
    const ql_node *n = &b->plan->nodes[node];
    for (uint32_t i = 0; i < n->count; i++) {
        const ql_term *term = &b->plan->terms[n->first + i];
        if (term->b.node == QL_NONE)
            continue;
        ql_product_size size = ql_product_size_of(term, b->plan->loops);
        if (size.columns < THIN_SIDE && size.depth >= 2 * size.rows)
            return true;
    }
    return false;
}

static bool is_waiting(const batcher *b, uint32_t node)
{
    return node != QL_NONE && b->state[node].window == b->window;
}

/* Within a round the nodes that merely follow come first, and the gathered ones last. */
static bool place_in_round(batcher *b, uint32_t node)
{
    node_state *state = &b->state[node];
    uint32_t base = b->plan->nodes[node].base;
    state->gathers = gains_by_waiting(b, node) || (is_waiting(b, base) && b->state[base].gathers);
    state->round = is_waiting(b, base) ? b->state[base].round : 0;
    bool waits = state->gathers || is_waiting(b, base);
    for (size_t place = 0; place < ql_operand_places(b->plan, node); place++) {
        uint32_t operand = ql_operand_at(b->plan, node, place);
        if (!is_waiting(b, operand))
            continue;
        waits = true;
        state->round = QL_MAX(state->round, b->state[operand].round + b->state[operand].gathers);
    }
    return waits;
}

/* Counts the node's uses off, and adds up the operands that the order would now free but the window must hold. */
static int64_t pass_operands(batcher *b, uint32_t node, bool waits)
{
    int64_t held = 0;
    for (size_t place = 0; place < ql_operand_places(b->plan, node); place++) {
        uint32_t operand = ql_operand_at(b->plan, node, place);
        if (operand == QL_NONE)
            continue;
        node_state *state = &b->state[operand];
        if (waits)
            state->wanted_in = b->window;
        if (--state->uses == 0 && state->wanted_in == b->window && !is_waiting(b, operand)) {
            held += bytes_of(b, operand);
            b->largest_held = QL_MAX(b->largest_held, bytes_of(b, operand));
        }
    }
    return held;
}

static void visit(batcher *b, uint32_t node, uint32_t position)
{
    bool waits = place_in_round(b, node);
    int64_t held = pass_operands(b, node, waits);
    if (waits && !is_waiting(b, b->plan->nodes[node].base))
        held += bytes_of(b, node);
    int64_t pays = QL_MAX(QL_MAX(b->options->waiting_bytes, WAITING_BYTES), WAITING_OPERANDS * b->largest_held);
    b->held_bytes += held;
    if (b->held_bytes > QL_MIN(b->options->extra_bytes / 2, pays)) {
        run_waiting(b);
        run_now(b, node);
    } else if (waits) {
        const node_state *state = &b->state[node];
        bool is_last = state->gathers && b->plan->nodes[node].slot >= 0; /* Nothing needs a root. */
        uint32_t turn = is_last ? UINT32_MAX : 2 * state->round + state->gathers;
        QL_PUSH(b->scratch, &b->waiting, (waiting_node){node, turn, position});
        b->state[node].window = b->window;
    } else {
        run_now(b, node);
    }
}

ql_batches ql_batch(ql_arena *arena, const ql_plan *plan, const uint32_t *order, size_t count,
                    const ql_lower_options *options)
{
    batcher b = {.arena = arena, .scratch = ql_arena_child(arena), .plan = plan, .options = options, .window = 1};
    b.state = QL_NEW(b.scratch, node_state, plan->node_count);
    for (size_t i = 0; i < count; i++)
        for (size_t place = 0; place < ql_operand_places(plan, order[i]); place++)
            if (ql_operand_at(plan, order[i], place) != QL_NONE)
                b.state[ql_operand_at(plan, order[i], place)].uses++;
    for (size_t i = 0; i < count; i++)
        visit(&b, order[i], (uint32_t)i);
    run_waiting(&b);
    ql_arena_destroy(b.scratch);
    return b.batches;
}
