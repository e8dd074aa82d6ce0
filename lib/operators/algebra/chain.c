#include "operators/algebra/chain.h"

/* Chooses partial[at] from `least` on, and the lowest that fit below it, given those above. */
static bool choose(ql_spin_chain *chain, int at, int least)
{
    if (at < 0)
        return true;
    int above = chain->partial[at + 1], spin = chain->spins[at + 1], reach = 0;
    for (int i = 0; i <= at; i++)
        reach += chain->spins[i];
    least = QL_MAX(least, at ? abs(above - spin) : reach);
    for (chain->partial[at] = least; chain->partial[at] <= QL_MIN(above + spin, reach); chain->partial[at]++)
        if ((reach - chain->partial[at]) % 2 == 0 && ql_couples(chain->partial[at], spin, above) &&
            choose(chain, at - 1, 0))
            return true;
    return false;
}

bool ql_spin_chain_first(ql_spin_chain *chain, int total)
{
    chain->partial[chain->count - 1] = total;
    return chain->count == 1 ? chain->spins[0] == total : choose(chain, chain->count - 2, 0);
}

bool ql_spin_chain_next(ql_spin_chain *chain)
{
    for (int at = 1; at < chain->count - 1; at++)
        if (choose(chain, at, chain->partial[at] + 1))
            return true;
    return false;
}

/* Uncouples the spins up to `at`, whose total has this m. */
static void uncouple(ql_arena *arena, const ql_spin_chain *chain, int at, int m2, ql_chain_term term,
                     ql_chain_terms *terms)
{
    int spin = chain->spins[at];
    if (at == 0) {
        term.components[0] = (int8_t)((spin - m2) / 2);
        QL_PUSH(arena, terms, term);
        return;
    }
    double weight = term.weight;
    for (int k = 0; k <= spin; k++) {
        int own = spin - 2 * k;
        double factor = ql_clebsch_gordan(chain->partial[at - 1], m2 - own, spin, own, chain->partial[at], m2);
        term.components[at] = (int8_t)k;
        term.weight = weight * factor;
        if (fabs(factor) > QL_NEGLIGIBLE)
            uncouple(arena, chain, at - 1, m2 - own, term, terms);
    }
}

ql_chain_terms ql_spin_chain_state(ql_arena *arena, const ql_spin_chain *chain, int m2)
{
    ql_chain_terms terms = {0};
    if (abs(m2) <= chain->partial[chain->count - 1])
        uncouple(arena, chain, chain->count - 1, m2, (ql_chain_term){.weight = 1}, &terms);
    return terms;
}
