/* Which of a node's GPUs each of its ranks takes. This needs no CUDA, and has no state. */
#ifndef QL_HOST_CARDS_H
#define QL_HOST_CARDS_H

#include "host/cores.h"

enum { QL_MOST_CARDS = 64 }; /* That count for one rank. */

typedef struct ql_pci_address {
    unsigned domain, bus, device;
} ql_pci_address;

/* The cards that one rank sees, in its own order. Plain data, for ranks to exchange. */
typedef struct ql_visible_cards {
    int count;
    uint64_t identity[QL_MOST_CARDS]; /* The same for every rank that sees the card. */
    ql_pci_address address[QL_MOST_CARDS];
    int distance[QL_MOST_CARDS];
} ql_visible_cards;

/* Sets each distance to the number of cores in the least part of the machine that holds both the card and the rank's
 * cores: a NUMA node, a socket, or all of it. */
ql_status ql_measure_distances(const ql_cores *cores, ql_visible_cards *cards, ql_error *err);

typedef struct ql_card_use {
    int seen, taken; /* How many different cards any rank sees, and takes. */
    int ranks;       /* That take one. */
} ql_card_use;

/* Sets chosen[r] to a position among the cards of ranks[r], or to -1 if it sees none. The ranks are spread as evenly
 * as what they see allows, and among such choices the sum of the distances is least. */
ql_status ql_assign_cards(const ql_visible_cards *ranks, int count, int *chosen, ql_card_use *use, ql_error *err);

#endif
