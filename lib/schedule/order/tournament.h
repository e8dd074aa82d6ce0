/* A tournament tree: the highest of n changing scores in O(1), and an update in O(log n). The arena owns it and sets
 * its threading. */
#ifndef QL_SCHEDULE_ORDER_TOURNAMENT_H
#define QL_SCHEDULE_ORDER_TOURNAMENT_H

#include "base/arena.h"
#include "base/number.h"

#define QL_RETIRED INT64_MIN /* The score of an entry that has left. */

/* A complete binary tree over the players, in which each match holds its winner. Ties go to the lower number. */
typedef struct ql_tournament {
    struct ql_tournament_entry {
        int64_t score;
        uint32_t number;
    } * matches;
    size_t width;
} ql_tournament;

static inline struct ql_tournament_entry ql_tournament_play(const ql_tournament *tournament, size_t match)
{
    const struct ql_tournament_entry *pair = &tournament->matches[2 * match];
    return pair[pair[1].score > pair[0].score];
}

static inline ql_tournament ql_tournament_create(ql_arena *arena, const int64_t *scores, uint32_t count)
{
    ql_tournament tournament = {.width = 1};
    while (tournament.width < count)
        tournament.width *= 2;
    tournament.matches = QL_NEW(arena, struct ql_tournament_entry, 2 * tournament.width);
    for (uint32_t i = 0; i < tournament.width; i++)
        tournament.matches[tournament.width + i] = (struct ql_tournament_entry){i < count ? scores[i] : QL_RETIRED, i};
    for (size_t match = tournament.width - 1; match > 0; match--)
        tournament.matches[match] = ql_tournament_play(&tournament, match);
    return tournament;
}

static inline int64_t ql_tournament_score(const ql_tournament *tournament, uint32_t entry)
{
    return tournament->matches[tournament->width + entry].score;
}

static inline void ql_tournament_set(ql_tournament *tournament, uint32_t entry, int64_t score)
{
    size_t match = tournament->width + entry;
    tournament->matches[match].score = score;
    while (match /= 2) {
        struct ql_tournament_entry winner = ql_tournament_play(tournament, match);
        if (winner.number != entry && winner.number == tournament->matches[match].number)
            return;
        tournament->matches[match] = winner;
    }
}

/* Does nothing to an entry that has left. */
static inline void ql_tournament_add(ql_tournament *tournament, uint32_t entry, int64_t change)
{
    int64_t score = ql_tournament_score(tournament, entry);
    if (score != QL_RETIRED)
        ql_tournament_set(tournament, entry, score + change);
}

/* Retires the winner and returns it, or QL_NONE when all have left. */
static inline uint32_t ql_tournament_take(ql_tournament *tournament)
{
    struct ql_tournament_entry winner = tournament->matches[1];
    if (winner.score == QL_RETIRED)
        return QL_NONE;
    ql_tournament_set(tournament, winner.number, QL_RETIRED);
    return winner.number;
}

#endif
