/* SIGUSR1, SIGTERM and SIGINT as requests to stop a run. For the main thread. */
#ifndef QL_APP_CLI_SIGNALS_H
#define QL_APP_CLI_SIGNALS_H

#include <stdatomic.h>
#include <stdbool.h>

/* Returns the flag that those signals set. A process that has not ended a few seconds later, because it is planning or
 * waits for a rank that died, just exits with QL_EXIT_STOPPED: its checkpoint is sound at any instant. */
const atomic_bool *ql_catch_stop_signals(void);

/* Whether this process is the one to say why it so exits. At first it is not. */
void ql_explain_forced_stop(bool explain);

/* From now on the process ends in its own time. */
void ql_ignore_stop_signals(void);

const char *ql_stop_signal_name(void); /* Of the first that came, or NULL. */

#endif
