/* How rank 0 learns what the ranks can do. */
#include "base/clock.h"
#include "run/protocol.h"

#include <stdio.h>
#include <string.h>

/* Ranks get one budget, the least of theirs, so that a unit gives the same bits wherever it runs. */
static ql_status admit(ql_run *run, int rank, const ql_hello *hello, ql_error *err)
{
    if (hello->error.status != QL_OK) {
        *err = hello->error;
        return ql_wrap(err, "rank %d", rank);
    }
    const ql_run_options *options = run->runner->options;
    if (hello->purpose != options->purpose || hello->precision != options->compile.precision)
        return ql_fail(err, QL_ERR_INPUT,
                       "ranks 0 and %d were given different jobs, variables, outputs or precisions; with --no-mpi each "
                       "process runs a job of its own",
                       rank);
    ql_capacity *common = &run->capacity;
    const ql_capacity *own = &hello->capacity;
    if (strcmp(own->device, common->device) != 0)
        return ql_fail(err, QL_ERR_INPUT, "rank 0 would use %s and rank %d %s; choose one device for all",
                       common->device, rank, own->device);
    common->memory = QL_MIN(common->memory, own->memory);
    common->host_memory = QL_MIN(common->host_memory, own->host_memory);
    return QL_OK;
}

typedef struct crowding {
    int count, rank, threads, cores; /* How many ranks have more threads than cores, and the first of them. */
} crowding;

static void note_crowding(crowding *c, int rank, const ql_capacity *capacity)
{
    if (capacity->is_gpu || capacity->threads <= capacity->cores)
        return;
    if (c->count++ == 0 || rank < c->rank)
        *c = (crowding){c->count, rank, capacity->threads, capacity->cores};
}

static void warn_of_crowding(const ql_run *run, const crowding *c)
{
    char cores[32] = "one core", others[64] = "";
    if (c->cores > 1)
        snprintf(cores, sizeof cores, "%d cores", c->cores);
    if (c->count > 1)
        snprintf(others, sizeof others, " (likewise on %d more)", c->count - 1);
    ql_warn(&run->runner->options->warnings, (ql_place){0},
            "the %d threads of rank %d share %s%s; use fewer, or give each rank its cores with "
            "`mpirun --map-by slot:PE=%d`, `mpirun --bind-to none` or `srun -c %d`",
            c->threads, c->rank, cores, others, c->threads, c->threads);
}

static int by_card(const void *first, const void *second)
{
    return QL_COMPARE(*(const uint64_t *)first, *(const uint64_t *)second);
}

/* Only the cards' identities tell: under srun each rank sees one GPU, whether or not others see the same one. */
static void share_cards(ql_run *run, uint64_t *cards)
{
    int ranks = run->cluster->size, most = 1;
    ql_sort(cards, (size_t)ranks, sizeof *cards, by_card);
    for (int i = 1, alike = 1; i < ranks; i++) {
        alike = cards[i] && cards[i] == cards[i - 1] ? alike + 1 : 1;
        most = QL_MAX(most, alike);
    }
    run->capacity.memory /= most;
    if (most > 1)
        ql_warn(&run->runner->options->warnings, (ql_place){0},
                "%d ranks share one GPU, its time and its memory; one rank for each GPU is faster", most);
}

/* `cards` has room for every rank. */
static ql_status hear_hellos(ql_run *run, uint64_t *cards, ql_error *err)
{
    crowding crowded = {0};
    note_crowding(&crowded, 0, &run->capacity);
    cards[0] = run->capacity.card;
    for (int heard = 1; heard < run->cluster->size;) {
        ql_message message;
        QL_TRY(ql_cluster_receive(run->cluster, &message, err));
        const ql_hello *hello = message.bytes;
        if (!hello) {
            ql_sleep(ql_cluster_pause(run->cluster, false));
            continue;
        }
        heard++;
        ql_run_note(run, admit(run, message.from, hello, err), err);
        note_crowding(&crowded, message.from, &hello->capacity);
        cards[message.from] = hello->capacity.card;
        free(message.bytes);
    }
    if (run->first_error.status == QL_OK)
        share_cards(run, cards);
    if (crowded.count > 0 && run->first_error.status == QL_OK)
        warn_of_crowding(run, &crowded);
    return QL_OK;
}

ql_status ql_run_hear_hellos(ql_run *run, ql_error *err)
{
    uint64_t *cards = calloc((size_t)run->cluster->size, sizeof *cards);
    if (!cards) {
        run->cluster->broken = true; /* The hellos stay unheard. */
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    }
    ql_status status = hear_hellos(run, cards, err);
    free(cards);
    return status;
}
