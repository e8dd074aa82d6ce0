/* Holds a job to account for the disconnected diagrams of its currents. No state. */
#ifndef QL_IO_LOAD_LOOPS_H
#define QL_IO_LOAD_LOOPS_H

#include "formula/job.h"

/* Fails unless the diagrams in which a current without `loop` pairs with itself all cancel, as for u - d. */
ql_status ql_check_open_loops(const ql_job *job, const ql_source *source, ql_error *err);

#endif
