/* Rank 0 sends each other leader configurations and, once the ledger is over, an end. They send it their progress, a
 * result for each configuration that they began, and after the end their totals. */
#include "app/each/group.h"

#include "base/clock.h"
#include "distribute/groups.h"
#include "host/budget.h"

#include <pthread.h>

enum { CONFIGURATION, END, PROGRESS, RESULT, TOTALS };
static const double seconds_between_news = 2;

typedef struct leader {
    ql_group g;
    size_t queue[2], queued; /* The first is in hand, or is next. */
    bool is_ended;
    int totals_heard;
    double last_news;
    ql_error trouble; /* With the messages. */

    ql_each_job jobs[2], *present, *next;
    pthread_t reader;
    bool is_reading;
    atomic_bool stop_reading;
    ql_error read_error;
} leader;

static ql_status send_to(const leader *l, int group, int kind, const void *bytes, size_t size, ql_error *err)
{
    int rank = ql_first_rank_of(group, l->g.world->size, l->g.group_count);
    return ql_cluster_send(l->g.world, rank, kind, &(ql_bytes){bytes, size}, 1, err);
}

/* Every group gets its first configuration before any gets one ahead. */
static ql_status hand_out(leader *l, int first_group, int end, ql_error *err)
{
    for (int round = 0; round < 2; round++) {
        for (int group = first_group; group < end; group++) {
            size_t position;
            if (!ql_ledger_next(l->g.ledger, group, &position))
                continue;
            if (group == 0)
                l->queue[l->queued++] = position;
            else
                QL_TRY(send_to(l, group, CONFIGURATION, &position, sizeof position, err));
        }
    }
    return QL_OK;
}

static ql_status take_message(leader *l, const ql_message *message, ql_error *err)
{
    int group = ql_group_of(message->from, l->g.world->size, l->g.group_count);
    const ql_each_result *result = message->bytes;
    switch (message->kind) {
    case CONFIGURATION:
        l->queue[l->queued++] = *(const size_t *)message->bytes;
        return QL_OK;
    case END:
        l->is_ended = true;
        return QL_OK;
    case PROGRESS:
        l->g.ledger->groups[group].fraction = *(const double *)message->bytes;
        return QL_OK;
    case RESULT:
        ql_ledger_enter(l->g.ledger, group, result, (const char *)(result + 1), message->size - sizeof *result);
        return hand_out(l, group, group + 1, err);
    default:
        l->totals_heard++;
        return ql_totals_receive(l->g.totals, message->bytes, message->from, err);
    }
}

static ql_status keep_ledger(leader *l, ql_error *err)
{
    ql_ledger *ledger = l->g.ledger;
    const atomic_bool *stop = ledger->session->stop;
    if (stop && atomic_load(stop))
        ql_ledger_abandon(ledger, &(ql_error){QL_STOPPED, .message = "stopped on request"});
    ql_ledger_show_progress(ledger);
    for (int group = 1; !l->is_ended && ql_ledger_is_over(ledger) && group < l->g.group_count; group++)
        QL_TRY(send_to(l, group, END, "", 1, err));
    l->is_ended = ql_ledger_is_over(ledger);
    return QL_OK;
}

static ql_status exchange_or_fail(leader *l, ql_error *err)
{
    for (;;) {
        ql_message message;
        QL_TRY(ql_cluster_receive(l->g.world, &message, err));
        if (!message.bytes)
            return l->g.ledger ? keep_ledger(l, err) : QL_OK;
        ql_status status = take_message(l, &message, err);
        free(message.bytes);
        QL_TRY(status);
    }
}

static bool is_in_touch(const leader *l)
{
    return l->trouble.status == QL_OK && !l->g.pipeline->run->cluster->broken;
}

static void exchange(leader *l)
{
    if (l->trouble.status == QL_OK)
        l->trouble.status = exchange_or_fail(l, &l->trouble);
}

static void *read_ahead(void *context)
{
    leader *l = context;
    int64_t cache = ql_host_limit("", l->g.world->node_size).bytes / 4;
    l->read_error.status =
        ql_pipeline_read_ahead(&l->next->run, &l->present->run, cache, &l->stop_reading, &l->read_error);
    return NULL;
}

