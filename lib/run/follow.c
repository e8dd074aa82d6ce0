/* A run as the ranks other than 0 see it. */
#include "base/clock.h"
#include "run/protocol.h"

static const double seconds_between_news = 0.5;

typedef struct follower {
    ql_party *party;
    ql_message brief;
    ql_digest_table *digests;
    size_t digests_sent;
    bool ended, is_all_done;
    double last_word;
} follower;

static ql_status send_digests(follower *f, ql_error *err)
{
    ql_digest_rows rows;
    QL_TRY(ql_digest_table_copy(f->digests, f->digests_sent, &rows, err));
    f->digests_sent += rows.count;
    ql_bytes bytes = {rows.words, rows.count * rows.width * sizeof *rows.words};
    ql_status status = rows.count ? ql_cluster_send(f->party->cluster, 0, QL_DIGESTS, &bytes, 1, err) : QL_OK;
    free((void *)rows.words);
    return status;
}

static ql_status send_piece(follower *f, const ql_piece *piece, ql_error *err)
{
    QL_TRY(send_digests(f, err));
    ql_bytes parts[] = {{&piece->pair, sizeof piece->pair}, {piece->slots, piece->slot_count * sizeof *piece->slots}};
    f->last_word = ql_seconds();
    return ql_cluster_send(f->party->cluster, 0, QL_PIECE, parts, QL_COUNT(parts), err);
}

static ql_status send_news(follower *f, ql_error *err)
{
    if (ql_seconds() - f->last_word < seconds_between_news)
        return QL_OK;
    f->last_word = ql_seconds();
    double flops = ql_station_flops_under_way(&f->party->station);
    return flops > 0 ? ql_cluster_send(f->party->cluster, 0, QL_NEWS, &(ql_bytes){&flops, sizeof flops}, 1, err)
                     : QL_OK;
}

/* Takes in all that has come. Without `working`, units are dropped. */
static ql_status listen_to_rank_0(follower *f, bool working, ql_error *err)
{
    while (!f->ended) {
        ql_message message;
        QL_TRY(ql_cluster_receive(f->party->cluster, &message, err));
        if (!message.bytes)
            break;
        f->ended = message.kind == QL_END;
        f->is_all_done = f->ended && *(const bool *)message.bytes;
        ql_status status = QL_OK;
        if (working && message.kind == QL_UNIT)
            status = ql_station_submit(&f->party->station, *(const ql_unit *)message.bytes, err);
        free(message.bytes);
        QL_TRY(status);
    }
    return QL_OK;
}

static ql_status work(follower *f, ql_error *err)
{
    ql_party *party = f->party;
    const ql_brief *brief = ql_brief_unpack(f->brief.bytes);
    ql_source source;
    QL_TRY(party->hooks->open_source(party->hooks->context, brief->entries, brief->entry_count,
                                     brief->plan.times.extent, &source, &f->digests, err));
    QL_TRY(ql_station_take_job(&party->station, brief, source, err));
    for (;;) {
        QL_TRY(listen_to_rank_0(f, true, err));
        if (f->ended)
            return f->is_all_done ? party->hooks->confirm_inputs(party->hooks->context, err) : QL_OK;
        QL_TRY(ql_party_check_stop(party, err));
        ql_piece piece;
        QL_TRY(ql_station_poll(&party->station, ql_party_pause(party), &piece, err));
        QL_TRY(piece.slots ? send_piece(f, &piece, err) : send_news(f, err));
    }
}

static ql_status say_farewell(follower *f, ql_error *err)
{
    ql_party *party = f->party;
    ql_station_stop(&party->station);
    for (ql_piece piece; ql_station_poll(&party->station, 0, &piece, err) == QL_OK && piece.slots;)
        QL_TRY(send_piece(f, &piece, err));

    ql_rank_outcome outcome;
    ql_party_note(party, ql_station_finish(&party->station, &outcome, err), err);
    const ql_profile_result *profile = &outcome.profile;
    ql_farewell farewell = {outcome.figures, profile->event_count, profile->timeline.count, party->verdict};
    ql_bytes parts[] = {{&farewell, sizeof farewell},
                        {profile->events, profile->event_count * sizeof *profile->events},
                        {profile->timeline.spans, profile->timeline.count * sizeof *profile->timeline.spans}};
    QL_TRY(ql_cluster_send(party->cluster, 0, QL_FAREWELL, parts, QL_COUNT(parts), err));
    for (;;) {
        QL_TRY(listen_to_rank_0(f, false, err));
        if (f->ended)
            return QL_OK;
        ql_sleep(ql_cluster_pause(party->cluster, false));
    }
}

static ql_status take_part(follower *f, ql_error *err)
{
    ql_party *party = f->party;
    ql_greeting greeting = {party->station.capacity, party->options->purpose, party->options->blueprint.precision,
                            party->verdict};
    QL_TRY(ql_cluster_send(party->cluster, 0, QL_GREETING, &(ql_bytes){&greeting, sizeof greeting}, 1, err));
    QL_TRY(ql_cluster_broadcast(party->cluster, (ql_bytes){0}, &f->brief, err));
    if (f->brief.size > 0)
        ql_party_note(party, work(f, err), err);
    return party->cluster->broken ? QL_OK : say_farewell(f, err);
}

void ql_follow(ql_party *party)
{
    follower f = {.party = party};
    ql_error err;
    ql_party_note(party, take_part(&f, &err), &err);
    ql_station_close(&party->station); /* It reads the brief. */
    free(f.brief.bytes);
}
