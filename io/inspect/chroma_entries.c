/* What one of Chroma's files holds, and the entries that name it. */
#include "io/chroma/labels.h"
#include "io/inspect/suggest.h"

#include <inttypes.h>
#include <string.h>

enum { VALUES_SHOWN = 100 };

static const char *first_phasing(ql_arena *arena, const ql_chroma_database *database)
{
    static const int32_t none[3] = {0};
    if (ql_chroma_position(&database->phasings[0], none, sizeof none) != QL_NONE &&
        ql_chroma_position(&database->phasings[1], none, sizeof none) != QL_NONE)
        return "";
    ql_phrase sides[2] = {{0}};
    for (int side = 0; side < 2; side++)
        ql_add_triple(&sides[side], database->phasings[side].values.strings.items->bytes);
    if (strcmp(sides[0].text, sides[1].text) == 0)
        return ql_arena_printf(arena, "phasing: %s\n", sides[0].text);
    return ql_arena_printf(arena, "phasing: [%s, %s]\n", sides[0].text, sides[1].text);
}

static void suggest_perambulators(ql_arena *arena, const ql_chroma_database *database, const char *fields,
                                  ql_suggestions *out)
{
    const ql_interner *masses = &database->masses.values;
    for (size_t i = 0; i < masses->strings.count; i++)
        QL_PUSH(arena, out,
                (ql_suggestion){
                    i ? ql_arena_printf(arena, "perambulator%zu(to, from)", i + 1) : "perambulator(to, from)", "",
                    "[sink spin, source spin, sink vector, source vector]", fields, masses->strings.items[i].bytes});
}

static int steps_in(const ql_chroma_path *path)
{
    return ql_chroma_step_count(path->steps[0]) + ql_chroma_step_count(path->steps[1]) +
           ql_chroma_step_count(path->steps[2]);
}

static int by_steps(const void *a, const void *b)
{
    return steps_in(a) != steps_in(b) ? QL_COMPARE(steps_in(a), steps_in(b)) : memcmp(a, b, sizeof(ql_chroma_path));
}

/* The paths that have steps, in the order of `paths`. */
typedef struct stored_paths {
    QL_VEC(ql_chroma_path) list;
    bool has_plain;
} stored_paths;

static stored_paths paths_of(ql_arena *arena, const ql_chroma_database *database)
{
    stored_paths paths = {0};
    QL_EACH (const struct ql_interned, path, &database->paths.values.strings) {
        if (steps_in(path->bytes))
            QL_PUSH(arena, &paths.list, *(const ql_chroma_path *)path->bytes);
        else
            paths.has_plain = true;
    }
    QL_SORT(&paths.list, by_steps);
    return paths;
}

typedef QL_VEC(char) long_text;

static void append(ql_arena *arena, long_text *text, const char *more)
{
    size_t length = strlen(more);
    QL_RESERVE(arena, text, text->count + length + 1);
    memcpy(text->items + text->count, more, length + 1);
    text->count += length;
}

static void append_path(ql_arena *arena, long_text *list, ql_chroma_kind kind, const ql_chroma_path *path)
{
    ql_phrase text = {0};
    ql_add_path(&text, kind, path);
    append(arena, list, list->count ? ", " : "");
    append(arena, list, text.text);
}

static void suggest_elementals(ql_arena *arena, const ql_chroma_database *database, const char *fields,
                               ql_suggestions *out)
{
    bool is_baryon = database->kind == QL_CHROMA_BARYON, first_two_alike = is_baryon;
    const char *name = ql_chroma_kind_name(database->kind);
    const char *remarks = is_baryon ? "[vectors of the quarks 1, 2 and 3], with the momentum x, y, z"
                                    : "[left (conjugated) vector, right vector], with the momentum x, y, z";
    stored_paths paths = paths_of(arena, database);
    if (paths.has_plain)
        QL_PUSH(arena, out,
                (ql_suggestion){
                    ql_arena_printf(arena, "%s(x, y, z, t)", name), "", remarks,
                    .fields = ql_arena_printf(arena, "%s%s", fields, is_baryon ? "antisymmetric: [0, 1, 2]\n" : "")});
    long_text list = {0};
    QL_EACH (const ql_chroma_path, path, &paths.list) {
        append_path(arena, &list, database->kind, path);
        first_two_alike = first_two_alike && memcmp(path->steps[0], path->steps[1], sizeof path->steps[0]) == 0;
    }
    if (list.count)
        QL_PUSH(
            arena, out,
            (ql_suggestion){ql_arena_printf(arena, "%s_derivative(x, y, z, d, t)", name), "",
                            ql_arena_printf(arena, "%s; d is a position in `paths`", remarks),
                            .fields = ql_arena_printf(arena, "%s%s%spaths: [%s]\n", fields,
                                                      database->steps == QL_STEPS_LINKS ? "steps: links\n" : "",
                                                      first_two_alike ? "antisymmetric: [0, 1]\n" : "", list.items)});
}

