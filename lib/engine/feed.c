#include "engine/feed.h"

#include "base/clock.h"
#include "base/number.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_SLOTS = 4096 };
enum { GO_ON = 0, LEAVE = -1 };

typedef struct request {
    struct request *next;
    size_t pair, count;
    const uint32_t *leaves;
} request;

/* A leaf's place in the ring. */
typedef struct slot {
    int64_t position; /* Counts on past the ring's end; the offset is the remainder. */
    bool is_read;
    ql_event released;
} slot;

typedef struct reader {
    ql_feed *feed;
    uint64_t number; /* Of its leaf. */
    uint32_t leaf;
    size_t pair;
    unsigned char *out;
} reader;

struct ql_feed {
    ql_feed_options options;
    ql_task_graph *graph;
    ql_task_run *run;
    atomic_uint_least64_t nanoseconds;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t for_readers, for_taker;
    request *oldest, *newest;
    /* Leaves are numbered in the order of their requests: freed <= released <= taken <= claimed. */
    uint64_t freed, released, taken, claimed;
    int64_t end;     /* Of the last one claimed, as a position. */
    bool is_freeing; /* A reader waits for the device. */
    uint64_t failed; /* No leaf from this one on can be had, because of `failure`. */
    ql_error failure;
    slot slots[MOST_SLOTS];
    reader readers[];
};

static slot *slot_of(ql_feed *feed, uint64_t number)
{
    return &feed->slots[number % MOST_SLOTS];
}

/* Under the lock. The earliest failure wins, so the message does not depend on timing. */
static void fail_from(ql_feed *feed, uint64_t number, const ql_error *err)
{
    if (number < feed->failed) {
        feed->failed = number;
        feed->failure = *err;
    }
    pthread_cond_broadcast(&feed->for_readers);
    pthread_cond_signal(&feed->for_taker);
}

/* ---- The readers ---- */

/* Under the lock. Gives the reader the next leaf, if the ring has room for it in one piece. */
static bool try_to_claim(ql_feed *feed, reader *self)
{
    request *next = feed->oldest;
    int64_t ring = feed->options.ring_bytes, bytes = ql_aligned(ql_leaf_bytes(feed->options.leaves, *next->leaves));
    int64_t position = feed->end % ring + bytes > ring ? (feed->end / ring + 1) * ring : feed->end;
    uint64_t held = feed->claimed - feed->freed;
    if (held == MOST_SLOTS || (held > 0 && position + bytes - slot_of(feed, feed->freed)->position > ring))
        return false;

    *self = (reader){feed, feed->claimed++, *next->leaves++, next->pair, feed->options.ring + position % ring};
    *slot_of(feed, self->number) = (slot){.position = position};
    feed->end = position + bytes;
    if (--next->count == 0) {
        feed->oldest = next->next;
        free(next);
    }
    return true;
}

/* Under the lock, which it lets go while it waits for the device. Frees the leaves of the oldest release. */
static void free_oldest(ql_feed *feed)
{
    ql_event event = slot_of(feed, feed->freed)->released;
    ql_error err;
    feed->is_freeing = true;
    pthread_mutex_unlock(&feed->lock);
    ql_status status = feed->options.device->ops->wait(feed->options.device, event, &err);
    pthread_mutex_lock(&feed->lock);
    feed->is_freeing = false;
    if (status != QL_OK) {
        fail_from(feed, feed->claimed, &err);
        return;
    }
    while (feed->freed < feed->released && slot_of(feed, feed->freed)->released.ticket == event.ticket)
        feed->freed++;
}

/* Readers wake one another in turn, as long as there is something to claim. */
static int claim_leaf(ql_task_context *context, void *data)
{
    (void)context;
    reader *self = data;
    ql_feed *feed = self->feed;
    bool has_leaf = false;
    pthread_mutex_lock(&feed->lock);
    while (feed->failed == UINT64_MAX && !(has_leaf = feed->oldest && try_to_claim(feed, self))) {
        if (feed->oldest && feed->freed < feed->released && !feed->is_freeing)
            free_oldest(feed);
        else
            pthread_cond_wait(&feed->for_readers, &feed->lock);
    }
    if (feed->oldest)
        pthread_cond_signal(&feed->for_readers);
    pthread_mutex_unlock(&feed->lock);
    return has_leaf ? GO_ON : LEAVE;
}

static int read_leaf(ql_task_context *context, void *data)
{
    (void)context;
    const reader *self = data;
    ql_feed *feed = self->feed;
    double start = ql_seconds();
    ql_error err;
    ql_status status = ql_leaf_read(feed->options.leaves, self->leaf, self->pair, self->out, &err);
    atomic_fetch_add_explicit(&feed->nanoseconds, (uint64_t)(1e9 * (ql_seconds() - start)), memory_order_relaxed);

    pthread_mutex_lock(&feed->lock);
    slot_of(feed, self->number)->is_read = true;
    if (status != QL_OK)
        fail_from(feed, self->number, &err);
    else if (self->number == feed->taken)
        pthread_cond_signal(&feed->for_taker);
    pthread_mutex_unlock(&feed->lock);
    return GO_ON;
}

