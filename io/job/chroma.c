/* The fields of an entry that names what it wants from Chroma's files. */
#include "base/text.h"
#include "io/job/reader.h"
#include "ir/chroma_entry.h"
#include "ir/pattern.h"

#include <inttypes.h>
#include <string.h>

typedef struct chroma_reader {
    ql_job_reader *r;
    const ql_chroma_fields *fields;
    const ql_head *head;
    ql_chroma_entry *out;
} chroma_reader;

static const char *field_text(const chroma_reader *c, const ql_yaml *value)
{
    return ql_arena_printf(c->r->scratch, "`%s` of `%s`", value[-1].text, c->head->name);
}

static ql_status read_kind(const chroma_reader *c)
{
    static const char *const KINDS[] = {"perambulator", "meson", "baryon"};
    const ql_chroma_fields *f = c->fields;
    ql_text text;
    QL_TRY(ql_read_text(c->r, f->kind, field_text(c, f->kind), &text));
    ql_nearest nearest = {.word = text.chars};
    size_t kind = 0;
    for (; kind < QL_COUNT(KINDS) && strcmp(text.chars, KINDS[kind]) != 0; kind++)
        ql_nearest_offer(&nearest, KINDS[kind]);
    if (kind == QL_COUNT(KINDS))
        return ql_fail_at(c->r->err, ql_yaml_place(c->r, f->kind),
                          "%s must be `perambulator`, `meson` or `baryon`, not `%.100s`%s", field_text(c, f->kind),
                          text.chars, ql_suggestion(c->r->scratch, nearest.best));
    c->out->kind = (ql_chroma_kind)kind;
    const ql_yaml *const special[] = {f->mass, f->reversed, f->momentum, f->path, f->paths, f->steps};
    for (size_t i = 0; i < QL_COUNT(special); i++)
        if ((i < 2) != (kind == QL_CHROMA_PERAMBULATOR) && special[i])
            return ql_fail_at(c->r->err, ql_yaml_place(c->r, special[i] - 1), "%s does not apply to a %s",
                              field_text(c, special[i]), KINDS[kind]);
    return QL_OK;
}

static ql_status read_files(const chroma_reader *c, ql_entry *entry)
{
    ql_job_reader *r = c->r;
    const ql_yaml *node = c->fields->files;
    QL_VEC(char) patterns = {0};
    ql_yaml list = ql_as_list(node);
    if (!list.count)
        return ql_fail_at(r->err, ql_yaml_place(r, node), "%s is an empty list", field_text(c, node));
    QL_EACH_ITEM (item, &list) {
        const char *pattern;
        QL_TRY(ql_read_pattern(r, item, field_text(c, node), &c->head->keys, ql_folder_of(r, item), &pattern));
        size_t size = strlen(pattern) + 1;
        QL_RESERVE(r->draft.arena, &patterns, patterns.count + size);
        memcpy(patterns.items + patterns.count, pattern, size);
        patterns.count += size;
    }
    entry->file = c->out->files = patterns.items;
    c->out->files_size = patterns.count;
    return QL_OK;
}

/* Keys are known by their names. Any other only has a use in the name of a file. */
static ql_status assign_keys(const chroma_reader *c, const ql_entry *entry)
{
    static const char *const NAMES[2][QL_CHROMA_ROLES] = {{"to", "from", "", "", "", ""},
                                                          {"t", "", "x", "y", "z", "d"}};
    const bool is_elemental = c->out->kind != QL_CHROMA_PERAMBULATOR;
    int *key = c->out->key;
    uint32_t used = 0;
    for (const char *file = NULL; (file = ql_next_file(entry, file));)
        used |= ql_keys_in_pattern(file);
    for (int role = 0; role < QL_CHROMA_ROLES; role++) {
        for (key[role] = entry->key_count - 1; key[role] >= 0; key[role]--)
            if (strcmp(entry->key_names[key[role]], NAMES[is_elemental][role]) == 0)
                break;
        used |= key[role] < 0 ? 0 : 1U << key[role];
    }
    const char *rule = is_elemental ? "the key `t`, and may have `x`, `y` and `z` for the momentum and `d` for the path"
                                    : "the keys `to` and `from`, for the sink's and the source's time";
    if (key[QL_CHROMA_TIME] < 0 || (!is_elemental && key[QL_CHROMA_SOURCE] < 0))
        return ql_fail_at(c->r->err, entry->place, "with `chroma`, the tensor `%s` needs %s", entry->name, rule);
    for (int k = 0; k < entry->key_count; k++)
        if (!(used >> k & 1))
            return ql_fail_at(c->r->err, entry->place,
                              "the key `%s` of `%s` has no meaning, and is in no file's name; the tensor needs %s",
                              entry->key_names[k], entry->name, rule);
    if ((key[QL_CHROMA_PATH] >= 0) != (c->fields->paths != NULL))
        return ql_fail_at(c->r->err, entry->place, "the tensor `%s` needs both the key `d` and `paths`, or neither",
                          entry->name);
    return QL_OK;
}

static ql_status read_triple(const chroma_reader *c, const ql_yaml *node, const char *what, int32_t triple[3])
{
    ql_integers values = {0};
    QL_TRY(ql_read_integers(c->r, node, what, &values));
    for (size_t i = 0; i < 3; i++) {
        if (values.count != 3 || values.items[i] < -INT32_MAX || values.items[i] > INT32_MAX)
            return ql_fail_at(c->r->err, ql_yaml_place(c->r, node), "%s must be three integers, such as [0, 0, 1]",
                              what);
        triple[i] = (int32_t)values.items[i];
    }
    return QL_OK;
}

