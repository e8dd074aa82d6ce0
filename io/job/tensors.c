/* The section `tensors`. */
#include "formula/characters.h"
#include "io/formats/element.h"
#include "io/job/reader.h"

#include <inttypes.h>
#include <string.h>

enum {
    FILES,
    VALUES,
    RANDOM,
    DATASET,
    DTYPE,
    OFFSET,
    SHAPE,
    TAKE,
    SYMMETRIC,
    ANTISYMMETRIC,
    ZEROS,
    ADJOINT,
    HERMITIAN,
    COMPLEX,
    PACKED,
    CHROMA,
    MASS,
    REVERSED,
    MOMENTUM,
    PATH,
    PATHS,
    STEPS,
    PHASING,
    FIELD_COUNT
};
static const char *const FIELDS[] = {"file",      "values",  "random",    "dataset",       "dtype",  "offset",
                                     "shape",     "take",    "symmetric", "antisymmetric", "zeros",  "adjoint",
                                     "hermitian", "complex", "packed",    "chroma",        "mass",   "reversed",
                                     "momentum",  "path",    "paths",     "steps",         "phasing"};

typedef struct entry_reader {
    ql_job_reader *r;
    ql_head head;
    const ql_yaml *fields[FIELD_COUNT];
    ql_entry *entry;
} entry_reader;

static const char *field_text(const entry_reader *e, int field)
{
    return ql_arena_printf(e->r->scratch, "`%s` of `%s`", FIELDS[field], e->head.name);
}

/* Which fields go together. */
static ql_status check_fields(const entry_reader *e)
{
    static const struct {
        int field, other;
        bool needs; /* Otherwise it excludes the other. */
    } RULES[] = {
        {VALUES, FILES, false}, {RANDOM, FILES, false},   {RANDOM, VALUES, false},  {DATASET, FILES, true},
        {DTYPE, FILES, true},   {DTYPE, DATASET, false},  {DTYPE, SHAPE, true},     {RANDOM, SHAPE, true},
        {OFFSET, DTYPE, true},  {SHAPE, VALUES, false},   {SHAPE, DATASET, false},  {HERMITIAN, ADJOINT, false},
        {COMPLEX, FILES, true}, {PACKED, FILES, true},    {CHROMA, FILES, true},    {DATASET, CHROMA, false},
        {DTYPE, CHROMA, false}, {SHAPE, CHROMA, false},   {COMPLEX, CHROMA, false}, {PACKED, CHROMA, false},
        {MASS, CHROMA, true},   {REVERSED, CHROMA, true}, {MOMENTUM, CHROMA, true}, {PATH, CHROMA, true},
        {PATHS, CHROMA, true},  {STEPS, CHROMA, true},    {PHASING, CHROMA, true},  {PATH, PATHS, false}};
    ql_job_reader *r = e->r;
    if (!e->fields[FILES] && !e->fields[VALUES] && !e->fields[RANDOM] && (!r->options->supplies || e->fields[SHAPE]))
        return ql_fail_at(r->err, e->head.place, "the tensor `%s` needs a `file`, `values` or `random`", e->head.name);
    for (size_t i = 0; i < QL_COUNT(RULES); i++) {
        const ql_yaml *value = e->fields[RULES[i].field];
        if (value && RULES[i].needs != (e->fields[RULES[i].other] != NULL))
            return ql_fail_at(r->err, ql_yaml_place(r, value - 1), "the tensor `%s` has `%s`, so it %s `%s`",
                              e->head.name, FIELDS[RULES[i].field], RULES[i].needs ? "needs" : "cannot have",
                              FIELDS[RULES[i].other]);
    }
    if (e->fields[SHAPE] && e->fields[FILES] && !e->fields[DTYPE])
        return ql_fail_at(r->err, ql_yaml_place(r, e->fields[SHAPE] - 1),
                          "the tensor `%s` has `shape`, which is for a raw file, so it needs `dtype`", e->head.name);
    return QL_OK;
}