/* In a path the first step acts first, and in `derivatives` the last. False if `derivatives` cannot have it. */
static bool as_derivatives(const ql_chroma_path *path, ql_chroma_path *out)
{
    enum { MOST_DERIVATIVES = 9 };
    *out = (ql_chroma_path){0};
    for (int quark = 0; quark < 3; quark++) {
        int count = ql_chroma_step_count(path->steps[quark]);
        for (int i = 0; i < count; i++)
            if ((out->steps[quark][count - 1 - i] = path->steps[quark][i]) < 0 || count > MOST_DERIVATIVES)
                return false;
    }
    return true;
}

const char *ql_suggest_chroma_elementals(ql_arena *arena, const ql_chroma_database *database)
{
    const char *name = ql_chroma_kind_name(database->kind);
    const char *indices = database->kind == QL_CHROMA_BARYON ? "[i,j,k]" : "[i,j]";
    stored_paths paths = paths_of(arena, database);
    long_text derivatives = {0}, cases = {0};
    size_t count = 0;
    if (paths.has_plain) {
        append_path(arena, &derivatives, database->kind, &(ql_chroma_path){0});
        append(arena, &cases, ql_arena_printf(arena, "    %zu: %s(x,y,z,t)%s\n", count++, name, indices));
    }
    for (size_t d = 0; database->steps != QL_STEPS_LINKS && d < paths.list.count; d++) {
        ql_chroma_path turned;
        if (!as_derivatives(&paths.list.items[d], &turned))
            continue;
        append_path(arena, &derivatives, database->kind, &turned);
        append(arena, &cases,
               ql_arena_printf(arena, "    %zu: %s_derivative(x,y,z,%zu,t)%s\n", count++, name, d, indices));
    }
    if (!count)
        return "";
    const char *head = ql_arena_printf(arena, "elementals:\n  %s:\n    momenta: [%s]\n    formula: %s", name,
                                       ql_chroma_list_text(arena, database, &database->momenta, SIZE_MAX), name);
    if (count == 1 && paths.has_plain)
        return ql_arena_printf(arena, "%s(x,y,z,t)%s\n", head, indices);
    return ql_arena_printf(arena,
                           "%s_case(d,x,y,z,t)%s\n    derivatives: [%s]  # Here the last acts first.\n"
                           "define:\n  %s_case(d, x, y, z, t)%s:\n%s",
                           head, indices, derivatives.items, name, indices, cases.items);
}

ql_suggestions ql_suggest_chroma_entries(ql_arena *arena, const ql_chroma_database *database)
{
    ql_suggestions suggestions = {0};
    const char *fields =
        ql_arena_printf(arena, "chroma: %s\n%s", ql_chroma_kind_name(database->kind), first_phasing(arena, database));
    (database->kind == QL_CHROMA_PERAMBULATOR ? suggest_perambulators : suggest_elementals)(arena, database, fields,
                                                                                            &suggestions);
    return suggestions;
}

const char *ql_describe_chroma(ql_arena *arena, const ql_chroma_database *database)
{
    const char *text = "";
    if (database->extent)
        text = ql_arena_printf(arena, "extent: %" PRId64 "\n", database->extent);
    if (database->boundary)
        text = ql_arena_printf(arena, "%sboundary: %speriodic\n", text, database->boundary < 0 ? "anti" : "");
    const struct {
        const char *name;
        const ql_chroma_list *list;
    } lists[] = {{"masses", &database->masses},
                 {"momenta", &database->momenta},
                 {"paths", &database->paths},
                 {"phasings", &database->phasings[1]}};
    for (size_t i = 0; i < QL_COUNT(lists); i++)
        if (lists[i].list->positions.count)
            text = ql_arena_printf(arena, "%s%s: %s\n", text, lists[i].name,
                                   ql_chroma_list_text(arena, database, lists[i].list, VALUES_SHOWN));
    return text;
}
