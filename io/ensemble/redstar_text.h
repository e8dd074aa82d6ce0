/* The text files that Jefferson Lab's fitters read: one for each element of a correlator, averaged over the sources.
 *
 *     Ncfg Nt 1 0 1
 *     t re im            Nt lines with t from 0, for each configuration in turn
 *
 * Call this under ql_arena_run. Only one thread at a time should be in HDF5. */
#ifndef QL_IO_ENSEMBLE_REDSTAR_TEXT_H
#define QL_IO_ENSEMBLE_REDSTAR_TEXT_H

#include "io/ensemble/ensemble.h"

/* Makes the folder if need be. Each file appears whole, and none before all inputs have been read. `memory` is as for
 * ql_ensemble_read. */
ql_status ql_export_redstar(ql_ensemble *ensemble, const char *folder, bool replace, size_t memory, ql_error *err);

#endif
