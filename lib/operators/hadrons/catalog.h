/* The multiplets of all of a job's hadrons, each once: equal ones are identical particles, whichever entries have them.
 * Call these under ql_arena_run; the arena owns the catalog, and one thread at a time may use it. */
#ifndef QL_OPERATORS_HADRONS_CATALOG_H
#define QL_OPERATORS_HADRONS_CATALOG_H

#include "operators/hadrons/formulas.h"

enum { QL_MAX_MULTIPLETS = 1 << 19 };

typedef struct ql_hadron_content {
    ql_ids multiplets;
    const int *net; /* Quarks less antiquarks of each flavour, for I3 = I. */
    int baryon_number;
} ql_hadron_content;

typedef struct ql_hadron_catalog {
    ql_arena *arena;
    const ql_job *job;
    const ql_hadron *hadrons;
    ql_hadron_content *contents; /* One for each hadron. */
    size_t flavour_count;
    ql_multiplets multiplets;
    ql_interner identities; /* Of the multiplets. */
    ql_ring quarks;         /* Of the baryons. */
} ql_hadron_catalog;

/* Fails for an entry without a multiplet, and for a formula that contradicts its labels. `job` gives the quarks and
 * what formulas name. */
ql_status ql_hadron_catalog_fill(ql_arena *arena, const ql_job *job, const ql_hadron *hadrons, size_t count,
                                 ql_hadron_catalog *catalog, ql_error *err);

/* G takes a multiplet to `*sign` times the one returned, which this may add. For mesons, and formulas with a C. */
uint32_t ql_multiplet_g_image(ql_hadron_catalog *catalog, uint32_t multiplet, int *sign);

/* Fails unless the terms have the flavour that the formula's first member had. */
ql_status ql_check_formula_flavour(const ql_hadron_catalog *catalog, ql_arena *scratch, const ql_hadron *hadron,
                                   const ql_written_terms *terms, ql_error *err);

/* "s=-1 c=1", of the flavours from `first` on that have a net number. */
const char *ql_net_flavour_text(const ql_hadron_catalog *catalog, const int *net, ql_quark_flavour first);

#endif
