#include "run/protocol.h"

#include <string.h>

bool ql_party_note(ql_party *party, ql_status status, const ql_error *err)
{
    ql_status known = party->verdict.status;
    if (status != QL_OK && (known == QL_OK || (known == QL_STOPPED && status != QL_STOPPED))) {
        party->verdict = *err;
        party->verdict.status = status;
    }
    return status == QL_OK;
}

ql_status ql_party_check_stop(const ql_party *party, ql_error *err)
{
    const atomic_bool *stop = party->options->stop;
    return stop && atomic_load(stop) ? ql_fail(err, QL_STOPPED, "stopped on request") : QL_OK;
}

double ql_party_pause(const ql_party *party)
{
    return ql_cluster_pause(party->cluster, ql_station_is_busy(&party->station));
}

static void share_verdict(ql_party *party)
{
    ql_error err;
    ql_message message;
    ql_bytes verdict = {&party->verdict, sizeof party->verdict};
    if (ql_party_note(party, ql_cluster_broadcast(party->cluster, verdict, &message, &err), &err) && message.bytes) {
        memcpy(&party->verdict, message.bytes, sizeof party->verdict);
        free(message.bytes);
    }
}

ql_status ql_run(ql_cluster *cluster, const ql_run_options *options, const ql_run_hooks *hooks, ql_error *err)
{
    ql_party party = {.cluster = cluster, .options = options, .hooks = hooks};
    ql_party_note(&party, ql_station_open(&party.station, cluster, options, hooks, err), err);
    if (cluster->rank == 0)
        ql_lead(&party);
    else
        ql_follow(&party);
    ql_station_close(&party.station);
    if (!cluster->broken)
        share_verdict(&party);
    *err = party.verdict;
    return err->status;
}
