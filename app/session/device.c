#include "app/session/device.h"

#include "base/text.h"
#include "cpu/cpu.h"
#include "distribute/cost.h"
#include "gpu/runtime/gpu.h"
#include "mpi/node.h"

static ql_status list_cards(ql_precision precision, ql_rank_hardware *own, ql_error *err)
{
    int count;
    QL_TRY(ql_gpu_count(&count, err));
    count = QL_MIN(count, QL_MOST_CARDS);
    for (int ordinal = 0; ordinal < count; ordinal++) {
        ql_gpu_card card;
        QL_TRY(ql_gpu_describe(ordinal, &card, err));
        own->cards.identity[ordinal] = card.identity;
        own->cards.address[ordinal] = (ql_pci_address){card.pci_domain, card.pci_bus, card.pci_device};
        own->card_flops[ordinal] = precision == QL_SINGLE ? card.single_flops : card.double_flops;
    }
    own->cards.count = count;
    return QL_OK;
}

static double cpu_flops(const ql_run_options *options)
{
    int cores = options->threads ? QL_MIN(options->threads, options->cores->workers) : options->cores->workers;
    return cores * ql_machine_of(false, options->compile.precision).flops;
}

/* The figures are the whole node's, so its ranks all decide alike. */
static ql_status check_share(const ql_device_choices *choices, const ql_card_share *share, bool *is_fatal,
                             ql_error *err)
{
    const ql_card_use *use = &share->use;
    if (use->taken < use->ranks && share->idle > 0) {
        *is_fatal = true;
        return ql_fail(err, QL_ERR_INPUT,
                       "%d ranks of a node can use only %d of its %d GPUs between them; let each see one of its own "
                       "(CUDA_VISIBLE_DEVICES), and under mpirun ask Slurm for --gpus-per-node, not --gpus-per-task",
                       use->ranks, use->taken, use->taken + share->idle);
    }
    if (choices->kind == QL_DEVICE_AUTO && share->card_flops < share->cpu_flops)
        return ql_fail(err, QL_ERR_INPUT,
                       "in this precision it does about %s and the GPU at most %s; --device cuda takes the GPU anyway",
                       ql_amount_text(share->cpu_flops, "flop/s").text,
                       ql_amount_text(share->card_flops, "flop/s").text);
    return QL_OK;
}

ql_status ql_choose_card(const ql_device_choices *choices, const ql_run_options *options, ql_cluster *cluster,
                         ql_card_choice *card, ql_error *err)
{
    *card = (ql_card_choice){.ordinal = -1, .is_fatal = choices->kind == QL_DEVICE_CUDA};
    ql_rank_hardware own = {.cpu_flops = cpu_flops(options)};
    if (choices->kind == QL_DEVICE_CUDA || (choices->kind == QL_DEVICE_AUTO && ql_gpu_toolkit()))
        (void)list_cards(options->compile.precision, &own, &card->reason);
    ql_card_share share;
    QL_TRY(ql_node_share_cards(cluster, options->cores, own, &share, err));
    card->sharers = share.sharers;
    if (share.ordinal >= 0 && check_share(choices, &share, &card->is_fatal, &card->reason) == QL_OK)
        card->ordinal = share.ordinal;
    return QL_OK;
}

static ql_status open_gpu(const ql_device_choices *choices, const ql_card_choice *chosen,
                          const ql_device_request *request, ql_device **device, int64_t *memory, ql_error *err)
{
    ql_gpu_card card;
    QL_TRY(ql_gpu_find(chosen->ordinal, &card, err));
    ql_gpu_options options = {.precision = request->precision,
                              .queue_count = QL_DEVICE_QUEUES,
                              .plain_streams = choices->gpu_launch == QL_LAUNCH_STREAMS};
    QL_TRY(ql_gpu_open(&card, &options, device, err));
    *memory = QL_MAX(card.memory / chosen->sharers, 1);
    return QL_OK;
}

ql_status ql_open_device(const ql_device_choices *choices, ql_card_choice *card, const ql_device_request *request,
                         ql_device **device, int64_t *memory, ql_error *err)
{
    *memory = 0;
    if (card->ordinal >= 0 && open_gpu(choices, card, request, device, memory, &card->reason) == QL_OK)
        return QL_OK;
    if (card->is_fatal) {
        *err = card->reason;
        return choices->kind == QL_DEVICE_CUDA ? ql_wrap(err, "--device cuda") : err->status;
    }
    ql_cpu_options options = {.precision = request->precision,
                              .queue_count = request->threads + 1,
                              .workers = request->threads,
                              .caches = request->caches,
                              .affinity = request->affinity};
    return ql_cpu_create(&options, device, err);
}
