#include "app/cli/signals.h"

#include "app/cli/messages.h"
#include "base/number.h"

#include <signal.h>
#include <stddef.h>
#include <unistd.h>

enum { GRACE_SECONDS = 3 };

static const struct {
    int number;
    const char *name;
} stop_signals[] = {{SIGUSR1, "SIGUSR1"}, {SIGTERM, "SIGTERM"}, {SIGINT, "SIGINT"}};

/* A handler has no other way to talk to the program. */
static atomic_bool stop_requested, explaining, ignoring;
static atomic_int first_signal;

static void request_stop(int number)
{
    int none = 0;
    if (atomic_compare_exchange_strong(&first_signal, &none, number))
        alarm(GRACE_SECONDS);
    atomic_store(&stop_requested, true);
}

static void force_stop(int number)
{
    (void)number;
    static const char message[] = "quarkloom: stopped by a signal; --resume goes on from the checkpoint\n";
    if (atomic_load(&ignoring))
        return;
    if (atomic_load(&explaining))
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(QL_EXIT_STOPPED);
}

static void handle(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

const atomic_bool *ql_catch_stop_signals(void)
{
    handle(SIGALRM, force_stop);
    for (size_t i = 0; i < QL_COUNT(stop_signals); i++)
        handle(stop_signals[i].number, request_stop);
    return &stop_requested;
}

void ql_explain_forced_stop(bool explain)
{
    atomic_store(&explaining, explain);
}

void ql_ignore_stop_signals(void)
{
    atomic_store(&ignoring, true);
}

const char *ql_stop_signal_name(void)
{
    for (size_t i = 0; i < QL_COUNT(stop_signals); i++)
        if (stop_signals[i].number == atomic_load(&first_signal))
            return stop_signals[i].name;
    return NULL;
}
