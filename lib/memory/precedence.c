#include "memory/precedence.h"

#include "base/hash.h"

enum { FEW_READERS = 4 }; /* With more, the occupants that follow share one release. */

/* One tensor's time at one address. */
typedef struct stay {
    uint32_t writer;
    uint32_t last_reader, reader_count; /* A list in `readers`, since the last write. */
    uint32_t release;
} stay;

typedef struct reader {
    uint32_t task, earlier;
} reader;

/* Which stay last occupied each address, as an interval map. The pool is cut wherever a stay begins or ends, and a
 * marked cut begins an interval that reaches to the next marked one. */
typedef struct occupancy {
    ql_numbering addresses;
    uint32_t *cut_of; /* By the number of an address. */
    uint32_t *stay_at;
    uint64_t *marks;
} occupancy;

typedef struct builder {
    ql_arena *arena, *work;
    const ql_program *program;
    occupancy pool;
    uint32_t *stay_at_home; /* By tensor. */
    QL_VEC(stay) stays;
    QL_VEC(reader) readers;
    uint32_t task;
    ql_ids last_follower; /* Of each task and release. It finds repeated edges. */
    QL_VEC(ql_edge) edges;
} builder;

/* ---- Who was at an address ---- */

static void note_stay(builder *b, ql_address address, uint32_t tensor)
{
    if (address < 0)
        return;
    ql_number(b->work, &b->pool.addresses, (uint64_t)address);
    ql_number(b->work, &b->pool.addresses, (uint64_t)(address + ql_aligned(b->program->tensors[tensor].bytes)));
}

