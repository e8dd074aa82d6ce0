/* Rank 0's account of a run: it collects the slots that ranks return, assembles each pair that is complete, and keeps
 * the journal. Trees fill slots of their own, so the order of arrival changes no bit.
 *
 * The arena that the gatherer was made in owns it. Make it, and ask for its backlogs, under ql_arena_run. */
#ifndef QL_RUN_GATHER_H
#define QL_RUN_GATHER_H

#include "distribute/split.h"
#include "ir/journal.h"

typedef struct ql_gatherer ql_gatherer;

/* Starts from what the journal holds. There are diagrams and a plan for each pass, which must outlive the gatherer. The
 * journal numbers the pairs of all passes one after another. */
ql_status ql_gatherer_create(ql_arena *arena, const ql_diagrams *diagrams, const ql_plan *plans, size_t pass_count,
                             ql_journal journal, ql_gatherer **out, ql_error *err);

/* For each pass; or NULL if nothing has been done yet. Their remnants point to no plan. */
const ql_backlog *ql_gatherer_backlogs(const ql_gatherer *gatherer);

/* Enters one pair's slots of the part's trees, root after root. The part must outlive the gatherer. Fails if that
 * completes the pair and one of its values is not finite. */
ql_status ql_gatherer_enter(ql_gatherer *gatherer, const ql_costed_part *part, size_t pair, const ql_complex *slots,
                            ql_error *err);

/* Adds the finished trees of unfinished pairs to the journal, and flushes it. */
ql_status ql_gatherer_save(ql_gatherer *gatherer, bool durable, ql_error *err);

size_t ql_gatherer_pairs(const ql_gatherer *gatherer);
size_t ql_gatherer_finished(const ql_gatherer *gatherer); /* Of those. */

/* As [pair][value]. Fails unless every pair of the pass is finished. */
ql_status ql_gatherer_values(const ql_gatherer *gatherer, size_t pass, const ql_complex **values, ql_error *err);

/* Copies the slots of these roots out of all the plan's, one root after another. Returns how many they are. */
size_t ql_gather_slots(const ql_plan *plan, ql_nodes roots, const ql_complex *slots, ql_complex *gathered);

#endif
