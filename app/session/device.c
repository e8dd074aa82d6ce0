#include "app/session/device.h"

#include "cpu/cpu.h"
#include "gpu/gpu.h"

static ql_status open_gpu(const ql_device_choices *choices, const ql_device_request *request, ql_device **device,
                          int64_t *memory, ql_error *err)
{
    ql_gpu_card card;
    QL_TRY(ql_gpu_find(request->cluster->node_rank, &card, err));
    ql_gpu_options options = {.precision = request->precision,
                              .queue_count = QL_DEVICE_QUEUES,
                              .plain_streams = choices->gpu_launch == QL_LAUNCH_STREAMS};
    QL_TRY(ql_gpu_open(&card, &options, device, err));
    *memory = card.memory;
    return QL_OK;
}

ql_status ql_open_device(const ql_device_choices *choices, const ql_device_request *request, ql_device **device,
                         int64_t *memory, ql_error *no_gpu, ql_error *err)
{
    *memory = 0;
    no_gpu->status = QL_OK;
    if (choices->kind == QL_DEVICE_CUDA || (choices->kind == QL_DEVICE_AUTO && ql_gpu_toolkit())) {
        if (open_gpu(choices, request, device, memory, err) == QL_OK)
            return QL_OK;
        if (choices->kind == QL_DEVICE_CUDA)
            return ql_wrap(err, "--device cuda");
        *no_gpu = *err;
    }
    ql_cpu_options options = {
        .precision = request->precision, .queue_count = request->threads + 1, .workers = request->threads};
    return ql_cpu_create(&options, device, err);
}
