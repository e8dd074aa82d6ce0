/* The progress of a run on standard error: one line that is redrawn on a terminal, and elsewhere plain lines at ever
 * longer intervals. For the main thread. */
#ifndef QL_APP_CLI_PROGRESS_H
#define QL_APP_CLI_PROGRESS_H

#include "run/run.h"

/* Starts zeroed. */
typedef struct ql_progress_line {
    double last_printed;
    bool drawn;
} ql_progress_line;

void ql_progress_show(ql_progress_line *line, const ql_progress *progress);
void ql_progress_clear(ql_progress_line *line);

#endif
