#include "io/inspect/suggest.h"

#include "base/hash.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { MOST_DIGITS = 18 };

/* A number in the names of a family of datasets. */
typedef struct slot {
    int64_t least, most;
    int width;     /* Of the last one that had leading zeros, or 0. */
    int narrowest; /* Of all. */
} slot;

typedef struct family {
    const ql_item *first;
    size_t members;
    slot slots[QL_MAX_KEYS];
} family;

static bool is_digit(char c)
{
    return isdigit((unsigned char)c);
}

static bool is_letter(char c)
{
    return isalpha((unsigned char)c);
}

/* The length of the number at `at`, or 0. A hyphen after a digit only separates, as in "3-4". */
static int number_length(const char *name, const char *at)
{
    if (at > name && is_digit(at[-1]))
        return 0;
    int sign = *at == '-' && at[1] != '0', digits = (int)strspn(at + sign, "0123456789");
    return digits && digits <= MOST_DIGITS ? sign + digits : 0;
}

/* Finds the numbers that may become keys, and returns how many there are. */
static int find_numbers(const char *name, const char *starts[QL_MAX_KEYS], int lengths[QL_MAX_KEYS])
{
    int count = 0;
    for (const char *at = name; *at && count < QL_MAX_KEYS;) {
        int length = number_length(name, at);
        if (length) {
            starts[count] = at;
            lengths[count++] = length;
        }
        at += QL_MAX(length, 1);
    }
    return count;
}

static void join_family(ql_arena *arena, ql_numbering *kinds, family *families, const ql_item *item)
{
    const char *starts[QL_MAX_KEYS], *rest = item->dataset;
    int lengths[QL_MAX_KEYS], count = find_numbers(item->dataset, starts, lengths);
    uint64_t hash = ql_hash_bytes(item->length, (size_t)item->rank * sizeof *item->length);
    for (int k = 0; k < count; rest = starts[k] + lengths[k], k++)
        hash = ql_hash_step(hash, ql_hash_bytes(rest, (size_t)(starts[k] - rest)));
    family *f = &families[ql_number(arena, kinds, ql_hash_step(hash, ql_hash_bytes(rest, strlen(rest))))];
    for (int k = 0; k < count; k++) {
        int64_t value = strtoll(starts[k], NULL, 10);
        slot *s = &f->slots[k], old = f->members ? *s : (slot){value, value, 0, lengths[k]};
        *s = (slot){QL_MIN(old.least, value), QL_MAX(old.most, value),
                    *starts[k] == '0' && lengths[k] > 1 ? lengths[k] : old.width, QL_MIN(old.narrowest, lengths[k])};
    }
    f->first = f->members++ ? f->first : item;
}

static const char *unique(ql_arena *arena, ql_interner *taken, const char *word, int length)
{
    const char *name = ql_arena_printf(arena, "%.*s", length, word);
    if (ql_intern_find(taken, name, strlen(name)) != QL_NONE) /* No word has a digit, so this one is new. */
        name = ql_arena_printf(arena, "%s%zu", name, taken->strings.count + 1);
    ql_intern(arena, taken, name, strlen(name));
    return name;
}

/* After the word before the number, as in "source_4". */
static const char *key_name(ql_arena *arena, ql_interner *taken, const char *name, const char *number)
{
    const char *end = number;
    while (end > name && !is_letter(end[-1]) && end[-1] != '/')
        end--;
    const char *start = end;
    while (start > name && is_letter(start[-1]))
        start--;
    return start < end ? unique(arena, taken, start, (int)(end - start)) : unique(arena, taken, "n", 1);
}

/* After the first word of the dataset's path, or else of the file's name. */
static const char *entry_name(ql_arena *arena, ql_interner *taken, const char *dataset, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *const sources[] = {dataset, slash ? slash + 1 : path};
    for (size_t i = 0; i < QL_COUNT(sources); i++) {
        const char *word = sources[i];
        while (*word && !is_letter(*word))
            word++;
        int length = 0;
        while (is_letter(word[length]))
            length++;
        if (length)
            return unique(arena, taken, word, length);
    }
    return unique(arena, taken, "data", 4);
}

static ql_suggestion suggest_family(ql_arena *arena, const family *f, const char *name)
{
    const char *starts[QL_MAX_KEYS], *dataset = f->first->dataset, *rest = dataset;
    int lengths[QL_MAX_KEYS], count = find_numbers(dataset, starts, lengths);
    ql_phrase keys = {0}, pattern = {0}, remarks = {0};
    ql_interner taken = {0};
    ql_phrase_add(&remarks, "%s", ql_list_phrase(f->first->length, f->first->rank).text);
    for (int k = 0; k < count; k++) {
        const slot *s = &f->slots[k];
        if (s->least == s->most)
            continue;
        const char *key = key_name(arena, &taken, dataset, starts[k]);
        ql_phrase_add(&keys, "%s%s", keys.length ? ", " : "(", key);
        ql_phrase_add(&pattern, "%.*s{%s", (int)(starts[k] - rest), rest, key);
        if (s->width && s->narrowest >= s->width)
            ql_phrase_add(&pattern, ":0%dd", s->width);
        ql_phrase_add(&pattern, "}");
        ql_phrase_add(&remarks, ", %s in %" PRId64 "..%" PRId64, key, s->least, s->most);
        rest = starts[k] + lengths[k];
    }
    if (f->members > 1)
        ql_phrase_add(&remarks, ": %zu datasets", f->members);
    return (ql_suggestion){ql_arena_printf(arena, "%s%s%s", name, keys.text, keys.length ? ")" : ""),
                           ql_arena_printf(arena, "%s%s", pattern.text, rest),
                           ql_arena_printf(arena, "%s", remarks.text)};
}

