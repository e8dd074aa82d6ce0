/* The feed of a device with memory of its own. All the I/O workers read leaves, as far ahead as there is room, into a
 * ring of pinned memory. One thread takes them from there, in the order in which they were requested.
 *
 *     | released: the device may still copy them | taken | read | being read |        free        |
 *
 * Any thread may request leaves and stop the feed. */
#ifndef QL_ENGINE_FEED_H
#define QL_ENGINE_FEED_H

#include "device/device.h"
#include "engine/leaves.h"
#include "task/task.h"

typedef struct ql_feed ql_feed;

/* What it points to must outlive the feed. */
typedef struct ql_feed_options {
    const ql_leaves *leaves;
    ql_device *device;
    int queue; /* The one whose work is the last to need a leaf's place in the ring. */
    unsigned char *ring;
    int64_t ring_bytes; /* A multiple of QL_ALIGNMENT that holds any leaf. */
    ql_task_executor *executor;
    unsigned readers;      /* That many of its I/O workers serve the feed until it stops. */
    const char *task_name; /* Of the tasks that read. */
} ql_feed_options;

ql_status ql_feed_create(const ql_feed_options *options, ql_feed **out, ql_error *err); /* On failure *out is NULL. */
void ql_feed_destroy(ql_feed *feed);                                                    /* Accepts NULL. */

/* For good. Returns when no leaf is being read. One thread at a time may call it. */
void ql_feed_stop(ql_feed *feed);

/* The list is borrowed. */
ql_status ql_feed_request(ql_feed *feed, size_t pair, const uint32_t *leaves, size_t count, ql_error *err);

/* Sleeps until the next leaf has been read, and gives its offset in the ring, or the error of its reading. By then the
 * caller must have enqueued all its copies of the leaves before. */
ql_status ql_feed_take(ql_feed *feed, int64_t *offset, ql_error *err);

/* Lets the leaves taken so far be overwritten, once the work that is now on the queue is done. */
ql_status ql_feed_release(ql_feed *feed, ql_error *err);

double ql_feed_seconds(const ql_feed *feed); /* Spent on reading, summed over the workers. */

#endif
