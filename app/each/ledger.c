#include "app/each/ledger.h"

#include "base/clock.h"
#include "io/common/phrase.h"

enum { MOST_LISTED = 100 };
static const double seconds_between_reports = 0.25;

ql_status ql_ledger_open(ql_ledger *ledger, int group_count, ql_error *err)
{
    ledger->group_count = group_count;
    ledger->groups = calloc((size_t)group_count, sizeof *ledger->groups);
    ledger->has_failed = calloc(ledger->each->count, sizeof *ledger->has_failed);
    ledger->started = ledger->last_progress = ql_seconds();
    return ledger->groups && ledger->has_failed ? QL_OK : ql_fail(err, QL_ERR_MEMORY, "out of host memory");
}

void ql_ledger_close(ql_ledger *ledger)
{
    free(ledger->groups);
    free(ledger->has_failed);
    ql_heard_release(&ledger->heard);
}

bool ql_ledger_next(ql_ledger *ledger, int group, size_t *position)
{
    size_t left = ledger->each->count - ledger->handed_out, *held = &ledger->groups[group].held;
    if (ledger->fatal.status != QL_OK || left == 0 || *held > (left >= (size_t)ledger->group_count ? 1 : 0))
        return false;
    *position = ledger->handed_out++;
    ++*held;
    return true;
}

void ql_ledger_abandon(ql_ledger *ledger, const ql_error *cause)
{
    if (ledger->fatal.status == QL_OK || (ledger->fatal.status == QL_STOPPED && cause->status != QL_STOPPED))
        ledger->fatal = *cause;
}

void ql_ledger_enter(ql_ledger *ledger, int group, const ql_each_result *result, const char *warnings, size_t size)
{
    const ql_session *session = ledger->session;
    ledger->groups[group].held--;
    ledger->groups[group].fraction = 0;
    ql_heard_pass_on(&ledger->heard, warnings, size, &session->warnings);
    ql_error error = result->error;
    if (error.status == QL_OK) {
        ledger->finished++;
        ledger->found_finished += result->was_finished;
        return;
    }
    bool is_new = ql_heard_is_new(&ledger->heard, error.place, error.message);
    if (error.status != QL_STOPPED) {
        ql_wrap(&error, "%s", ledger->each->settings[result->position]);
        ledger->has_failed[result->position] = true;
        ledger->failed++;
    }
    if (error.status != QL_ERR_INPUT && error.status != QL_ERR_SYSTEM) {
        ql_ledger_abandon(ledger, &error);
        return;
    }
    ledger->failures = ledger->failures == QL_ERR_SYSTEM ? QL_ERR_SYSTEM : error.status;
    if (is_new && session->hooks.failed)
        session->hooks.failed(session->hooks.context, &error);
}

bool ql_ledger_is_over(const ql_ledger *ledger)
{
    return ledger->fatal.status != QL_OK || ledger->finished + ledger->failed == ledger->each->count;
}

/* What was found finished, or failed, took next to no time, and so does not count towards the time left. */
void ql_ledger_show_progress(ql_ledger *ledger)
{
    const ql_session_hooks *hooks = &ledger->session->hooks;
    double now = ql_seconds(), done = (double)(ledger->finished - ledger->found_finished);
    if (!hooks->progress || now - ledger->last_progress < seconds_between_reports)
        return;
    ledger->last_progress = now;
    for (int group = 0; group < ledger->group_count; group++)
        done += ledger->groups[group].fraction;
    double all = (double)(ledger->each->count - ledger->found_finished - ledger->failed);
    hooks->progress(hooks->context, &(ql_progress){done / fmax(all, 1), now - ledger->started, ledger->finished,
                                                   ledger->each->count, "configurations"});
}

ql_status ql_ledger_verdict(const ql_ledger *ledger, ql_error *err)
{
    const ql_each *each = ledger->each;
    bool is_whole = ledger->finished + ledger->failed == each->count;
    if (ledger->fatal.status != QL_OK && !(ledger->fatal.status == QL_STOPPED && is_whole)) {
        *err = ledger->fatal;
        return err->status;
    }
    if (!ledger->failed)
        return QL_OK;
    ql_phrase list = {0};
    for (size_t i = 0, listed = 0; i < each->count && listed < MOST_LISTED; i++)
        if (ledger->has_failed[i])
            ql_phrase_add(&list, "%s%s", listed++ ? "," : "", ql_each_value(each, i));
    return ql_fail(err, ledger->failures, "%zu of %zu configurations failed: %s=%s%s", ledger->failed, each->count,
                   each->name, list.text, ledger->failed > MOST_LISTED ? ",...; --report lists all" : "");
}
