#include "io/store/problems.h"

#include <inttypes.h>
#include <string.h>

enum {
    TENSORS_NAMED = 8,    /* For each cause. */
    SUMMARY_BYTES = 3600, /* Leaves room in an error for the lines that count the rest. */
};

struct ql_cause {
    const ql_entry *entry;
    const char *message, *tensors;
    size_t length; /* Of the message without its advice. */
    size_t tensor_count, number;
};

ql_phrase ql_tensor_phrase(const ql_entry *entry, const ql_key_value *keys)
{
    ql_phrase phrase = {0};
    ql_phrase_add(&phrase, "%s", entry->name);
    for (int k = 0; k < entry->key_count; k++)
        ql_phrase_add(&phrase, "%s%" PRId64 "%s", k ? "," : "(", keys[k].value, k + 1 < entry->key_count ? "" : ")");
    return phrase;
}

void ql_problems_add(ql_arena *arena, ql_problems *problems, const ql_entry *entry, const ql_key_value *keys,
                     const char *message, bool name_all)
{
    const char *advice = strstr(message, "; ");
    size_t length = advice ? (size_t)(advice - message) : strlen(message), count = problems->by_cause.count;
    uint64_t hash = ql_hash_step(ql_hash_bytes(message, length), ql_hash_bytes(entry->name, strlen(entry->name)));
    size_t number = ql_number(arena, &problems->causes, hash);
    if (number == problems->newest.count)
        QL_PUSH(arena, &problems->newest, QL_NONE);
    uint32_t *newest = &problems->newest.items[number];
    if (*newest == QL_NONE || (name_all && problems->by_cause.items[*newest].tensor_count == TENSORS_NAMED)) {
        *newest = (uint32_t)count;
        QL_PUSH(arena, &problems->by_cause,
                (struct ql_cause){entry, ql_arena_printf(arena, "%s", message), "", length, 0, count});
    }
    struct ql_cause *cause = &problems->by_cause.items[*newest];
    if (cause->tensor_count++ < TENSORS_NAMED)
        cause->tensors = ql_arena_printf(arena, "%s%s%s", cause->tensors, *cause->tensors ? ", " : "",
                                         ql_tensor_phrase(cause->entry, keys).text);
}

static int by_entry(const void *left, const void *right)
{
    const struct ql_cause *a = left, *b = right;
    return a->entry != b->entry ? QL_COMPARE(a->entry, b->entry) : QL_COMPARE(a->number, b->number);
}

static ql_problem describe(ql_arena *arena, const struct ql_cause *cause, bool with_advice)
{
    ql_phrase text = {0};
    ql_phrase_add(&text, "tensor%s %s", cause->tensor_count > 1 ? "s" : "", cause->tensors);
    if (cause->tensor_count > TENSORS_NAMED)
        ql_phrase_add(&text, " and %zu more", cause->tensor_count - TENSORS_NAMED);
    ql_phrase_add(&text, ": %.*s", (int)(with_advice ? strlen(cause->message) : cause->length), cause->message);
    return (ql_problem){cause->entry->place, ql_arena_printf(arena, "%s", text.text)};
}

/* Each entry gets a fair share of the room that is left, so that one with many problems hides no other. */
static void summarise(const struct ql_cause *causes, const ql_problem *listed, size_t count, size_t entries,
                      ql_phrase *text)
{
    for (size_t at = 0, end; at < count; at = end, entries--) {
        if (text->length >= SUMMARY_BYTES) {
            ql_phrase_add(text, "\n  and %zu more", count - at);
            break;
        }
        size_t limit = text->length + (SUMMARY_BYTES - text->length) / entries, left_out = 0;
        for (end = at; end < count && causes[end].entry == causes[at].entry; end++) {
            if (end == at || (!left_out && text->length + strlen(listed[end].message) < limit))
                ql_phrase_add(text, "\n  %s", listed[end].message);
            else
                left_out++;
        }
        if (left_out)
            ql_phrase_add(text, "\n  and %zu more for %s, which `quarkloom check` lists", left_out,
                          causes[at].entry->name);
    }
}

ql_status ql_problems_report(ql_arena *arena, ql_problems *problems, ql_error *err)
{
    size_t count = problems->by_cause.count, entries = 0;
    if (!count)
        return QL_OK;
    struct ql_cause *causes = QL_COPY(arena, problems->by_cause.items, count);
    ql_sort(causes, count, sizeof *causes, by_entry);
    for (size_t i = 0; i < count; i++) {
        bool first = i == 0 || causes[i].entry != causes[i - 1].entry;
        entries += first;
        ql_problem problem = describe(arena, &causes[i], first);
        QL_PUSH(arena, &problems->listed, problem);
    }
    const ql_problem *listed = problems->listed.items;
    if (count == 1)
        return ql_fail_at(err, listed->place, "%s", listed->message);
    ql_phrase text = {0};
    summarise(causes, listed, count, entries, &text);
    return ql_fail_at(err, listed->place, "the data have %zu problems:%s", count, text.text);
}