static ql_status read_momentum(const chroma_reader *c, const ql_yaml *node)
{
    const int *key = c->out->key;
    if (key[QL_CHROMA_X] >= 0 || key[QL_CHROMA_Y] >= 0 || key[QL_CHROMA_Z] >= 0)
        return ql_fail_at(c->r->err, ql_yaml_place(c->r, node - 1),
                          "the tensor `%s` has keys for its momentum, so it cannot have `momentum`", c->head->name);
    return read_triple(c, node, field_text(c, node), c->out->label.momentum);
}

/* One for all vectors, or the sink's and the source's. */
static ql_status read_phasing(const chroma_reader *c, const ql_yaml *node)
{
    bool has_two = node->kind == QL_YAML_LIST && node->count == 2 && node->items->kind == QL_YAML_LIST &&
                   c->out->kind != QL_CHROMA_BARYON;
    for (int side = 0; side < 2; side++)
        QL_TRY(read_triple(c, has_two ? &node->items[side] : node, field_text(c, node), c->out->label.phasing[side]));
    return QL_OK;
}

static ql_status read_path(const chroma_reader *c, const ql_yaml *node, const char *what, ql_chroma_path *path)
{
    ql_job_reader *r = c->r;
    bool is_baryon = c->out->kind == QL_CHROMA_BARYON;
    if (is_baryon && (node->kind != QL_YAML_LIST || node->count != 3))
        return ql_fail_at(r->err, ql_yaml_place(r, node),
                          "in %s, a baryon's path is three lists, such as [[], [], [1]]", what);
    for (int quark = 0; quark < (is_baryon ? 3 : 1); quark++) {
        const ql_yaml *list = is_baryon ? &node->items[quark] : node;
        ql_integers steps = {0};
        if (list->kind != QL_YAML_LIST)
            return ql_wrong_kind(r, list, ql_arena_printf(r->scratch, "a path in %s", what),
                                 "a list of steps, such as [1, 3]");
        QL_TRY(ql_read_integers(r, list, what, &steps));
        for (size_t i = 0; i < steps.count; i++) {
            if (i == QL_CHROMA_MOST_STEPS || !steps.items[i] || steps.items[i] < -3 || steps.items[i] > 3)
                return ql_fail_at(r->err, ql_yaml_place(r, list),
                                  "in %s, a path has up to %d steps, each 1, 2 or 3 for x, y or z, or minus that", what,
                                  QL_CHROMA_MOST_STEPS);
            path->steps[quark][i] = (int8_t)steps.items[i];
        }
    }
    return QL_OK;
}

static ql_status read_paths(const chroma_reader *c, const ql_yaml *node)
{
    if (node->kind != QL_YAML_LIST || !node->count)
        return ql_fail_at(c->r->err, ql_yaml_place(c->r, node), "%s must be a list of one path or more",
                          field_text(c, node));
    ql_chroma_path *paths = QL_NEW(c->r->draft.arena, ql_chroma_path, node->count);
    c->out->paths = paths;
    c->out->path_count = node->count;
    const char *what = field_text(c, node);
    QL_EACH_ITEM (item, node)
        QL_TRY(read_path(c, item, what, paths++));
    return QL_OK;
}

static ql_status read_mass(const chroma_reader *c, const ql_yaml *node)
{
    ql_text text;
    c->r->is_placing_data = true;
    QL_TRY(ql_read_text(c->r, node, field_text(c, node), &text));
    c->r->is_placing_data = false;
    if (!*text.chars || strlen(text.chars) >= QL_CHROMA_MASS_SIZE)
        return ql_fail_at(c->r->err, ql_yaml_place(c->r, node), "%s must be a label of 1 to %d bytes",
                          field_text(c, node), QL_CHROMA_MASS_SIZE - 1);
    memcpy(c->out->label.mass, text.chars, strlen(text.chars));
    return QL_OK;
}

static ql_status read_flag(const chroma_reader *c, const ql_yaml *node, const char *no, const char *yes, bool *flag)
{
    int choice = 0;
    if (node)
        QL_TRY(ql_read_choice(c->r, node, field_text(c, node), (const char *[]){no, yes}, &choice));
    *flag = choice;
    return QL_OK;
}

ql_status ql_read_chroma(ql_job_reader *r, const ql_chroma_fields *fields, const ql_head *head, ql_entry *entry)
{
    const chroma_reader c = {r, fields, head, QL_NEW(r->draft.arena, ql_chroma_entry, 1)};
    entry->chroma = c.out;
    c.out->extent = r->draft.job->times.extent;
    c.out->antiperiodic = r->draft.job->times.antiperiodic;
    QL_TRY(read_kind(&c));
    QL_TRY(read_files(&c, entry));
    QL_TRY(assign_keys(&c, entry));
    if (fields->mass)
        QL_TRY(read_mass(&c, fields->mass));
    if (fields->momentum)
        QL_TRY(read_momentum(&c, fields->momentum));
    if (fields->phasing)
        QL_TRY(read_phasing(&c, fields->phasing));
    if (fields->path)
        QL_TRY(read_path(&c, fields->path, field_text(&c, fields->path), &c.out->label.path));
    if (fields->paths)
        QL_TRY(read_paths(&c, fields->paths));
    if (c.out->kind == QL_CHROMA_PERAMBULATOR && r->basis != QL_DEGRAND_ROSSI)
        ql_warn(&r->draft.warnings, entry->place,
                "Chroma stores `%s` in the DeGrand-Rossi basis, which is not the job's `spin`; it is not rotated",
                entry->name);
    QL_TRY(read_flag(&c, fields->steps, "derivatives", "links", &c.out->steps_are_links));
    return read_flag(&c, fields->reversed, "refused", "allowed", &c.out->allows_reversed);
}
