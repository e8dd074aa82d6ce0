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
                           .remarks = ql_arena_printf(arena, "%s", remarks.text)};
}

ql_suggestions ql_suggest_entries(ql_arena *arena, const ql_inventory *inventory)
{
    if (inventory->chroma)
        return ql_suggest_chroma_entries(arena, inventory->chroma);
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
        if (inventory->why_not_chroma)
            suggestion.remarks = ql_arena_printf(arena, "%s\nThe meaning of these axes is not known: %s.",
                                                 suggestion.remarks, inventory->why_not_chroma);
        QL_PUSH(arena, &suggestions, suggestion);
    }
    return suggestions;
}
