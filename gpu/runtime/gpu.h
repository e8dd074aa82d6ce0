/* An NVIDIA GPU as a device. This header needs no CUDA, and in a build without it no card is ever found.
 * Threading is as device/device.h says. */
#ifndef QL_GPU_RUNTIME_GPU_H
#define QL_GPU_RUNTIME_GPU_H

#include "device/device.h"

typedef struct ql_gpu_card {
    int ordinal;       /* Among those that this process sees. */
    uint64_t identity; /* The same for all processes that use this card, however they number it. Never 0. */
    int64_t memory;    /* All of it, in bytes; or less, if other programs hold much of it. */
    int generation;    /* The major compute capability. */
    int revision;      /* The minor one. */
    int processors;
    unsigned pci_domain, pci_bus, pci_device;
    double single_flops, double_flops; /* In a second, at the peak and without tensor cores. */
    char name[256];
} ql_gpu_card;

typedef struct ql_gpu_options {
    ql_precision precision;
    int queue_count;
    bool plain_streams; /* Never replay CUDA graphs. */
} ql_gpu_options;

const char *ql_gpu_toolkit(void); /* Its version, or NULL in a build without CUDA. */

/* How many cards this process sees. Where there is none it gives QL_ERR_INPUT and the reason. */
ql_status ql_gpu_count(int *count, ql_error *err);

/* All but the card's memory. It makes no CUDA context, and so takes nothing from a card that another rank uses. */
ql_status ql_gpu_describe(int ordinal, ql_gpu_card *card, ql_error *err);

/* All about the card that is to be opened, whose ordinal is `number` modulo the count. Fails as ql_gpu_count does. */
ql_status ql_gpu_find(int number, ql_gpu_card *card, ql_error *err);

/* On failure *out is NULL. A missing cuBLAS, or a card that the kernels were not built for, gives QL_ERR_INPUT. */
ql_status ql_gpu_open(const ql_gpu_card *card, const ql_gpu_options *options, ql_device **out, ql_error *err);

#endif
