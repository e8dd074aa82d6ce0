/* The task graph: a module for each phase, inside a loop of condition tasks.
 *
 *     start -> choose -+-> constant -> end -+
 *                ^     +-> source ---> end -+
 *                |     +-> sink -----> end -+
 *                |     +-> pair -----> end -+
 *                +--------------------------+
 */
#include "engine/running.h"

#include "memory/precedence.h"

/* Below these, a task would cost a noticeable share of its work. On a GPU a task is one launch. */
static const ql_grain CPU_GRAIN = {.step_seconds = 3e-5, .transfer_bytes = 64 << 10, .actions = 256};
static const ql_grain GPU_GRAIN = {.step_seconds = 2e-2, .transfer_bytes = 32 << 20, .actions = QL_LONGEST_STRETCH};

static ql_activity activity_of_step(const ql_step *step)
{
    ql_activity activity = QL_ACTIVITY_PERMUTE;
    for (const ql_op *op = step->ops; op < step->ops + step->op_count; op++) {
        if (op->kind == QL_OP_PRODUCTS)
            return QL_ACTIVITY_MULTIPLY;
        for (size_t i = 0; i < op->term_count && activity == QL_ACTIVITY_PERMUTE; i++)
            if (!op->terms[i].term.overwrites)
                activity = QL_ACTIVITY_SUM;
    }
    return activity;
}

static ql_activity main_activity(const ql_phase *phase, uint32_t first, uint32_t end)
{
    double weights[QL_ACTIVITY_COUNT] = {0};
    for (const ql_action *action = phase->program.actions + first; action < phase->program.actions + end; action++) {
        if (action->kind == QL_ACTION_STEP)
            weights[activity_of_step(&phase->steps.items[action->demand->step])] += action->demand->seconds;
        else
            weights[action->kind == QL_ACTION_READ ? QL_ACTIVITY_READ : QL_ACTIVITY_SPILL] +=
                (double)phase->program.tensors[action->tensor].bytes;
    }
    ql_activity heaviest = QL_ACTIVITY_READ;
    for (ql_activity activity = QL_ACTIVITY_READ; activity < QL_ACTIVITY_COUNT; activity++)
        if (weights[activity] > weights[heaviest])
            heaviest = activity;
    return heaviest;
}

static bool is_transfer(const ql_phase *phase, const ql_precedence *order, uint32_t task)
{
    return task < order->task_count && phase->program.actions[order->first_action[task]].kind != QL_ACTION_STEP;
}

static int64_t stored_bytes(const ql_running_phase *running, const ql_precedence *order, uint32_t task)
{
    const ql_compile_input *input = running->engine->input;
    int64_t bytes = 0;
    for (uint32_t i = order->first_action[task]; i < order->first_action[task + 1]; i++) {
        uint32_t leaf = ql_stored_leaf_of(input->plan, running->phase, &running->phase->program.actions[i]);
        bytes += leaf == QL_NONE ? 0 : ql_aligned(ql_node_bytes(input, leaf));
    }
    return bytes;
}

/* The I/O worker reads for the next pair when it first has to wait for a step, once this pair has taken what was read
 * for it. */
static void add_read_ahead(ql_arena *work, ql_running_phase *running, const ql_precedence *order)
{
    ql_engine *engine = running->engine;
    bool *waits = QL_NEW(work, bool, order->task_count + order->release_count);
    for (size_t i = 0; i < order->edge_count; i++)
        waits[order->edges[i].after] |= !is_transfer(running->phase, order, order->edges[i].before);

    ql_task before = QL_NONE, after = QL_NONE;
    int64_t bytes = 0;
    for (uint32_t task = 0; task < order->task_count && after == QL_NONE; task++) {
        if (!is_transfer(running->phase, order, task))
            continue;
        if (waits[task] && bytes >= engine->candidate->read_ahead_bytes)
            after = task;
        else
            before = task;
        bytes += stored_bytes(running, order, task);
    }
    ql_task read_ahead = ql_task_add(running->graph, ql_read_for_next_pair, engine);
    ql_task_set_domain(running->graph, read_ahead, QL_TASK_IO);
    ql_task_set_name(running->graph, read_ahead, ql_activity_names[QL_ACTIVITY_READ]);
    if (before != QL_NONE)
        ql_task_precede(running->graph, before, read_ahead);
    if (after != QL_NONE)
        ql_task_precede(running->graph, read_ahead, after);
}

