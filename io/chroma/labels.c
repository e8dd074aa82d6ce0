#include "io/chroma/labels.h"

#include <inttypes.h>
#include <string.h>

const char *ql_chroma_kind_name(ql_chroma_kind kind)
{
    return kind == QL_CHROMA_PERAMBULATOR ? "perambulator" : kind == QL_CHROMA_MESON ? "meson" : "baryon";
}

void ql_add_triple(ql_phrase *text, const int32_t triple[3])
{
    ql_phrase_add(text, "[%" PRId32 ", %" PRId32 ", %" PRId32 "]", triple[0], triple[1], triple[2]);
}

void ql_add_path(ql_phrase *text, ql_chroma_kind kind, const ql_chroma_path *path)
{
    bool is_baryon = kind == QL_CHROMA_BARYON;
    for (int quark = 0; quark < (is_baryon ? 3 : 1); quark++) {
        ql_phrase_add(text, "%s[", quark ? ", " : is_baryon ? "[" : "");
        for (int i = 0; i < ql_chroma_step_count(path->steps[quark]); i++)
            ql_phrase_add(text, "%s%d", i ? ", " : "", path->steps[quark][i]);
        ql_phrase_add(text, "]%s", quark == 2 ? "]" : "");
    }
}

/* Short ones first, so that no path comes first. */
static int by_length_and_text(const void *left, const void *right)
{
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    return strlen(a) != strlen(b) ? QL_COMPARE(strlen(a), strlen(b)) : strcmp(a, b);
}

const char *ql_chroma_list_text(ql_arena *arena, const ql_chroma_database *database, const ql_chroma_list *list,
                                size_t most)
{
    size_t count = list->values.strings.count, size = sizeof ", ...";
    const char **texts = QL_NEW(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        ql_phrase text = {0};
        const void *value = list->values.strings.items[i].bytes;
        if (list == &database->masses)
            ql_phrase_add(&text, "%s", (const char *)value);
        else if (list == &database->paths)
            ql_add_path(&text, database->kind, value);
        else
            ql_add_triple(&text, value);
        texts[i] = ql_arena_printf(arena, "%s", text.text);
        size += text.length + 2;
    }
    ql_sort(texts, count, sizeof *texts, by_length_and_text);
    char *joined = QL_NEW(arena, char, size), *end = joined;
    for (size_t i = 0; i < count && i <= most; i++)
        end = stpcpy(stpcpy(end, i ? ", " : ""), i < most ? texts[i] : "...");
    return joined;
}
