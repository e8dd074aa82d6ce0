/* Settings for the whole process, which only the command may make. */
#ifndef QL_APP_CLI_STARTUP_H
#define QL_APP_CLI_STARTUP_H

void ql_start_process(void); /* The first call of main. */

#endif