static ql_status read_lengths(const entry_reader *e, int field, int most, int *rank, int64_t *lengths)
{
    ql_job_reader *r = e->r;
    const char *what = field_text(e, field);
    ql_place place = ql_yaml_place(r, e->fields[field]);
    ql_integers values = {0};
    QL_TRY(ql_read_integers(r, e->fields[field], what, &values));
    if (values.count > (size_t)most)
        return ql_fail_at(r->err, place, "%s has too many axes: the limit is %d indices", what, QL_MAX_RANK);
    int64_t bytes = sizeof(ql_complex);
    for (*rank = 0; (size_t)*rank < values.count; ++*rank) {
        lengths[*rank] = values.items[*rank];
        if (lengths[*rank] < 1)
            return ql_fail_at(r->err, place, "%s has an axis of length %" PRId64 ", but a length is at least 1", what,
                              lengths[*rank]);
        if (!ql_multiply(bytes, lengths[*rank], &bytes))
            return ql_fail_at(r->err, place, "%s is too large: its size overflows the limit of 2^63 bytes", what);
    }
    return QL_OK;
}

typedef QL_VEC(ql_complex) numbers;

static ql_status read_numbers(const entry_reader *e, const ql_yaml *node, int axis, numbers *values)
{
    ql_job_reader *r = e->r;
    const ql_entry *entry = e->entry;
    bool is_list = node->kind == QL_YAML_LIST;
    if (node->kind == QL_YAML_MAPPING)
        return ql_wrong_kind(r, node, ql_arena_printf(r->scratch, "an item of %s", field_text(e, VALUES)), "a number");
    if (is_list != (axis < entry->array_rank) || (is_list && node->count != entry->array_length[axis]))
        return ql_fail_at(r->err, ql_yaml_place(r, node), "%s is ragged: here is %s, but the first at this depth is %s",
                          field_text(e, VALUES),
                          is_list ? ql_arena_printf(r->scratch, "a list of length %u", node->count) : "a number",
                          axis < entry->array_rank
                              ? ql_arena_printf(r->scratch, "a list of length %" PRId64, entry->array_length[axis])
                              : "a number");
    if (is_list) {
        QL_EACH_ITEM (item, node)
            QL_TRY(read_numbers(e, item, axis + 1, values));
        return QL_OK;
    }
    ql_text text;
    ql_complex value;
    QL_TRY(ql_read_text(r, node, "a number", &text));
    if (ql_parse_constant(&r->draft, &text, &value) != QL_OK)
        return ql_wrap(r->err, "in %s", field_text(e, VALUES));
    QL_PUSH(r->draft.arena, values, value);
    return QL_OK;
}

static ql_status read_values(const entry_reader *e)
{
    ql_job_reader *r = e->r;
    ql_entry *entry = e->entry;
    for (const ql_yaml *node = e->fields[VALUES]; node->kind == QL_YAML_LIST; node = node->items) {
        if (!node->count)
            return ql_fail_at(r->err, ql_yaml_place(r, node), "%s has an empty list: an axis of length 0",
                              field_text(e, VALUES));
        if (entry->array_rank == entry->key_count + QL_MAX_RANK)
            return ql_fail_at(r->err, ql_yaml_place(r, node), "%s has too many axes: the limit is %d indices",
                              field_text(e, VALUES), QL_MAX_RANK);
        entry->array_length[entry->array_rank++] = node->count;
    }
    if (entry->array_rank < entry->key_count)
        return ql_fail_at(r->err, e->head.place, "`%s` has %d keys, but its `values` have only %d axes to select along",
                          entry->name, entry->key_count, entry->array_rank);
    numbers values = {0};
    QL_TRY(read_numbers(e, e->fields[VALUES], 0, &values));
    entry->kind = QL_ENTRY_VALUES;
    entry->values = values.items;
    return QL_OK;
}

static ql_status read_random(const entry_reader *e)
{
    int64_t seed;
    e->r->is_placing_data = true;
    QL_TRY(ql_read_integer(e->r, e->fields[RANDOM], field_text(e, RANDOM), INT64_MIN, &seed));
    e->r->is_placing_data = false;
    e->entry->kind = QL_ENTRY_RANDOM;
    e->entry->seed = (uint64_t)seed;
    return read_lengths(e, SHAPE, QL_MAX_RANK, &e->entry->array_rank, e->entry->array_length);
}

