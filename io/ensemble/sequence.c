#include "io/ensemble/sequence.h"

#include "base/hash.h"
#include "io/common/phrase.h"

#include <inttypes.h>
#include <string.h>

typedef QL_VEC(int64_t) sequence;

static int by_value(const void *a, const void *b)
{
    return QL_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static uint64_t gap_before(const sequence *numbers, size_t i)
{
    return (uint64_t)numbers->items[i] - (uint64_t)numbers->items[i - 1];
}

/* It is even if every gap is a multiple of the least. */
static void warn_of_stream(sequence *numbers, const char *stream, const ql_warnings *warnings)
{
    QL_SORT(numbers, by_value);
    uint64_t step = UINT64_MAX, missing = 0;
    for (size_t i = 1; i < numbers->count; i++)
        step = QL_MIN(step, gap_before(numbers, i));
    ql_phrase list = {0};
    for (size_t i = 1; step && i < numbers->count; i++) {
        uint64_t lacking = gap_before(numbers, i) / step - 1;
        if (gap_before(numbers, i) % step)
            return;
        for (uint64_t k = 1; k <= (lacking > 5 ? 1 : lacking); k++)
            ql_phrase_add(&list, "%s%" PRId64, list.length ? ", " : "",
                          (int64_t)((uint64_t)numbers->items[i - 1] + k * step));
        if (lacking > 5)
            ql_phrase_add(&list, "..%" PRId64, (int64_t)((uint64_t)numbers->items[i] - step));
        missing += lacking;
    }
    if (missing)
        ql_warn(warnings, (ql_place){0},
                "%" PRIu64 " configuration%s missing from %" PRId64 "..%" PRId64 " step %" PRIu64 "%s%s: %s", missing,
                missing == 1 ? " is" : "s are", numbers->items[0], numbers->items[numbers->count - 1], step,
                *stream ? " of the stream " : "", stream, list.text);
}

void ql_warn_of_gaps(ql_arena *arena, const int64_t *numbers, const char *const *streams, size_t count,
                     const ql_warnings *warnings)
{
    ql_interner names = {0};
    sequence *of_stream = QL_NEW(arena, sequence, count);
    for (size_t c = 0; c < count; c++) {
        const char *name = streams ? streams[c] : "";
        sequence *own = &of_stream[ql_intern(arena, &names, name, strlen(name) + 1)];
        QL_PUSH(arena, own, numbers[c]);
    }
    for (size_t i = 0; i < names.strings.count; i++)
        warn_of_stream(&of_stream[i], names.strings.items[i].bytes, warnings);
}
