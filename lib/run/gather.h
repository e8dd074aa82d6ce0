/* Rank 0's account of a run: it collects the slots that ranks return, assembles each pair that is complete, and keeps
 * the journal. Trees fill slots of their own, so the order of arrival changes no bit.
 *
 * Call these under ql_arena_run on the arena that the harvest was made in, which owns it. */
#ifndef QL_RUN_GATHER_H
#define QL_RUN_GATHER_H

#include "distribute/split.h"
#include "ir/journal.h"

typedef struct ql_harvest ql_harvest;

/* Starts from what the journal holds. The diagrams and the plan must outlive the harvest. */
ql_status ql_harvest_create(ql_arena *arena, const ql_diagrams *diagrams, const ql_plan *plan, ql_journal journal,
                            ql_harvest **out, ql_error *err);

ql_backlog ql_harvest_backlog(const ql_harvest *harvest);

/* Enters one pair's slots of the assignment's trees, root after root. The assignment must outlive the harvest.
 * Fails if that completes the pair and one of its values is not finite. */
ql_status ql_harvest_enter(ql_harvest *harvest, const ql_assignment *assignment, size_t pair, const ql_complex *slots,
                           ql_error *err);

/* Adds the finished trees of unfinished pairs to the journal, and flushes it. Needs no ql_arena_run. */
ql_status ql_harvest_save(ql_harvest *harvest, bool durable, ql_error *err);

size_t ql_harvest_finished(const ql_harvest *harvest); /* Pairs. */

/* As [pair][value]. Fails unless every pair is finished. */
ql_status ql_harvest_values(const ql_harvest *harvest, const ql_complex **values, ql_error *err);

/* Copies the slots of these roots out of all the plan's, one root after another. Returns how many they are. */
size_t ql_gather_slots(const ql_plan *plan, ql_nodes roots, const ql_complex *slots, ql_complex *gathered);

#endif
