#include "host/cards.h"

#include "base/arena.h"
#include "base/hash.h"
#include "host/topology.h"

static int distance_to(hwloc_topology_t topology, hwloc_const_cpuset_t share, ql_pci_address at)
{
    hwloc_obj_t card = hwloc_get_pcidev_by_busid(topology, at.domain, at.bus, at.device, 0);
    hwloc_obj_t part = card ? hwloc_get_non_io_ancestor_obj(topology, card) : hwloc_get_root_obj(topology);
    while (part->parent && !hwloc_bitmap_isincluded(share, part->cpuset))
        part = part->parent;
    return ql_count_cores(topology, part->cpuset);
}

ql_status ql_measure_distances(const ql_cores *cores, ql_visible_cards *cards, ql_error *err)
{
    hwloc_topology_t topology;
    QL_TRY(ql_topology_load(true, &topology, err));
    for (int i = 0; i < cards->count; i++)
        cards->distance[i] = distance_to(topology, cores->share, cards->address[i]);
    hwloc_topology_destroy(topology);
    return QL_OK;
}

/* ---- The assignment, by successive shortest paths ----
 * Ranks come one by one. A newcomer takes a card, whose user may move to another, and so on. Of the chains that end on
 * a card with the fewest users, the one that adds the least distance is followed. */

typedef struct card {
    int users;
    int64_t cost;       /* Of the best chain that ends here, or INT64_MAX. */
    int rank, position; /* Who comes here in its last move. */
} card;

typedef struct assignment {
    const ql_visible_cards *ranks;
    int count;
    int *chosen;
    ql_card_use *use;
    uint32_t (*number)[QL_MOST_CARDS]; /* By rank and position: a place in `cards`. */
    card *cards;
} assignment;

static card *card_of(const assignment *a, int rank)
{
    return a->chosen[rank] < 0 ? NULL : &a->cards[a->number[rank][a->chosen[rank]]];
}

/* Extends by a move of `rank` the chain that displaces it. Says whether that gave any card a better chain. */
static bool offer_moves(const assignment *a, int rank)
{
    const card *from = card_of(a, rank);
    if (from && from->cost == INT64_MAX)
        return false;
    const ql_visible_cards *visible = &a->ranks[rank];
    int64_t so_far = from ? from->cost - visible->distance[a->chosen[rank]] : 0;
    bool improved = false;
    for (int position = 0; position < visible->count; position++) {
        card *to = &a->cards[a->number[rank][position]];
        if (so_far + visible->distance[position] < to->cost) {
            *to = (card){to->users, so_far + visible->distance[position], rank, position};
            improved = true;
        }
    }
    return improved;
}

static card *best_end(const assignment *a)
{
    card *best = NULL;
    for (card *c = a->cards; c < a->cards + a->use->seen; c++)
        if (c->cost < INT64_MAX &&
            (!best || c->users < best->users || (c->users == best->users && c->cost < best->cost)))
            best = c;
    return best;
}

static void admit(const assignment *a, int newcomer)
{
    for (int i = 0; i < a->use->seen; i++)
        a->cards[i].cost = INT64_MAX;
    for (bool improved = offer_moves(a, newcomer); improved;) {
        improved = false;
        for (int rank = 0; rank < newcomer; rank++)
            improved |= offer_moves(a, rank);
    }
    card *to = best_end(a);
    if (!to)
        return;
    a->use->ranks++;
    a->use->taken += to->users++ == 0;
    while (to) {
        card *from = card_of(a, to->rank);
        a->chosen[to->rank] = to->position;
        to = from;
    }
}

static ql_status assign(ql_arena *arena, void *context, ql_error *err)
{
    (void)err;
    assignment *a = context;
    ql_numbering identities = {0};
    a->number = ql_arena_alloc(arena, (size_t)a->count, sizeof *a->number);
    for (int rank = 0; rank < a->count; rank++) {
        a->chosen[rank] = -1;
        for (int position = 0; position < a->ranks[rank].count; position++)
            a->number[rank][position] = ql_number(arena, &identities, a->ranks[rank].identity[position]);
    }
    *a->use = (ql_card_use){.seen = (int)identities.keys.count};
    a->cards = QL_NEW(arena, card, identities.keys.count);
    for (int rank = 0; rank < a->count; rank++)
        admit(a, rank);
    return QL_OK;
}

ql_status ql_assign_cards(const ql_visible_cards *ranks, int count, int *chosen, ql_card_use *use, ql_error *err)
{
    ql_arena *arena = ql_arena_create();
    if (!arena)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    assignment a = {.ranks = ranks, .count = count, .chosen = chosen, .use = use};
    ql_status status = ql_arena_run(arena, assign, &a, err);
    ql_arena_destroy(arena);
    return status;
}