/* The workers wait for each other along the edges. */
static void add_host_tasks(ql_arena *work, ql_running_phase *running, const ql_precedence *order, ql_stretch *stretches)
{
    ql_task_graph *graph = running->graph;
    for (uint32_t task = 0; task < order->task_count; task++) {
        bool moves = is_transfer(running->phase, order, task);
        ql_task_add(graph, moves ? ql_run_transfers : ql_run_steps, &stretches[task]);
        ql_task_set_name(graph, task, ql_activity_names[stretches[task].activity]);
        ql_task_set_domain(graph, task, moves ? QL_TASK_IO : QL_TASK_CPU);
    }
    for (uint32_t i = 0; i < order->release_count; i++)
        ql_task_add(graph, NULL, NULL);
    for (size_t i = 0; i < order->edge_count; i++)
        ql_task_precede(graph, order->edges[i].before, order->edges[i].after);
    if (running->which == QL_ON_PAIR && running->engine->candidate->read_ahead_bytes > 0)
        add_read_ahead(work, running, order);
}

/* The tasks are a chain. The steps and the transfers each keep their order on a queue, so of the edges into a task only
 * the latest from the other queue needs an event, and only if no earlier task has waited that far. */
static void add_device_tasks(ql_arena *work, ql_running_phase *running, const ql_precedence *order,
                             ql_stretch *stretches)
{
    const ql_latest *latest = ql_latest_before(work, &running->phase->program, order);
    uint32_t awaited[2] = {0, 0}; /* By the steps, and by the transfers. */
    for (uint32_t task = 0; task < order->task_count; task++) {
        bool moves = is_transfer(running->phase, order, task);
        uint32_t needed = moves ? latest[task].step : latest[task].transfer;
        if (needed > awaited[moves]) {
            awaited[moves] = needed;
            stretches[task].awaits = &stretches[needed - 1];
            stretches[needed - 1].is_awaited = true;
        }
        ql_task_add(running->graph, ql_enqueue_stretch, &stretches[task]);
        if (stretches[task].activity != QL_ACTIVITY_READ) /* The feed's workers do the reading. */
            ql_task_set_name(running->graph, task, ql_activity_names[stretches[task].activity]);
        ql_task_set_domain(running->graph, task, QL_TASK_GPU);
        if (task > 0)
            ql_task_precede(running->graph, task - 1, task);
    }
}

static void build_module(ql_running_phase *running)
{
    ql_engine *engine = running->engine;
    bool on_host = !engine->input->options.is_gpu;
    ql_arena *work = ql_arena_child(engine->arena);
    ql_precedence order = ql_precedence_of(work, &running->phase->program, on_host ? CPU_GRAIN : GPU_GRAIN);
    ql_stretch *stretches = QL_NEW(engine->arena, ql_stretch, order.task_count);
    for (uint32_t task = 0; task < order.task_count; task++) {
        uint32_t first = order.first_action[task], end = order.first_action[task + 1];
        stretches[task] = (ql_stretch){running, first, end, .activity = main_activity(running->phase, first, end)};
    }
    (on_host ? add_host_tasks : add_device_tasks)(work, running, &order, stretches);
    if (order.task_count == 0)
        ql_task_add(running->graph, NULL, NULL);
    ql_arena_destroy(work);
}

ql_status ql_build_graphs(ql_engine *engine, ql_error *err)
{
    ql_task_graph *loop = engine->graph = ql_task_graph_create();
    if (!loop)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    ql_task_domain domain = engine->input->options.is_gpu ? QL_TASK_GPU : QL_TASK_CPU;
    ql_task choose = ql_task_add_condition(loop, ql_choose_phase, engine);
    ql_task_set_name(loop, choose, "next");
    ql_task_set_domain(loop, choose, domain);
    ql_task_precede(loop, ql_task_add(loop, NULL, NULL), choose);
    for (ql_running_phase *running = engine->phases; running < engine->phases + QL_PHASES; running++) {
        running->graph = ql_task_graph_create();
        if (!running->graph)
            return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
        build_module(running);
        ql_task module = ql_task_add_module(loop, running->graph);
        ql_task end = ql_task_add_condition(loop, ql_end_phase, running);
        ql_task_set_domain(loop, module, domain);
        ql_task_set_domain(loop, end, domain);
        ql_task_precede(loop, choose, module);
        ql_task_precede(loop, module, end);
        ql_task_precede(loop, end, choose);
    }
    return QL_OK;
}
