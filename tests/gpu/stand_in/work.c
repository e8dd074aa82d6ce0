/* The machine's queue: a DAG of work, of which nothing runs until the host waits. */
#include "tests/gpu/stand_in/machine.h"

#include <stdlib.h>
#include <string.h>

typedef struct id_list {
    int64_t *items;
    size_t count;
} id_list;

typedef struct queued {
    work work;
    id_list after;
    size_t waiting;
    bool done;
} queued;

/* Holds the nodes from number `first` on. All before are done. */
static queued *queue;
static int64_t first;
static size_t count, unfinished;
static id_list ready;

static void push(id_list *list, int64_t id)
{
    list->items = grown(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = id;
}

work work_of(void (*run)(const void *), const void *arguments, size_t size)
{
    return (work){run, run ? memcpy(checked(malloc(size)), arguments, size) : NULL, size, .unit = KERNELS};
}

work_node node_of(work what, const int64_t *before, size_t before_count)
{
    id_list list = {0};
    for (size_t i = 0; i < before_count; i++)
        if (before[i] != NO_NODE)
            push(&list, before[i]);
    return (work_node){what, list.items, list.count};
}

void free_node(work_node *node)
{
    free(node->work.arguments);
    free(node->before);
}

int64_t add_to_graph(cudaGraph_t graph, work_node node)
{
    graph->nodes = grown(graph->nodes, graph->count, sizeof node);
    graph->nodes[graph->count] = node;
    return (int64_t)graph->count++;
}

bool is_done(int64_t node)
{
    if (machine.settings.slowdown)
        return seconds_until(node) <= 0;
    return node < first || queue[node - first].done;
}

int64_t enqueue_node(work_node node)
{
    if (machine.settings.slowdown)
        return schedule_node(node);
    int64_t id = first + (int64_t)count;
    queue = grown(queue, count, sizeof *queue);
    queued *fresh = &queue[count++];
    *fresh = (queued){.work = node.work};
    for (size_t i = 0; i < node.before_count; i++) {
        if (!is_done(node.before[i])) {
            push(&queue[node.before[i] - first].after, id);
            fresh->waiting++;
        }
    }
    if (fresh->waiting == 0)
        push(&ready, id);
    free(node.before);
    unfinished++;
    return id;
}

/* Mostly the newest of the ready ones, so that one stream may run far ahead of the others. */
static void run_one(void)
{
    size_t pick = machine_random() % 4 ? ready.count - 1 : machine_random() % ready.count;
    queued *node = &queue[ready.items[pick] - first];
    ready.items[pick] = ready.items[--ready.count];
    if (node->work.run && ++machine.counts.work == machine.settings.failing_work)
        machine.fault = cudaErrorIllegalAddress;
    if (node->work.run && machine.fault == cudaSuccess)
        node->work.run(node->work.arguments);
    node->done = true;
    bool backwards = machine_random() % 2;
    for (size_t i = 0; i < node->after.count; i++) {
        int64_t next = node->after.items[backwards ? node->after.count - 1 - i : i];
        if (--queue[next - first].waiting == 0)
            push(&ready, next);
    }
    free(node->after.items);
    free(node->work.arguments);
    if (--unfinished == 0) {
        first += (int64_t)count;
        count = 0;
    }
}

void run_until(int64_t node)
{
    machine.counts.host_waits++;
    while (!is_done(node)) {
        if (machine.settings.slowdown)
            sleep_until(node);
        else
            run_one();
    }
}

void run_everything(void)
{
    while (unfinished > 0)
        run_one();
}