/* Chroma's objects. `keys` and `indices` are letters of the tag tensorOrder; the indices are in the order that a job
 * wants them in. */
static const struct chroma_object {
    const char *id, *name, *keys, *indices, *use;
} chroma_objects[] = {
    {"propElemOp", "perambulator", "HhPp", "qsNn", "sink spin, source spin, sink vector, source vector"},
    {"mesonElemOp", "meson", "Hhmdt", "ji", "left (conjugated) vector, right vector"},
    {"baryonElemOpSuperb", "baryon", "hmdt", "ijk", "vectors of the quarks 1, 2 and 3"},
};

static const char *chroma_key(char letter)
{
    static const char letters[] = "HhPpmdt";
    static const char *const names[] = {"sink_phasing", "source_phasing", "to", "from",
                                        "momentum",     "displacement",   "t"};
    return names[strchr(letters, letter) - letters];
}

static const char *tag_text(ql_arena *arena, const char *xml, const char *tag)
{
    const char *start = strstr(xml, ql_arena_printf(arena, "<%s>", tag));
    start = start ? start + strlen(tag) + 2 : "";
    start += strspn(start, " \t\r\n");
    return ql_arena_printf(arena, "%.*s", (int)strcspn(start, "< \t\r\n"), start);
}

static void add_letters(ql_phrase *text, const char *letters, int count, bool reversed)
{
    for (int i = 0; i < count; i++)
        ql_phrase_add(text, "%s%c%s", i ? "," : "[", letters[reversed ? count - 1 - i : i], i + 1 < count ? "" : "]");
}

/* The tag names the axes fastest first. False if it is not the object's keys followed by its indices. */
static bool suggest_object(ql_arena *arena, const struct chroma_object *object, const char *order, ql_suggestion *out)
{
    int indices = (int)strlen(object->indices), rank = (int)strlen(order);
    if ((int)strspn(order, object->indices) != indices ||
        (int)strspn(order + indices, object->keys) != rank - indices || rank == indices)
        return false;
    ql_phrase keys = {0}, remarks = {0};
    for (int axis = rank - 1; axis >= indices; axis--)
        ql_phrase_add(&keys, "%s%s", keys.length ? ", " : "", chroma_key(order[axis]));
    bool in_order = true;
    for (int i = 0; i < indices; i++)
        in_order = in_order && object->indices[i] == order[indices - 1 - i];
    const char *head = ql_arena_printf(arena, "%s%s(%s)", in_order ? "" : "stored_", object->name, keys.text);
    ql_phrase_add(&remarks, "[%s]", object->use);
    if (!in_order) {
        ql_phrase_add(&remarks, " needs this line under `define`:\n  %s(%s)", object->name, keys.text);
        add_letters(&remarks, object->indices, indices, false);
        ql_phrase_add(&remarks, ": %s", head);
        add_letters(&remarks, order, indices, true);
    }
    *out = (ql_suggestion){head, "", ql_arena_printf(arena, "%s", remarks.text)};
    return true;
}

static void refine_for_chroma(ql_arena *arena, const ql_item *item, ql_suggestion *suggestion)
{
    const char *id = tag_text(arena, item->metadata, "id"), *order = tag_text(arena, item->metadata, "tensorOrder");
    bool known = false, coupled = strcasestr(item->metadata, "ylm") != NULL;
    for (size_t i = 0; !coupled && (int)strlen(order) == item->rank && i < QL_COUNT(chroma_objects); i++)
        known = known ||
                (strcmp(id, chroma_objects[i].id) == 0 && suggest_object(arena, &chroma_objects[i], order, suggestion));
    if (!known)
        suggestion->remarks =
            ql_arena_printf(arena, "%s\nThe meaning of these axes is not known%s.", suggestion->remarks,
                            coupled ? ": the file has coupled (YLM) derivatives" : "");
}

ql_suggestions ql_suggest_entries(ql_arena *arena, const ql_inventory *inventory)
{
    ql_numbering kinds = {0};
    family *families = QL_NEW(arena, family, inventory->items.count);
    QL_EACH (const ql_item, item, &inventory->items)
        if (item->is_array)
            join_family(arena, &kinds, families, item);
    ql_suggestions suggestions = {0};
    ql_interner names = {0};
    for (const family *f = families; f < families + kinds.keys.count; f++) {
        ql_suggestion suggestion =
            suggest_family(arena, f, entry_name(arena, &names, f->first->dataset, inventory->path));
        if (inventory->format == QL_FORMAT_SBT)
            refine_for_chroma(arena, f->first, &suggestion);
        QL_PUSH(arena, &suggestions, suggestion);
    }
    return suggestions;
}
