/* Hashes of what rows and columns mean, by which a run knows the values that an earlier output has already.
 *
 * Definitions, sums and keys are written out first. So a hash ignores the names of correlators, rows, definitions and
 * indices, and the cases of a definition or a set that the row does not use. It knows a stored tensor by the name of
 * its entry, and says nothing of the numbers in files. */
#ifndef QL_PASSES_FORMULA_HASH_H
#define QL_PASSES_FORMULA_HASH_H

#include "formula/job.h"
#include "ir/correlator.h"

/* Entries of `tensors`, each as the bit of its position modulo 64. */
typedef uint64_t ql_entry_mask;

static inline ql_entry_mask ql_entry_bit(uint64_t entry)
{
    return (ql_entry_mask)1 << entry % 64;
}

/* Fills in both arrays for each request: its hashes, and the entries that it uses. Call it under ql_arena_run. */
void ql_hash_formulas(ql_arena *arena, const ql_job *job, ql_formula_hashes *hashes, ql_entry_mask *entries);

#endif