static int compare_addresses(const void *a, const void *b)
{
    return QL_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void cut_pool(builder *b)
{
    occupancy *pool = &b->pool;
    ql_number(b->work, &pool->addresses, 0);
    for (uint32_t i = 0; i < b->program->action_count; i++) {
        const ql_action *action = &b->program->actions[i];
        if (action->kind != QL_ACTION_STEP)
            note_stay(b, action->address, action->tensor);
        for (uint32_t k = 0; action->kind == QL_ACTION_STEP && k < action->demand->use_count; k++)
            if (action->demand->uses[k].access == QL_ACCESS_CREATE)
                note_stay(b, action->addresses[k], action->demand->uses[k].tensor);
    }
    size_t count = pool->addresses.keys.count;
    uint64_t *sorted = QL_COPY(b->work, pool->addresses.keys.items, count);
    ql_sort(sorted, count, sizeof *sorted, compare_addresses);
    pool->cut_of = QL_NEW(b->work, uint32_t, count);
    for (uint32_t cut = 0; cut < count; cut++)
        pool->cut_of[ql_number_find(&pool->addresses, sorted[cut])] = cut;
    pool->stay_at = QL_NEW(b->work, uint32_t, count);
    pool->marks = QL_NEW(b->work, uint64_t, count / 64 + 1);
    pool->stay_at[0] = QL_NONE;
    pool->marks[0] = 1;
}

static uint32_t marked_at_or_below(const occupancy *pool, uint32_t cut)
{
    uint32_t word = cut / 64;
    uint64_t marks = pool->marks[word] & UINT64_MAX >> (63 - cut % 64);
    while (!marks)
        marks = pool->marks[--word];
    return 64 * word + 63 - (uint32_t)__builtin_clzll(marks);
}

static uint32_t cut_at(const occupancy *pool, ql_address address)
{
    return pool->cut_of[ql_number_find(&pool->addresses, (uint64_t)address)];
}

/* Makes a stretch begin at the address, and returns its cut. */
static uint32_t split_at(occupancy *pool, ql_address address)
{
    uint32_t cut = cut_at(pool, address);
    pool->stay_at[cut] = pool->stay_at[marked_at_or_below(pool, cut)];
    pool->marks[cut / 64] |= UINT64_C(1) << cut % 64;
    return cut;
}

/* ---- Edges ---- */

static void follow(builder *b, uint32_t before, uint32_t after)
{
    if (before == QL_NONE || before == after || b->last_follower.items[before] == after)
        return;
    b->last_follower.items[before] = after;
    QL_PUSH(b->arena, &b->edges, (ql_edge){before, after});
}

static void follow_users(builder *b, const stay *old, uint32_t after)
{
    if (old->reader_count == 0)
        follow(b, old->writer, after);
    for (uint32_t i = old->last_reader; i != QL_NONE; i = b->readers.items[i].earlier)
        follow(b, b->readers.items[i].task, after);
}

static void await_release(builder *b, stay *old)
{
    /* A task cannot wait for a release that waits for the task. */
    if (old->reader_count <= FEW_READERS || b->readers.items[old->last_reader].task == b->task) {
        follow_users(b, old, b->task);
        return;
    }
    if (old->release == QL_NONE) {
        old->release = (uint32_t)b->last_follower.count;
        QL_PUSH(b->work, &b->last_follower, QL_NONE);
        follow_users(b, old, old->release);
    }
    follow(b, old->release, b->task);
}

static void begin_stay(builder *b, uint32_t tensor, ql_address address)
{
    uint32_t fresh = (uint32_t)b->stays.count;
    QL_PUSH(b->work, &b->stays, (stay){b->task, QL_NONE, 0, QL_NONE});
    if (address < 0) {
        b->stay_at_home[tensor] = fresh;
        return;
    }
    occupancy *pool = &b->pool;
    uint32_t first = split_at(pool, address);
    for (uint32_t cut = split_at(pool, address + ql_aligned(b->program->tensors[tensor].bytes)); cut > first;) {
        cut = marked_at_or_below(pool, cut - 1);
        if (pool->stay_at[cut] != QL_NONE)
            await_release(b, &b->stays.items[pool->stay_at[cut]]);
        if (cut > first)
            pool->marks[cut / 64] &= ~(UINT64_C(1) << cut % 64);
    }
    pool->stay_at[first] = fresh;
}

static void add_use(builder *b, ql_tensor_use use, ql_address address)
{
    if (use.access == QL_ACCESS_CREATE) {
        begin_stay(b, use.tensor, address);
        return;
    }
    uint32_t found = address < 0 ? b->stay_at_home[use.tensor] : b->pool.stay_at[cut_at(&b->pool, address)];
    if (found == QL_NONE)
        return; /* An earlier program left it at its home in the pool. */
    stay *present = &b->stays.items[found];
    if (use.access == QL_ACCESS_UPDATE) {
        follow_users(b, present, b->task);
        *present = (stay){b->task, QL_NONE, 0, QL_NONE};
    } else if (present->reader_count == 0 || b->readers.items[present->last_reader].task != b->task) {
        follow(b, present->writer, b->task);
        QL_PUSH(b->work, &b->readers, (reader){b->task, present->last_reader});
        present->last_reader = (uint32_t)b->readers.count - 1;
        present->reader_count++;
    }
}

static void add_action(builder *b, const ql_action *action)
{
    if (action->kind != QL_ACTION_STEP) {
        ql_access access = action->kind == QL_ACTION_STORE ? QL_ACCESS_READ : QL_ACCESS_CREATE;
        add_use(b, (ql_tensor_use){action->tensor, access}, action->address);
        return;
    }
    for (uint32_t i = 0; i < action->demand->use_count; i++)
        add_use(b, action->demand->uses[i], action->addresses[i]);
}

static ql_ids form_tasks(ql_arena *arena, const ql_program *program, ql_grain grain)
{
    ql_ids first_action = {0};
    double filled = 0; /* The seconds or bytes of the last task. */
    for (uint32_t i = 0; i < program->action_count; i++) {
        const ql_action *action = &program->actions[i];
        bool is_step = action->kind == QL_ACTION_STEP;
        double size = is_step ? action->demand->seconds : (double)program->tensors[action->tensor].bytes;
        filled += size;
        if (i == 0 || is_step != (action[-1].kind == QL_ACTION_STEP) ||
            filled > (is_step ? grain.step_seconds : (double)grain.transfer_bytes) ||
            i - first_action.items[first_action.count - 1] >= grain.actions) {
            QL_PUSH(arena, &first_action, i);
            filled = size;
        }
    }
    QL_PUSH(arena, &first_action, program->action_count);
    return first_action;
}

ql_precedence ql_precedence_of(ql_arena *arena, const ql_program *program, ql_grain grain)
{
    ql_ids first_action = form_tasks(arena, program, grain);
    uint32_t task_count = (uint32_t)first_action.count - 1, last_transfer = QL_NONE;
    builder b = {.arena = arena, .work = ql_arena_child(arena), .program = program};
    b.stay_at_home = QL_NEW(b.work, uint32_t, program->tensor_count);
    for (uint32_t i = 0; i < program->tensor_count; i++)
        b.stay_at_home[i] = QL_NONE;
    for (uint32_t i = 0; i < task_count; i++)
        QL_PUSH(b.work, &b.last_follower, QL_NONE);
    cut_pool(&b);

    for (; b.task < task_count; b.task++) {
        if (program->actions[first_action.items[b.task]].kind != QL_ACTION_STEP) {
            follow(&b, last_transfer, b.task);
            last_transfer = b.task;
        }
        for (uint32_t i = first_action.items[b.task]; i < first_action.items[b.task + 1]; i++)
            add_action(&b, &program->actions[i]);
    }
    ql_arena_destroy(b.work);
    return (ql_precedence){first_action.items, task_count, (uint32_t)b.last_follower.count - task_count, b.edges.items,
                           b.edges.count};
}

const ql_latest *ql_latest_before(ql_arena *arena, const ql_program *program, const ql_precedence *order)
{
    ql_latest *latest = QL_NEW(arena, ql_latest, order->task_count + order->release_count);
    for (size_t i = 0; i < order->edge_count; i++) {
        ql_edge edge = order->edges[i];
        ql_latest through = {0, edge.before + 1};
        if (edge.before >= order->task_count) /* The edges into a release come before those out of it. */
            through = latest[edge.before];
        else if (program->actions[order->first_action[edge.before]].kind == QL_ACTION_STEP)
            through = (ql_latest){edge.before + 1, 0};
        latest[edge.after].step = QL_MAX(latest[edge.after].step, through.step);
        latest[edge.after].transfer = QL_MAX(latest[edge.after].transfer, through.transfer);
    }
    return latest;
}