static ql_status read_dtype(const entry_reader *e)
{
    ql_job_reader *r = e->r;
    ql_text text;
    QL_TRY(ql_read_text(r, e->fields[DTYPE], field_text(e, DTYPE), &text));
    e->entry->dtype = ql_arena_printf(r->draft.arena, "%s", text.chars);
    if (ql_element_parse(text.chars, &(ql_element){0}))
        return QL_OK;
    const char *pasted = ql_lookalike_text(r->scratch, text.chars);
    return ql_fail_at(r->err, ql_yaml_place(r, e->fields[DTYPE]), "unknown `dtype` `%.100s` for `%s`; %s%s", text.chars,
                      e->head.name, pasted ? "it has " : "",
                      pasted ? pasted
                             : "use a NumPy type string: `c16` for complex128, `c8` for complex64, `f8`, `i4` and the "
                               "like, after `<` or `>` for the byte order");
}

/* How the last axis of the stored array is meant. */
static ql_status read_form(const entry_reader *e)
{
    int is_complex = 0, is_packed = 0;
    if (e->fields[COMPLEX])
        QL_TRY(ql_read_choice(e->r, e->fields[COMPLEX], field_text(e, COMPLEX), (const char *[]){"type", "last_axis"},
                              &is_complex));
    if (e->fields[PACKED])
        QL_TRY(ql_read_choice(e->r, e->fields[PACKED], field_text(e, PACKED), (const char *[]){"no", "i<j<k"},
                              &is_packed));
    e->entry->last_axis_is_complex = is_complex;
    e->entry->is_packed = is_packed;
    return QL_OK;
}

static ql_status read_file(const entry_reader *e)
{
    ql_job_reader *r = e->r;
    ql_entry *entry = e->entry;
    const ql_yaml *const *fields = e->fields;
    entry->kind = QL_ENTRY_FILE;
    if (fields[CHROMA])
        return ql_read_chroma(r,
                              &(ql_chroma_fields){fields[CHROMA], fields[FILES], fields[MASS], fields[REVERSED],
                                                  fields[MOMENTUM], fields[PATH], fields[PATHS], fields[STEPS],
                                                  fields[PHASING]},
                              &e->head, entry);
    QL_TRY(read_form(e));
    QL_TRY(ql_read_pattern(r, fields[FILES], field_text(e, FILES), &e->head.keys, ql_folder_of(r, fields[FILES]),
                           &entry->file));
    if (fields[DATASET])
        return ql_read_pattern(r, fields[DATASET], field_text(e, DATASET), &e->head.keys, "", &entry->dataset);
    if (!fields[DTYPE])
        return QL_OK;
    QL_TRY(read_dtype(e));
    r->is_placing_data = true;
    if (fields[OFFSET])
        QL_TRY(ql_read_integer(r, fields[OFFSET], field_text(e, OFFSET), 0, &entry->offset));
    r->is_placing_data = false;
    return read_lengths(e, SHAPE, entry->key_count + QL_MAX_RANK, &entry->array_rank, entry->array_length);
}

static ql_status read_group(const entry_reader *e, int field, const ql_yaml *node, int8_t group)
{
    ql_job_reader *r = e->r;
    const char *what = field_text(e, field);
    ql_tuples axes;
    QL_TRY(ql_read_values(r, node, what, &axes));
    if (axes.count < 2)
        return ql_fail_at(r->err, ql_yaml_place(r, node), "%s needs the positions of two indices or more", what);
    for (size_t i = 0; i < axes.count; i++) {
        int64_t axis = axes.values[i];
        if (axis < 0 || axis >= QL_MAX_RANK)
            return ql_fail_at(r->err, ql_yaml_place(r, node),
                              "%s has %" PRId64 ", but indices count from 0 to %d at most", what, axis,
                              QL_MAX_RANK - 1);
        if (e->entry->symmetry.group[axis])
            return ql_fail_at(r->err, ql_yaml_place(r, node), "index %" PRId64 " of `%s` is in two symmetry groups",
                              axis, e->head.name);
        e->entry->symmetry.group[axis] = group;
    }
    return QL_OK;
}

