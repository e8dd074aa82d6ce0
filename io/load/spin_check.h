/* Holds a job's spin basis against its data. No file states its basis, and with the wrong one a pion is still right. */
#ifndef QL_IO_LOAD_SPIN_CHECK_H
#define QL_IO_LOAD_SPIN_CHECK_H

#include "io/load/loaded_job.h"

/* Fails, naming the basis, if a quark's lines belong to another of the predefined ones. Reads a few lines that the job
 * may not need, through a store of its own, and passes over those that it cannot read. `supplies` may be NULL. */
ql_status ql_check_spin_basis(const ql_loaded_job *loaded, const ql_supplies *supplies, ql_error *err);

#endif