static void start_reading(leader *l)
{
    l->stop_reading = false;
    l->is_reading = ql_each_job_open(l->next, l->g.each, l->queue[1], l->g.pipeline, &l->read_error) == QL_OK &&
                    pthread_create(&l->reader, NULL, read_ahead, l) == 0;
}

/* A job that has failed is read again in its turn, when its data may have come. */
static void end_reading(leader *l)
{
    l->stop_reading = true;
    if (l->is_reading)
        pthread_join(l->reader, NULL);
    if (!l->is_reading || l->read_error.status != QL_OK)
        ql_each_job_close(l->next, QL_OK, NULL);
    l->is_reading = false;
}

static void tick(void *context, bool is_computing)
{
    leader *l = context;
    ql_run *run = l->g.pipeline->run;
    if (!is_computing) {
        end_reading(l);
        return;
    }
    if (l->g.ledger) {
        l->g.ledger->groups->fraction = ql_run_progress(run).fraction;
    } else if (is_in_touch(l) && ql_seconds() - l->last_news > seconds_between_news) {
        double fraction = ql_run_progress(run).fraction;
        l->trouble.status = send_to(l, 0, PROGRESS, &fraction, sizeof fraction, &l->trouble);
        l->last_news = ql_seconds();
    }
    exchange(l);
    if (l->is_ended || !is_in_touch(l))
        ql_run_interrupt(run);
    else if (l->queued > 1 && !l->next->run.pipeline)
        start_reading(l);
}

static ql_status compute(leader *l, ql_each_result *result, ql_error *err)
{
    ql_job_run *job = &l->present->run;
    if (!job->pipeline)
        QL_TRY(ql_each_job_open(l->present, l->g.each, result->position, l->g.pipeline, err));
    QL_TRY(ql_each_job_make_folders(l->present, err));
    job->started = ql_seconds();
    ql_status status = ql_pipeline_run(job, QL_GOAL_RUN, err);
    result->was_finished = job->was_finished;
    QL_TRY(ql_totals_add(l->g.totals, &job->outcome, 0, err));
    return status;
}

static ql_status report(leader *l, const ql_each_result *result, ql_error *err)
{
    const ql_each_job *job = l->present;
    if (l->g.ledger) {
        ql_ledger_enter(l->g.ledger, 0, result, job->warnings, job->warnings_size);
        return hand_out(l, 0, 1, err);
    }
    const ql_bytes parts[] = {{result, sizeof *result}, {job->warnings, job->warnings_size}};
    return ql_cluster_send(l->g.world, 0, RESULT, parts, QL_COUNT(parts), err);
}

static void take_next(leader *l)
{
    ql_each_result result = {.position = l->queue[0]};
    ql_error *error = &result.error;
    error->status = ql_job_run_close(&l->present->run, compute(l, &result, error), error);
    l->queue[0] = l->queue[--l->queued];
    if (l->g.pipeline->run->cluster->broken)
        l->trouble = *error;
    if (is_in_touch(l))
        l->trouble.status = report(l, &result, &l->trouble);
    ql_each_job_close(l->present, QL_OK, NULL);
    ql_each_job *spare = l->present;
    l->present = l->next;
    l->next = spare;
}

static void lead(leader *l)
{
    if (l->g.ledger)
        l->trouble.status = hand_out(l, 0, l->g.group_count, &l->trouble);
    for (exchange(l); is_in_touch(l) && !l->is_ended; exchange(l)) {
        if (l->queued)
            take_next(l);
        else
            ql_sleep(ql_cluster_pause(l->g.world, false));
    }
    l->g.totals->plans += l->g.pipeline->plans_made;
    if (is_in_touch(l) && !l->g.ledger)
        l->trouble.status = ql_totals_send(l->g.totals, l->g.world, TOTALS, &l->trouble);
    for (; is_in_touch(l) && l->g.ledger && l->totals_heard < l->g.group_count - 1; exchange(l))
        ql_sleep(ql_cluster_pause(l->g.world, false));
}

ql_status ql_group_lead(const ql_group *group, ql_error *err)
{
    leader l = {.g = *group, .present = &l.jobs[0], .next = &l.jobs[1]};
    group->pipeline->tick = tick;
    group->pipeline->tick_context = &l;
    lead(&l);
    group->pipeline->tick = NULL;
    group->pipeline->tick_context = NULL;
    ql_each_job_close(l.present, QL_OK, NULL);
    *err = l.trouble;
    return err->status;
}
