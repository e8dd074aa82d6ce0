/* The last stage of the pipeline: the output, the report and the trace. */
#ifndef QL_APP_SESSION_DELIVERY_H
#define QL_APP_SESSION_DELIVERY_H

#include "app/session/pipeline.h"

/* `computed` is QL_OK, or QL_STOPPED with its message in `err`; then there is no output. Returns it unless this fails.
 */
ql_status ql_deliver(ql_job_run *job, ql_status computed, ql_error *err);

#endif
