#include "app/each/totals.h"

#include "mpi/wire.h"

static ql_status make_ranks(ql_arena *arena, void *context, ql_error *err)
{
    (void)err;
    ql_totals *totals = context;
    totals->outcome.ranks = totals->ranks = QL_NEW(arena, ql_rank_outcome, (size_t)totals->outcome.rank_count);
    return QL_OK;
}

ql_status ql_totals_open(ql_totals *totals, int rank_count, ql_error *err)
{
    *totals = (ql_totals){ql_arena_create(), .outcome.rank_count = rank_count};
    if (!totals->arena)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    return ql_arena_run(totals->arena, make_ranks, totals, err);
}

void ql_totals_close(ql_totals *totals)
{
    ql_arena_destroy(totals->arena);
    *totals = (ql_totals){0};
}

typedef struct adding {
    ql_totals *totals;
    const ql_outcome *more;
    int first_rank;
} adding;

static void add_events(ql_arena *arena, ql_profile_result *sum, const ql_profile_result *more)
{
    if (!sum->event_count) {
        *sum = (ql_profile_result){QL_COPY(arena, more->events, more->event_count), .event_count = more->event_count};
        return;
    }
    for (size_t i = 0; i < QL_MIN(sum->event_count, more->event_count); i++)
        ql_event_count_add((ql_event_count *)&sum->events[i], &more->events[i]);
}

static ql_status add(ql_arena *arena, void *context, ql_error *err)
{
    (void)err;
    const adding *a = context;
    ql_outcome *sum = &a->totals->outcome;
    const ql_outcome *more = a->more;
    sum->pairs += more->pairs;
    sum->pairs_resumed += more->pairs_resumed;
    sum->pairs_finished += more->pairs_finished;
    sum->diagrams = QL_MAX(sum->diagrams, more->diagrams);
    sum->parts = QL_MAX(sum->parts, more->parts);
    sum->blocks = QL_MAX(sum->blocks, more->blocks);
    for (int rank = 0; rank < more->rank_count; rank++) {
        ql_rank_outcome *own = &a->totals->ranks[a->first_rank + rank];
        ql_rank_figures_add(&own->figures, &more->ranks[rank].figures);
        if (more->ranks[rank].profile.event_count)
            add_events(arena, &own->profile, &more->ranks[rank].profile);
    }
    return QL_OK;
}

ql_status ql_totals_add(ql_totals *totals, const ql_outcome *outcome, int first_rank, ql_error *err)
{
    return ql_arena_run(totals->arena, add, &(adding){totals, outcome, first_rank}, err);
}

static const void *carry(ql_wire *w, const void *original)
{
    ql_totals *totals = ql_carry(w, original, 1, sizeof *totals);
    QL_CARRY(w, totals->ranks, (size_t)totals->outcome.rank_count);
    for (ql_rank_outcome *rank = totals->ranks; rank < totals->ranks + totals->outcome.rank_count; rank++)
        QL_CARRY(w, rank->profile.events, rank->profile.event_count);
    totals->outcome.ranks = totals->ranks;
    return totals;
}

typedef struct sending {
    const ql_totals *totals;
    ql_cluster *cluster;
    int kind;
} sending;

static ql_status send_packed(ql_arena *arena, void *context, ql_error *err)
{
    const sending *s = context;
    ql_bytes bytes = ql_wire_pack(arena, carry, s->totals);
    return ql_cluster_send(s->cluster, 0, s->kind, &bytes, 1, err);
}

ql_status ql_totals_send(ql_totals *totals, ql_cluster *cluster, int kind, ql_error *err)
{
    return ql_arena_run(totals->arena, send_packed, &(sending){totals, cluster, kind}, err);
}

ql_status ql_totals_receive(ql_totals *totals, void *bytes, int first_rank, ql_error *err)
{
    const ql_totals *more = ql_wire_unpack(carry, bytes);
    totals->plans += more->plans;
    return ql_totals_add(totals, &more->outcome, first_rank, err);
}
