#include "operators/sinks/ordinary_job.h"

#include "formula/scanner.h"
#include "operators/algebra/polynomial.h"
#include "operators/sinks/coefficients.h"

#include <string.h>

static bool is_free(ql_ordinary_job *job, const char *name)
{
    uint32_t number = ql_draft_name(job->draft, name, strlen(name));
    size_t taken = job->names.strings.count;
    return ql_draft_symbol(job->draft, number) == QL_NONE &&
           ql_intern(job->draft->arena, &job->names, name, strlen(name)) == taken;
}

const char *ql_take_name(ql_ordinary_job *job, const char *wish)
{
    ql_arena *arena = job->draft->arena;
    char *stem = ql_arena_printf(arena, "%s%s", ql_starts_name(*wish) ? "" : "_", wish);
    for (char *at = stem; *at; at++)
        if (!ql_starts_name(*at) && !ql_is_digit(*at))
            *at = *at == '-' ? 'm' : '_';
    const char *name = stem;
    for (size_t serial = 2; !is_free(job, name); serial++)
        name = ql_arena_printf(arena, "%s_v%zu", stem, serial);
    return name;
}

const char *ql_add_constant(ql_ordinary_job *job, ql_place place, int rank, int length, const ql_complex *values,
                            ql_complex *factor)
{
    ql_arena *arena = job->draft->arena;
    size_t count = (size_t)lround(pow(length, rank)), first = 0;
    while (first + 1 < count && cabs(values[first]) < QL_NEGLIGIBLE)
        first++;
    *factor = values[first];
    const char **texts = QL_NEW(arena, const char *, count);
    QL_VEC(char) all = {0};
    for (size_t i = 0; i < count; i++) {
        texts[i] = cabs(values[i]) < QL_NEGLIGIBLE ? "0" : ql_number_text(arena, values[i] / *factor);
        for (size_t k = 0; k <= strlen(texts[i]); k++)
            QL_PUSH(arena, &all, texts[i][k]);
    }
    uint32_t number = ql_intern(arena, &job->constant_values, all.items, all.count);
    if (number == job->constants.count) {
        const char *name = ql_take_name(job, ql_arena_printf(arena, "spin_%u", number + 1));
        QL_PUSH(arena, &job->constants, (ql_written_constant){name, place, rank, length, texts});
    }
    return job->constants.items[number].name;
}
