/* The choice of the device that a rank computes on. For the main thread. */
#ifndef QL_APP_SESSION_DEVICE_H
#define QL_APP_SESSION_DEVICE_H

#include "run/run.h"

#define QL_DEVICE_CHOICES "auto|cpu|cuda"
typedef enum ql_device_kind { QL_DEVICE_AUTO, QL_DEVICE_CPU, QL_DEVICE_CUDA } ql_device_kind;

#define QL_GPU_LAUNCH_CHOICES "graphs|streams"
typedef enum ql_launch_mode { QL_LAUNCH_GRAPHS, QL_LAUNCH_STREAMS } ql_launch_mode;

typedef struct ql_device_choices {
    int kind, gpu_launch;
} ql_device_choices;

typedef struct ql_device_request {
    ql_precision precision;
    int threads;
    ql_caches caches;
    const ql_affinity *affinity; /* It outlives the device. */
} ql_device_request;

typedef struct ql_card_choice {
    int ordinal;     /* Or -1 for no GPU. */
    int sharers;     /* As in ql_card_share. */
    ql_error reason; /* Why not, if one was looked for. Otherwise its status is QL_OK. */
    bool is_fatal;   /* The CPU may not take its place. */
} ql_card_choice;

/* Collective, whatever each rank's choices are. It fails only as ql_node_share_cards does. */
ql_status ql_choose_card(const ql_device_choices *choices, const ql_run_options *options, ql_cluster *cluster,
                         ql_card_choice *card, ql_error *err);

/* `memory` is all of a device's own memory, or 0. If `auto` looked for a GPU and takes the CPU, `card` has the reason.
 */
ql_status ql_open_device(const ql_device_choices *choices, ql_card_choice *card, const ql_device_request *request,
                         ql_device **device, int64_t *memory, ql_error *err);

#endif