/* ---- The users ---- */

ql_status ql_feed_request(ql_feed *feed, size_t pair, const uint32_t *leaves, size_t count, ql_error *err)
{
    if (count == 0)
        return QL_OK;
    request *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    *fresh = (request){NULL, pair, count, leaves};
    pthread_mutex_lock(&feed->lock);
    *(feed->oldest ? &feed->newest->next : &feed->oldest) = fresh;
    feed->newest = fresh;
    pthread_cond_signal(&feed->for_readers);
    pthread_mutex_unlock(&feed->lock);
    return QL_OK;
}

/* Only the taker changes `taken` and `released`, so it reads them without the lock. */
ql_status ql_feed_release(ql_feed *feed, ql_error *err)
{
    if (feed->released == feed->taken)
        return QL_OK;
    ql_event event;
    QL_TRY(feed->options.device->ops->record(feed->options.device, feed->options.queue, &event, err));
    pthread_mutex_lock(&feed->lock);
    for (; feed->released < feed->taken; feed->released++)
        slot_of(feed, feed->released)->released = event;
    pthread_cond_signal(&feed->for_readers);
    pthread_mutex_unlock(&feed->lock);
    return QL_OK;
}

static bool has_answer(ql_feed *feed)
{
    return feed->taken >= feed->failed || (feed->taken < feed->claimed && slot_of(feed, feed->taken)->is_read);
}

ql_status ql_feed_take(ql_feed *feed, int64_t *offset, ql_error *err)
{
    pthread_mutex_lock(&feed->lock);
    bool must_wait = !has_answer(feed);
    pthread_mutex_unlock(&feed->lock);
    if (must_wait) /* The leaf may need the room of those before it. */
        QL_TRY(ql_feed_release(feed, err));

    pthread_mutex_lock(&feed->lock);
    while (!has_answer(feed))
        pthread_cond_wait(&feed->for_taker, &feed->lock);
    ql_status status = feed->taken < feed->failed ? QL_OK : feed->failure.status;
    if (status == QL_OK)
        *offset = slot_of(feed, feed->taken++)->position % feed->options.ring_bytes;
    else
        *err = feed->failure;
    pthread_mutex_unlock(&feed->lock);
    return status;
}

double ql_feed_seconds(const ql_feed *feed)
{
    return 1e-9 * (double)feed->nanoseconds;
}

/* ---- Making and ending ---- */

/* Each reader is a loop of two condition tasks. */
static ql_status start_readers(ql_feed *feed, ql_error *err)
{
    ql_task_graph *graph = feed->graph = ql_task_graph_create();
    if (!graph)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    for (reader *r = feed->readers; r < feed->readers + feed->options.readers; r++) {
        r->feed = feed;
        ql_task start = ql_task_add(graph, NULL, NULL), claim = ql_task_add_condition(graph, claim_leaf, r);
        ql_task read = ql_task_add_condition(graph, read_leaf, r);
        ql_task_set_domain(graph, claim, QL_TASK_IO);
        ql_task_set_domain(graph, read, QL_TASK_IO);
        ql_task_set_name(graph, read, feed->options.task_name);
        ql_task_precede(graph, start, claim);
        ql_task_precede(graph, claim, read);
        ql_task_precede(graph, read, claim);
    }
    ql_task_error cause;
    if (ql_task_graph_check(graph, &cause) != QL_TASK_OK ||
        ql_task_run_start(feed->options.executor, graph, &feed->run, &cause) != QL_TASK_OK)
        return ql_fail(err, QL_ERR_MEMORY, "cannot start the readers: %s", cause.message);
    return QL_OK;
}

ql_status ql_feed_create(const ql_feed_options *options, ql_feed **out, ql_error *err)
{
    *out = NULL;
    ql_feed *feed = calloc(1, sizeof *feed + options->readers * sizeof *feed->readers);
    if (!feed)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    feed->options = *options;
    feed->failed = UINT64_MAX;
    pthread_mutex_init(&feed->lock, NULL);
    pthread_cond_init(&feed->for_readers, NULL);
    pthread_cond_init(&feed->for_taker, NULL);
    ql_status status = start_readers(feed, err);
    if (status == QL_OK)
        *out = feed;
    else
        ql_feed_destroy(feed);
    return status;
}

void ql_feed_stop(ql_feed *feed)
{
    ql_error stopped;
    ql_error_record(&stopped, QL_STOPPED, (ql_place){0}, "stopped on request");
    pthread_mutex_lock(&feed->lock);
    fail_from(feed, 0, &stopped);
    pthread_mutex_unlock(&feed->lock);
    if (feed->run)
        (void)ql_task_run_finish(feed->run, NULL);
    feed->run = NULL;
}

void ql_feed_destroy(ql_feed *feed)
{
    if (!feed)
        return;
    ql_feed_stop(feed);
    for (request *r = feed->oldest, *next; r; r = next) {
        next = r->next;
        free(r);
    }
    ql_task_graph_destroy(feed->graph);
    pthread_cond_destroy(&feed->for_taker);
    pthread_cond_destroy(&feed->for_readers);
    pthread_mutex_destroy(&feed->lock);
    free(feed);
}
