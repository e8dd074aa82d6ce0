/* The condition tasks that walk through the pairs and their phases, and gather the results. */
#include "engine/running.h"

#include <string.h>

enum { GO_ON = 0, LEAVE = -1 };

static bool begin_pair(ql_engine *engine)
{
    ql_pair_queue *pair_queue = &engine->pair_queue;
    pthread_mutex_lock(&pair_queue->lock);
    engine->present = pair_queue->waiting;
    pair_queue->is_busy = pair_queue->waiting != NULL;
    if (pair_queue->waiting)
        pair_queue->waiting = pair_queue->waiting->next;
    pthread_mutex_unlock(&pair_queue->lock);
    if (!engine->present)
        return false;
    for (int phase = 0; phase < QL_PHASES; phase++)
        engine->phases[phase].is_due = engine->present->is_due[phase];
    return true;
}

int ql_choose_phase(ql_task_context *context, void *data)
{
    (void)context;
    ql_engine *engine = data;
    if (!engine->present && !begin_pair(engine))
        return LEAVE;
    int phase = 0;
    while (!engine->phases[phase].is_due)
        phase++;
    return phase;
}

static int64_t result_bytes(const ql_running_phase *running)
{
    const int64_t *first = running->engine->candidate->persistent.first_result;
    return first[running->which + 1] - first[running->which];
}

unsigned char *ql_results_for(const ql_running_phase *running, const ql_pair_request *request)
{
    return running->results + request->buffer[running->which] * result_bytes(running);
}

static void fill_slots(const ql_running_phase *running, const ql_pair_request *request, ql_complex *slots)
{
    const ql_compile_input *input = running->engine->input;
    const unsigned char *results = ql_results_for(running, request);
    QL_FOR_NODES (root, running->engine->candidate->persistent.roots[running->which]) {
        const ql_node *node = &input->plan->nodes[root];
        if (input->options.precision == QL_DOUBLE)
            memcpy(slots + node->slot, results, (size_t)node->elements * sizeof *slots);
        for (int64_t i = 0; input->options.precision == QL_SINGLE && i < node->elements; i++) {
            float parts[2];
            memcpy(parts, results + i * (int64_t)sizeof parts, sizeof parts);
            slots[node->slot + i] = ql_complex_of(parts[0], parts[1]);
        }
        results += ql_node_bytes(input, root);
    }
}

ql_status ql_finish_pair(ql_engine *engine, ql_pair_request *request, ql_error *err)
{
    ql_complex *slots = calloc((size_t)engine->input->plan->slot_count + 1, sizeof *slots);
    if (!slots)
        return ql_fail(err, QL_ERR_MEMORY, "no host memory for the results of a pair");
    for (int phase = 0; phase < QL_PHASES; phase++)
        fill_slots(&engine->phases[phase], request, slots);
    pthread_mutex_lock(&engine->pair_queue.lock);
    request->slots = slots;
    pthread_cond_signal(&engine->pair_queue.news);
    pthread_mutex_unlock(&engine->pair_queue.lock);
    return QL_OK;
}

static ql_status end_phase_on_host(const ql_running_phase *running, ql_error *err)
{
    ql_engine *engine = running->engine;
    ql_device *device = engine->resources.device;
    ql_address first = engine->candidate->persistent.first_result[running->which];
    int64_t bytes = result_bytes(running);
    if (bytes > 0)
        memcpy(ql_results_for(running, engine->present), device->ops->map(device, first, bytes), (size_t)bytes);
    return running->which == QL_ON_PAIR ? ql_finish_pair(engine, engine->present, err) : QL_OK;
}

int ql_end_phase(ql_task_context *context, void *data)
{
    ql_running_phase *running = data;
    running->is_due = false;
    /* A task that saw the run stopping may have left its work undone. */
    if (ql_task_stopping(context))
        return LEAVE;
    ql_error err;
    ql_status status =
        running->engine->input->options.is_gpu ? ql_queues_end_phase(running, &err) : end_phase_on_host(running, &err);
    if (running->which == QL_ON_PAIR)
        running->engine->present = NULL;
    ql_report(running->engine, context, status, &err);
    return status == QL_OK ? GO_ON : LEAVE;
}
