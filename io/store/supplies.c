#include "io/store/supplies.h"

#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

struct ql_supplied {
    ql_array layout;
    const void *data;
    size_t bytes;
};

/* One array's name in its usual spelling, "tau(:,8)", and the pattern of all such names, "tau(:,{1})". */
typedef struct naming {
    ql_phrase name, pattern;
} naming;

static const char *after_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

static ql_status find_entry(ql_entry *entries, size_t count, const char *name, ql_entry **out, ql_error *err)
{
    ql_nearest nearest = {.word = name};
    for (*out = entries; *out < entries + count; ++*out) {
        if (strcmp((*out)->name, name) == 0)
            return QL_OK;
        ql_nearest_offer(&nearest, (*out)->name);
    }
    if (nearest.best)
        return ql_fail(err, QL_ERR_INPUT, "the job has no tensor `%s`; did you mean `%s`?", name, nearest.best);
    return ql_fail(err, QL_ERR_INPUT, "the job has no tensor `%s`", name);
}

/* Returns what follows the key, or NULL if there is none. */
static const char *read_key(const char *text, int key, naming *out)
{
    if (*text == ':') {
        ql_phrase_add(&out->name, ":");
        ql_phrase_add(&out->pattern, ":");
        return text + 1;
    }
    char *end;
    errno = 0;
    int64_t value = strtoll(text, &end, 10);
    if (end == text || errno)
        return NULL;
    ql_phrase_add(&out->name, "%" PRId64, value);
    ql_phrase_add(&out->pattern, "{%d}", key);
    return end;
}

/* `text` is what follows the entry's name. */
static bool read_keys(const char *text, const ql_entry *entry, naming *out)
{
    bool bare = !*text;
    ql_phrase_add(&out->name, "%s", entry->name);
    ql_phrase_add(&out->pattern, "%s", entry->name);
    for (int key = 0; key < entry->key_count; key++) {
        char mark = key ? ',' : '(';
        ql_phrase_add(&out->name, "%c", mark);
        ql_phrase_add(&out->pattern, "%c", mark);
        if (!bare && *text != mark)
            return false;
        text = read_key(bare ? ":" : after_blanks(text + 1), key, out);
        if (!text)
            return false;
        text = after_blanks(text);
    }
    if (!entry->key_count)
        return bare;
    ql_phrase_add(&out->name, ")");
    ql_phrase_add(&out->pattern, ")");
    return bare || (*text == ')' && !*after_blanks(text + 1));
}

static ql_status describe(const ql_supply *supply, char *name, struct ql_supplied *out, ql_error *err)
{
    *out = (struct ql_supplied){.layout = {.name = name, .rank = supply->rank}, .data = supply->data};
    if (!ql_element_parse(supply->dtype, &out->layout.element))
        return ql_fail(err, QL_ERR_INPUT, "unknown dtype `%s` for %s; use a NumPy type string such as c16, c8 or f8",
                       supply->dtype, name);
    if (supply->rank < 0 || supply->rank > QL_MAX_ARRAY_AXES)
        return ql_fail(err, QL_ERR_INPUT, "%s has %d axes, but an array has from 0 to %d", name, supply->rank,
                       QL_MAX_ARRAY_AXES);
    for (int axis = 0; axis < supply->rank; axis++) {
        out->layout.length[axis] = supply->length[axis];
        if (supply->length[axis] < 1)
            return ql_fail(err, QL_ERR_INPUT, "%s has an axis of length %" PRId64, name, supply->length[axis]);
    }
    int64_t elements;
    QL_TRY(ql_array_count(&out->layout, &elements, err));
    out->bytes = (size_t)elements * out->layout.element.bytes;
    return QL_OK;
}

ql_status ql_supplies_add(ql_arena *arena, ql_supplies *supplies, ql_entry *entries, size_t entry_count,
                          const ql_supply *supply, ql_error *err)
{
    const char *text = after_blanks(supply->name);
    size_t length = strcspn(text, "( \t");
    ql_phrase word = {0};
    ql_phrase_add(&word, "%.*s", (int)QL_MIN(length, sizeof word.text), text);
    ql_entry *entry;
    QL_TRY(find_entry(entries, entry_count, word.text, &entry, err));
    naming n = {0};
    if (!read_keys(after_blanks(text + length), entry, &n))
        return ql_fail(err, QL_ERR_INPUT,
                       "`%s` must be the bare name, or give each of its %d keys as an integer or `:`", supply->name,
                       entry->key_count);
    bool is_first = entry->kind != QL_ENTRY_SUPPLIED || !entry->file;
    if (!is_first && strcmp(entry->file, n.pattern.text) != 0)
        return ql_fail(err, QL_ERR_INPUT, "`%s` has its colons in other places than the arrays of `%s` before it",
                       n.name.text, entry->name);
    struct ql_supplied array;
    QL_TRY(describe(supply, n.name.text, &array, err));

    /* All that may run out of memory comes before any change. */
    const char *pattern = is_first ? ql_arena_printf(arena, "%s", n.pattern.text) : entry->file;
    QL_RESERVE(arena, &supplies->arrays, supplies->arrays.count + 1);
    uint32_t number = ql_intern(arena, &supplies->names, n.name.text, n.name.length + 1);
    array.layout.name = (char *)supplies->names.strings.items[number].bytes;
    supplies->arrays.items[number] = array;
    supplies->arrays.count = supplies->names.strings.count;
    entry->kind = QL_ENTRY_SUPPLIED;
    entry->file = pattern;
    entry->dataset = entry->dtype = NULL;
    entry->values = NULL;
    return QL_OK;
}

ql_status ql_supplies_open(const ql_supplies *supplies, const char *name, ql_array **out, ql_error *err)
{
    *out = NULL;
    uint32_t number = supplies ? ql_intern_find(&supplies->names, name, strlen(name) + 1) : QL_NONE;
    if (number == QL_NONE)
        return ql_fail(err, QL_ERR_INPUT, "no array %s%swas supplied", name, *name ? " " : "");
    const struct ql_supplied *array = &supplies->arrays.items[number];
    return ql_array_open_memory(&array->layout, array->data, out, err);
}

uint64_t ql_supplies_fingerprint(const ql_supplies *supplies)
{
    uint64_t sum = 0; /* The order in which they came means nothing. */
    for (size_t i = 0; supplies && i < supplies->arrays.count; i++) {
        const struct ql_supplied *array = &supplies->arrays.items[i];
        const ql_array *layout = &array->layout;
        char type[QL_ELEMENT_NAME_SIZE];
        ql_element_name(layout->element, type);
        uint64_t hash =
            ql_hash_step(ql_hash_bytes(layout->name, strlen(layout->name)), ql_hash_bytes(type, strlen(type)));
        hash = ql_hash_step(hash, ql_hash_bytes(layout->length, (size_t)layout->rank * sizeof *layout->length));
        sum += ql_hash_step(hash, ql_hash_bytes(array->data, array->bytes));
    }
    return sum;
}
