/* The interface round PAPI: counters_papi.c is the real side, and counters_none.c serves builds without it.
 *
 * The thread that starts a set of counters is the one that it counts, and the only one that may use it. */
#ifndef QL_PROFILE_COUNTERS_H
#define QL_PROFILE_COUNTERS_H

#include "base/error.h"
#include "profile/kernel_events.h"

#include <stdbool.h>
#include <stddef.h>

enum { QL_MAX_EVENTS = 64 };

/* A set holds events of one component. The processor's component counts threads, and the others whole devices. */
enum { QL_THREAD_COMPONENT = 0 };

typedef struct ql_papi_event {
    int code, component;
    const char *obstacle; /* Why it cannot be counted, or NULL. Static text. */
    bool bypasses_papi;   /* Its component is off, so the kernel is asked for `kernel_event`. */
    ql_kernel_event kernel_event;
} ql_papi_event;

/* A zeroed set counts nothing. */
typedef struct ql_counter_set {
    int handle;
    size_t count;
    bool bypasses_papi;
    int descriptors[QL_MAX_EVENTS];       /* For each counter, if so. */
    size_t events[QL_MAX_EVENTS];         /* For each counter, its event's place in the list. */
    bool is_real[QL_MAX_EVENTS];          /* For each counter, whether PAPI gives the bits of a double. */
    const char *obstacles[QL_MAX_EVENTS]; /* For each place in the list, why this set failed to count it, or NULL. */
} ql_counter_set;

/* Fails if PAPI does not know the name. Call it on the main thread, before any set starts. */
ql_status ql_papi_find(const char *name, ql_papi_event *out, ql_error *err);

/* Starts counting, from zero, those of the events that belong to `component` and have no obstacle. */
void ql_counter_set_start(ql_counter_set *set, const ql_papi_event *events, size_t count, int component);

/* One value for each counter. Where one fails, its value means nothing and the set's obstacles say why. */
void ql_counter_set_read(ql_counter_set *set, double values[QL_MAX_EVENTS]);

void ql_counter_set_stop(ql_counter_set *set); /* Keeps the obstacles. */
void ql_papi_leave_thread(void);               /* A thread that started a set calls it before it ends. */

#endif