static ql_status read_symmetry(const entry_reader *e, int field, int sign)
{
    const ql_yaml *node = e->fields[field];
    if (!node)
        return QL_OK;
    if (node->kind != QL_YAML_LIST || !node->count || node->items->kind != QL_YAML_LIST)
        return read_group(e, field, node, (int8_t)sign);
    QL_EACH_ITEM (group, node)
        QL_TRY(read_group(e, field, group, (int8_t)(sign * (group - node->items + 1))));
    return QL_OK;
}

static ql_status read_entry(ql_job_reader *r, const ql_yaml *key, ql_entry *entry)
{
    entry_reader e = {.r = r, .entry = entry};
    ql_text text = ql_literal_text(key);
    QL_TRY(ql_parse_head(&r->draft, &text, &e.head));
    const char *name = e.head.name;
    *entry = (ql_entry){.name = name, .place = e.head.place, .key_count = e.head.keys.count, .offset = -1};
    if (e.head.index_count)
        return ql_fail_at(r->err, entry->place, "the tensor `%s` is declared without indices: its data give them",
                          name);
    for (int i = 0; i < entry->key_count; i++) {
        const char *word = entry->key_names[i] = ql_draft_text(&r->draft, e.head.keys.names[i]);
        if (ql_intern_find(&r->variable_names, word, strlen(word)) != QL_NONE)
            return ql_fail_at(r->err, entry->place, "the key `%s` of `%s` is named like a variable; rename it", word,
                              name);
    }
    QL_TRY(ql_read_fields(r, key + 1, ql_arena_printf(r->scratch, "the tensor `%s`", name), FIELDS, FIELD_COUNT,
                          e.fields));
    QL_TRY(check_fields(&e));
    if (e.fields[FILES] || e.fields[VALUES] || e.fields[RANDOM])
        QL_TRY(e.fields[FILES] ? read_file(&e) : e.fields[VALUES] ? read_values(&e) : read_random(&e));
    else
        entry->kind = QL_ENTRY_SUPPLIED;
    entry->has_take = e.fields[TAKE] != NULL;
    if (entry->has_take)
        QL_TRY(read_lengths(&e, TAKE, QL_MAX_RANK, &entry->take.rank, entry->take.length));
    int allows_zeros = 0;
    if (e.fields[ZEROS])
        QL_TRY(ql_read_choice(r, e.fields[ZEROS], field_text(&e, ZEROS), (const char *[]){"refused", "allowed"},
                              &allows_zeros));
    entry->allows_zeros = allows_zeros;
    if (e.fields[ADJOINT] || e.fields[HERMITIAN])
        QL_PUSH(
            r->scratch, &r->claims,
            (ql_claim_fields){(uint32_t)(entry - r->draft.entries), e.head, e.fields[ADJOINT], e.fields[HERMITIAN]});
    QL_TRY(read_symmetry(&e, SYMMETRIC, 1));
    return read_symmetry(&e, ANTISYMMETRIC, -1);
}

ql_status ql_read_tensors(ql_job_reader *r)
{
    const ql_yaml_nodes *keys = &r->sections[QL_SECTION_TENSORS];
    ql_entry *entries = r->draft.entries = QL_NEW(r->draft.arena, ql_entry, keys->count);
    for (uint32_t i = 0; i < keys->count; i++) {
        const ql_entry *entry = &entries[i];
        QL_TRY(read_entry(r, keys->items[i], &entries[i]));
        QL_TRY(ql_draft_declare(
            &r->draft, (ql_symbol){QL_SYMBOL_ENTRY, entry->name, entry->place, entry->key_count, -1, .number = i}));
    }
    r->draft.job->entries = entries;
    r->draft.job->entry_count = keys->count;
    return QL_OK;
}
