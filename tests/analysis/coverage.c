/* coverage_of_errors ENSEMBLES [RECIPE]...
 *
 * Prints how often the true energy lies within the errors, on so many synthetic ensembles of each recipe or of all. It
 * fails unless, over the levels of each, that is 60-80% within one error and at least 97% within three. */
#include "tests/analysis/synthetic.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct trial {
    const recipe *recipe;
    size_t ensembles;
    bool passed;
} trial;

static ql_status measure(ql_arena *arena, void *context, ql_error *err)
{
    static const char *const names[] = {"lowest", "second", "others"};
    trial *t = context;
    coverage by_level[3] = {0}, all = {0};
    for (size_t seed = 0; seed < t->ensembles; seed++)
        QL_TRY(add_coverage(arena, t->recipe, 1000000 * (uint64_t)(t->recipe - recipes) + seed, by_level, err));
    for (const coverage *c = by_level; c < by_level + 3 && c->levels > 0; c++) {
        printf("%-15s %-7s %9.1f%% %9.1f%% %11.1f%% %+10.2f %9.2f%%\n", t->recipe->name, names[c - by_level],
               100 * c->determined / c->levels, 100 * c->within_one / c->determined,
               100 * c->within_three / c->determined, c->pull / c->determined,
               100 * exp(c->relative_error / c->determined));
        all.determined += c->determined;
        all.within_one += c->within_one;
        all.within_three += c->within_three;
    }
    t->passed = by_level->determined >= 0.95 * by_level->levels && all.within_one >= 0.6 * all.determined &&
                all.within_one <= 0.8 * all.determined && all.within_three >= 0.97 * all.determined;
    return QL_OK;
}

int main(int argc, char **argv)
{
    size_t ensembles = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    int tried = 0, failed = 0;
    printf("recipe          level   determined within one within three  mean pull      error\n");
    for (size_t i = 0; ensembles && i < recipe_count; i++) {
        bool is_chosen = argc == 2;
        for (int k = 2; k < argc; k++)
            is_chosen |= strcmp(argv[k], recipes[i].name) == 0;
        ql_arena *arena = is_chosen ? ql_arena_create() : NULL;
        trial t = {&recipes[i], ensembles, false};
        ql_error err = {0};
        if (arena && ql_arena_run(arena, measure, &t, &err) != QL_OK)
            puts(err.message);
        tried += is_chosen;
        failed += is_chosen && !t.passed;
        ql_arena_destroy(arena);
    }
    return failed || tried < QL_MAX(argc - 2, 1);
}
