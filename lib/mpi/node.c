#include "mpi/node.h"

#include "base/number.h"
#include "host/address_space.h"
#include "host/cgroup.h"
#include "mpi/launcher.h"
#include "mpi/messages.h"

#include <stdlib.h>

static bool runs_apart(const ql_cluster *cluster)
{
    return cluster->size == 1 && cluster->node_size > 1;
}

/* The other ranks go on to wait for this one. */
static ql_status break_on_failure(ql_cluster *cluster, ql_status status)
{
    cluster->broken |= status != QL_OK && cluster->size > 1;
    return status;
}

static ql_status divide_cores(ql_cluster *cluster, ql_cores *cores, ql_error *err)
{
    QL_TRY(ql_cores_open(cores, err));
    if (runs_apart(cluster))
        return ql_cores_share_unasked(cores, ql_launcher_process(), cluster->node_size, cluster->node_rank, err);
    if (cluster->node_size == 1)
        return QL_OK;
    void *masks;
    QL_TRY(ql_cluster_gather_on_node(cluster, (ql_bytes){&cores->allowed, sizeof cores->allowed}, &masks, err));
    ql_status status = ql_cores_share(cores, masks, cluster->node_size, cluster->node_rank, err);
    free(masks);
    return status;
}

ql_status ql_node_share_cores(ql_cluster *cluster, ql_cores *cores, ql_error *err)
{
    QL_TRY(break_on_failure(cluster, divide_cores(cluster, cores, err)));
    double most = fmin(ql_cgroup_cores("") / cluster->node_size + 1e-6, ql_address_space_workers(""));
    most = fmin(most, ql_slurm_cpus_per_task()); /* Not every Slurm binds its tasks. */
    cores->workers = (int)fmax(fmin(cores->workers, most), 1);
    return QL_OK;
}

static void add_up_rates(const ql_rank_hardware *ranks, int count, const int *chosen, ql_card_share *out)
{
    for (int rank = 0; rank < count; rank++) {
        bool is_new = chosen[rank] >= 0;
        for (int other = 0; is_new && other < rank; other++)
            is_new = chosen[other] < 0 ||
                     ranks[other].cards.identity[chosen[other]] != ranks[rank].cards.identity[chosen[rank]];
        out->card_flops += is_new ? ranks[rank].card_flops[chosen[rank]] : 0;
        out->cpu_flops += ranks[rank].cpu_flops;
    }
}

static ql_status assign_cards(const ql_rank_hardware *ranks, int count, int place, ql_card_share *out, ql_error *err)
{
    ql_visible_cards *visible = calloc((size_t)count, sizeof *visible);
    int *chosen = calloc((size_t)count, sizeof *chosen);
    ql_status status = visible && chosen ? QL_OK : ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    for (int rank = 0; status == QL_OK && rank < count; rank++)
        visible[rank] = ranks[rank].cards;
    if (status == QL_OK)
        status = ql_assign_cards(visible, count, chosen, &out->use, err);
    if (status == QL_OK) {
        int granted = ql_slurm_gpus_on_node(count);
        out->ordinal = chosen[place];
        out->idle = QL_MAX(out->use.seen, granted) - out->use.taken;
        add_up_rates(ranks, count, chosen, out);
    }
    free(visible);
    free(chosen);
    return status;
}

static ql_status divide_cards(ql_cluster *cluster, const ql_cores *cores, ql_rank_hardware *own, ql_card_share *out,
                              ql_error *err)
{
    if (own->cards.count > 1)
        QL_TRY(ql_measure_distances(cores, &own->cards, err));
    if (cluster->node_size == 1)
        return assign_cards(own, 1, 0, out, err);
    void *ranks;
    QL_TRY(ql_cluster_gather_on_node(cluster, (ql_bytes){own, sizeof *own}, &ranks, err));
    ql_status status = assign_cards(ranks, cluster->node_size, cluster->node_rank, out, err);
    free(ranks);
    return status;
}

/* A process that was shown just one card is taken to have been given its own. */
static ql_card_share take_card_in_turn(const ql_cluster *cluster, const ql_rank_hardware *own)
{
    int count = own->cards.count, ordinal = cluster->node_rank % count;
    bool is_own = count == 1 && getenv("CUDA_VISIBLE_DEVICES");
    int sharers = is_own ? 1 : cluster->node_size / count + (ordinal < cluster->node_size % count);
    return (ql_card_share){ordinal, sharers, .card_flops = own->card_flops[ordinal] / sharers,
                           .cpu_flops = own->cpu_flops};
}

ql_status ql_node_share_cards(ql_cluster *cluster, const ql_cores *cores, ql_rank_hardware own, ql_card_share *out,
                              ql_error *err)
{
    *out = (ql_card_share){.ordinal = -1, .sharers = 1};
    if (!runs_apart(cluster))
        return break_on_failure(cluster, divide_cards(cluster, cores, &own, out, err));
    if (own.cards.count > 0)
        *out = take_card_in_turn(cluster, &own);
    return QL_OK;
}
