/* Statuses and error messages. The caller owns each ql_error; one thread uses it at a time. */
#ifndef QL_BASE_ERROR_H
#define QL_BASE_ERROR_H

#include <stdbool.h>

#define QL_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))

typedef enum ql_status {
    QL_OK,
    QL_ERR_INPUT,    /* The user can mend it: the command line, the job, its data, the output path, the budget. */
    QL_ERR_MEMORY,   /* The host ran out of memory. */
    QL_ERR_SYSTEM,   /* The operating system or a library failed. */
    QL_ERR_DEVICE,   /* The device failed. */
    QL_ERR_INTERNAL, /* A fault of ours. */
    QL_STOPPED       /* A stop was requested. */
} ql_status;

enum { QL_PLACE_SIZE = 1024, QL_MESSAGE_SIZE = 4096 };

/* Filled only when a call fails. Text that does not fit is cut. */
typedef struct ql_error {
    ql_status status;
    char place[QL_PLACE_SIZE]; /* "job.yaml:12:31", or empty. */
    char message[QL_MESSAGE_SIZE];
} ql_error;

/* A position in a file that the user wrote. Lines and columns count from 1; 0 leaves one out. */
typedef struct ql_place {
    const char *file;
    unsigned line, column;
} ql_place;

/* Receives what deserves a word but stops nothing. `place` may be empty. With a NULL `emit`, warnings are dropped. */
typedef struct ql_warnings {
    void (*emit)(void *context, const char *place, const char *message);
    void *context;
} ql_warnings;

void ql_error_record(ql_error *err, ql_status status, ql_place place, const char *format, ...) QL_PRINTF(4, 5);

/* Both record the cause and give the status. They are macros so that analysers see which status that is. */
#define ql_fail(err, status, ...) (ql_error_record(err, status, (ql_place){0}, __VA_ARGS__), (ql_status)(status))
#define ql_fail_at(err, place, ...) (ql_error_record(err, QL_ERR_INPUT, place, __VA_ARGS__), (ql_status)QL_ERR_INPUT)

/* Puts the caller's context and ": " in front of the recorded message, and returns the recorded status. */
ql_status ql_wrap(ql_error *err, const char *format, ...) QL_PRINTF(2, 3);

void ql_warn(const ql_warnings *warnings, ql_place place, const char *format, ...) QL_PRINTF(3, 4);

/* Passes a failure up. For functions that hold nothing but arena memory. */
#define QL_TRY(call)                                                                                                   \
    do {                                                                                                               \
        ql_status tried_ = (call);                                                                                     \
        if (tried_ != QL_OK)                                                                                           \
            return tried_;                                                                                             \
    } while (0)

#endif
