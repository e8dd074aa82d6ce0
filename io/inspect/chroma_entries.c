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

static void suggest_elementals(ql_arena *arena, const ql_chroma_database *database, const char *fields,
                               ql_suggestions *out)
{
    bool is_baryon = database->kind == QL_CHROMA_BARYON;
    const char *name = ql_chroma_kind_name(database->kind);
    const char *remarks = is_baryon ? "[vectors of the quarks 1, 2 and 3], with the momentum x, y, z"
                                    : "[left (conjugated) vector, right vector], with the momentum x, y, z";
    ql_chroma_database displaced = {.kind = database->kind};
    QL_EACH (const struct ql_interned, path, &database->paths.values.strings) {
        if (memcmp(path->bytes, &(ql_chroma_path){0}, path->size) != 0)
            ql_chroma_list_add(arena, &displaced.paths, path->bytes, path->size, 0);
        else
            QL_PUSH(arena, out,
                    (ql_suggestion){ql_arena_printf(arena, "%s(x, y, z, t)", name), "", remarks,
                                    .fields = ql_arena_printf(arena, "%s%s", fields,
                                                              is_baryon ? "antisymmetric: [0, 1, 2]\n" : "")});
    }
    if (displaced.paths.positions.count)
        QL_PUSH(arena, out,
                (ql_suggestion){
                    ql_arena_printf(arena, "%s_derivative(x, y, z, d, t)", name), "",
                    ql_arena_printf(arena, "%s; d is a position in `paths`", remarks),
                    .fields = ql_arena_printf(arena, "%s%spaths: [%s]\n", fields,
                                              database->steps == QL_STEPS_LINKS ? "steps: links\n" : "",
                                              ql_chroma_list_text(arena, &displaced, &displaced.paths, SIZE_MAX))});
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
