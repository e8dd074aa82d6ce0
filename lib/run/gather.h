/* Rank 0's account of a run: it collects the slots that ranks return, assembles each pair that is complete, and keeps
 * the journal. Trees fill slots of their own, so the order of arrival changes no bit.
 *
 * Call these under ql_arena_run on the arena that the gatherer was made in, which owns it. */
#ifndef QL_RUN_GATHER_H
#define QL_RUN_GATHER_H

#include "distribute/split.h"
#include "ir/journal.h"

typedef struct ql_gatherer ql_gatherer;

/* Starts from what the journal holds. The diagrams and the plan must outlive the gatherer. */
ql_status ql_gatherer_create(ql_arena *arena, const ql_diagrams *diagrams, const ql_plan *plan, ql_journal journal,
                             ql_gatherer **out, ql_error *err);

ql_backlog ql_gatherer_backlog(const ql_gatherer *gatherer);

/* Enters one pair's slots of the part's trees, root after root. The part must outlive the gatherer.
 * Fails if that completes the pair and one of its values is not finite. */
ql_status ql_gatherer_enter(ql_gatherer *gatherer, const ql_part *part, size_t pair, const ql_complex *slots,
                            ql_error *err);

/* Adds the finished trees of unfinished pairs to the journal, and flushes it. Needs no ql_arena_run. */
ql_status ql_gatherer_save(ql_gatherer *gatherer, bool durable, ql_error *err);

size_t ql_gatherer_finished(const ql_gatherer *gatherer); /* Pairs. */

/* As [pair][value]. Fails unless every pair is finished. */
ql_status ql_gatherer_values(const ql_gatherer *gatherer, const ql_complex **values, ql_error *err);

/* Copies the slots of these roots out of all the plan's, one root after another. Returns how many they are. */
size_t ql_gather_slots(const ql_plan *plan, ql_nodes roots, const ql_complex *slots, ql_complex *gathered);

#endif
