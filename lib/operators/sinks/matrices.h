/* The stage that turns a job's `elementals`, `hadrons` and `channels` into entries of an ordinary job:
 *
 *   group/      rotations, irreps and Clebsch-Gordan coefficients
 *   algebra/    polynomials, and chains of spins
 *   hadrons/    the multiplets that an entry of `hadrons` stands for
 *   channels/   their products, projected onto isospin, G-parity and irreps
 *   sinks/      those states as formulas. A hadron is a definition, and an operator a sum of products of those.
 *
 * Call it under ql_arena_run. No shared state. */
#ifndef QL_OPERATORS_SINKS_MATRICES_H
#define QL_OPERATORS_SINKS_MATRICES_H

#include "formula/spin.h"
#include "operators/channels/channel.h"
#include "operators/sinks/elementals.h"
#include "operators/sinks/ordinary_job.h"

typedef struct ql_operator_sections {
    ql_spin_basis basis;
    ql_elemental elementals[2]; /* For QL_MESON and QL_BARYON. */
    const ql_hadron *hadrons;
    const ql_channel *channels;
    size_t hadron_count, channel_count;
} ql_operator_sections;

/* `draft` is the finished rest of the job. Its arena owns `out`, and failures are recorded in its `err`. */
ql_status ql_write_channels(ql_draft *draft, const ql_operator_sections *sections, ql_ordinary_job *out);

#endif
