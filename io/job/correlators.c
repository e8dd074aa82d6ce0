/* The section `correlators`. A family's formulas are parsed once, and shared by its members. */
#include "base/text.h"
#include "formula/key_table.h"
#include "io/job/reader.h"

#include <string.h>

enum { MOST_FAMILY_MEMBERS = 1000000, LONGEST_NAME = 4096 };
enum { FOR, FORMULA, ROWS, COLUMNS, MEAN, SEPARATIONS, FIELD_COUNT };
static const char *const FIELDS[] = {"for", "formula", "rows[", "columns[", "mean", "separations"};

typedef QL_VEC(const int64_t *) key_values;

/* The bindings of a `for` or a `mean`; there may be none. */
typedef struct family {
    QL_VEC(const ql_binding *) bindings;
    ql_place place;
    int first_key; /* In `scope`. */
    ql_scope scope;
} family;

/* An item of `rows` or `columns`. */
typedef struct pattern {
    family family;
    const ql_yaml *name; /* Or NULL. */
    ql_formula *formula;
} pattern;

typedef QL_VEC(pattern) patterns;

typedef struct section {
    ql_job_reader *r;
    ql_key_table keys;
    ql_scope times;
    size_t family_members;
    QL_VEC(ql_request) requests;
    ql_interner paths; /* Correlators' names and their groups. */
    QL_VEC(struct owner {
        uint32_t request;
        bool is_group;
    })
    owners;
} section;

static ql_status read_family(ql_job_reader *r, const ql_yaml *node, const ql_scope *outer, family *f)
{
    *f = (family){.first_key = outer->count, .scope = *outer};
    if (!node)
        return QL_OK;
    ql_text text;
    const char *what = ql_arena_printf(r->scratch, "`%s`", node[-1].text);
    if (node->kind == QL_YAML_LIST)
        return ql_wrong_kind(r, node, what, "one value, as in `mu in 1..3; p in 0..2`");
    QL_TRY(ql_read_text(r, node, what, &text));
    ql_scanner scanner = ql_scan(&r->draft, &text);
    f->place = ql_yaml_place(r, node);
    do {
        const ql_binding *binding;
        QL_TRY(ql_parse_binding(&scanner, &f->scope, &binding));
        QL_PUSH(r->scratch, &f->bindings, binding);
    } while (ql_accept(&scanner, ';'));
    return ql_expect_end(&scanner, ql_arena_printf(r->scratch, "`;` or the end of %s", what));
}

/* `values` has the first `count` keys of the scope, without the times. */
static ql_status list_from(section *s, const family *f, size_t binding, int64_t *values, int count, key_values *members)
{
    ql_job_reader *r = s->r;
    if (binding == f->bindings.count) {
        QL_PUSH(r->scratch, members, QL_COPY(r->draft.arena, values, (size_t)(count - QL_SCOPE_TIMES)));
        s->family_members += count > QL_SCOPE_TIMES;
        if (s->family_members <= MOST_FAMILY_MEMBERS)
            return QL_OK;
        return ql_fail_at(r->err, f->place, "this family is too large: the limit for all families is %s members",
                          ql_count_text(MOST_FAMILY_MEMBERS).text);
    }
    uint32_t scope[QL_MAX_SCOPE];
    ql_key_scope(&s->keys, values, count - QL_SCOPE_TIMES, scope);
    const ql_binding *b = f->bindings.items[binding];
    const ql_tuples *tuples;
    QL_TRY(ql_binding_tuples(&s->keys, &r->draft.job->vocabulary, b, scope, f->place, &tuples, r->err));
    double ways = ql_arrangement_count(tuples, b->key_count);
    for (size_t way = 0; (double)way < ways; way++) {
        ql_arrangement(tuples, b->key_count, way, values + count - QL_SCOPE_TIMES);
        QL_TRY(list_from(s, f, binding + 1, values, count + b->key_count, members));
    }
    return QL_OK;
}

/* The keys of each member, which begin with the `outer` ones. */
static ql_status list_members(section *s, const family *f, const int64_t *outer, key_values *members)
{
    int64_t values[QL_MAX_SCOPE] = {0};
    for (int i = 0; outer && i < f->first_key - QL_SCOPE_TIMES; i++)
        values[i] = outer[i];
    members->count = 0;
    return list_from(s, f, 0, values, f->first_key, members);
}

static ql_status read_pattern(ql_job_reader *r, const ql_yaml *name, const ql_yaml *node, const ql_head *outer,
                              patterns *list)
{
    const ql_yaml *fields[FIELD_COUNT] = {[FORMULA] = node};
    if (!name && node->kind == QL_YAML_LIST && node->count == 1)
        return ql_fail_at(r->err, ql_yaml_place(r, node),
                          "a row or column that is a list needs at least two items, and YAML reads `- - A` as a nested "
                          "list; for a minus sign write `- -A`");
    if (!name && node->kind == QL_YAML_MAPPING && node->count == 2 && !node->is_bracketed &&
        strcmp(node->items->text, "formula") != 0 && strcmp(node->items->text, "for") != 0)
        return ql_fail_at(r->err, ql_yaml_place(r, node),
                          "named rows and columns are a mapping, not a list: leave out the `-` before `%.200s`",
                          node->items->text);
    if (node->kind == QL_YAML_MAPPING)
        QL_TRY(ql_read_fields(r, node, "a row or column", FIELDS, ROWS, fields));
    if (!fields[FORMULA])
        return ql_fail_at(r->err, ql_yaml_place(r, node), "this row or column needs a `formula`");
    pattern p = {.name = name, .formula = QL_NEW(r->draft.arena, ql_formula, 1)};
    QL_TRY(read_family(r, fields[FOR], &outer->keys, &p.family));
    p.family.place = fields[FOR] ? p.family.place : outer->place;
    ql_head head = *outer;
    head.keys = p.family.scope;
    QL_TRY(ql_read_formula(r, fields[FORMULA], &head, p.formula));
    QL_PUSH(r->scratch, list, p);
    return QL_OK;
}

/* The indices at the end of a mapping's key, if it has any. */
static ql_status read_open_indices(ql_job_reader *r, const ql_yaml *key, ql_head *head)
{
    ql_text text = ql_literal_text(key);
    ql_scanner scanner = ql_scan(&r->draft, &text);
    scanner.at += strcspn(scanner.at, "[");
    return ql_parse_open_indices(&scanner, head);
}

static bool has_key(const ql_yaml *map, const char *name)
{
    QL_EACH_KEY (key, map)
        if (!strcmp(key->text, name))
            return true;
    return false;
}

static ql_status read_side(ql_job_reader *r, const ql_yaml *node, ql_head head, patterns *list)
{
    const char *what = ql_arena_printf(r->scratch, "`%s` of `%s`", node[-1].text, head.name);
    QL_TRY(read_open_indices(r, node - 1, &head));
    if (node->kind == QL_YAML_SCALAR)
        return ql_wrong_kind(r, node, what, "a list of formulas");
    if (!node->count)
        return ql_fail_at(r->err, ql_yaml_place(r, node), "%s is empty", what);
    if (node->kind == QL_YAML_LIST) {
        QL_EACH_ITEM (item, node)
            QL_TRY(read_pattern(r, NULL, item, &head, list));
    } else if (has_key(node, "for")) {
        return read_pattern(r, NULL, node, &head, list);
    } else {
        QL_EACH_KEY (key, node)
            QL_TRY(read_pattern(r, key, key + 1, &head, list));
    }
    return QL_OK;
}

static ql_status repeated_name(ql_job_reader *r, ql_place place, const char *what, const char *name, const family *f)
{
    const char *mend = "";
    if (f->bindings.count)
        mend = ql_arena_printf(r->scratch, "; a family's name needs each of its keys, as in `name_{%s}`",
                               ql_draft_text(&r->draft, f->scope.names[f->first_key]));
    return ql_fail_at(r->err, place, "the %s name `%.200s` is repeated%s", what, name, mend);
}

/* The members of one side, for each copy in turn. */
typedef struct side {
    QL_VEC(ql_member) items;
    QL_VEC(const char *) names; /* Of the first copy. */
    ql_arena *scratch;
    ql_interner seen;
    size_t count; /* In one copy; 0 during the first. */
} side;

static ql_status name_member(ql_job_reader *r, const pattern *p, const int64_t *keys, side *out)
{
    ql_text text = ql_literal_text(p->name);
    ql_place place = ql_yaml_place(r, p->name);
    const char *name;
    QL_TRY(ql_fill_name(r, &text, &p->family.scope, keys, &name));
    if (out->count && strcmp(name, out->names.items[(out->items.count - 1) % out->count]) != 0)
        return ql_fail_at(r->err, place,
                          "the name `%.200s` changes with the keys of `mean`, but all of its matrices "
                          "must have the same rows and columns",
                          text.chars);
    if (out->count)
        return QL_OK;
    if (ql_intern(out->scratch, &out->seen, name, strlen(name)) < out->names.count)
        return repeated_name(r, place, "row or column", name, &p->family);
    QL_PUSH(r->draft.arena, &out->names, name);
    return QL_OK;
}

static ql_status write_out_side(section *s, const patterns *list, const key_values *copies, ql_place mean,
                                ql_members *members)
{
    ql_job_reader *r = s->r;
    side out = {.scratch = ql_arena_child(r->scratch)};
    key_values values = {0};
    for (size_t copy = 0; copy < copies->count; copy++) {
        QL_EACH (pattern, p, list) {
            QL_TRY(list_members(s, &p->family, copies->items[copy], &values));
            QL_EACH (const int64_t *, keys, &values) {
                QL_PUSH(r->draft.arena, &out.items,
                        (ql_member){p->formula, *keys, p->family.scope.count - QL_SCOPE_TIMES});
                if (p->name)
                    QL_TRY(name_member(r, p, *keys, &out));
            }
        }
        out.count = copy ? out.count : out.items.count;
        if (out.items.count != (copy + 1) * out.count)
            return ql_fail_at(r->err, mean, "the number of rows or columns changes with the keys of this `mean`");
    }
    ql_arena_destroy(out.scratch);
    *members = (ql_members){out.items.items, out.names.items, out.count};
    return QL_OK;
}

/* Claims the first `length` bytes of the last request's name, as a group or as the whole. */
static ql_status claim_path(section *s, size_t length, const family *f)
{
    ql_job_reader *r = s->r;
    uint32_t last = (uint32_t)s->requests.count - 1;
    const ql_request *request = &s->requests.items[last];
    bool is_group = request->name[length] != '\0';
    uint32_t path = ql_intern(r->scratch, &s->paths, request->name, length);
    if (path == s->owners.count) {
        QL_PUSH(r->scratch, &s->owners, (struct owner){last, is_group});
        return QL_OK;
    }
    struct owner owner = s->owners.items[path];
    if (owner.is_group && is_group)
        return QL_OK;
    if (!owner.is_group && !is_group)
        return repeated_name(r, request->place, "correlator", request->name, f);
    return ql_fail_at(r->err, request->place, "`%.*s` cannot be both a correlator and the group of `%s`", (int)length,
                      request->name, is_group ? request->name : s->requests.items[owner.request].name);
}

static ql_status add_request(section *s, ql_request request, const family *f)
{
    ql_job_reader *r = s->r;
    if (strlen(request.name) > LONGEST_NAME)
        return ql_fail_at(r->err, request.place, "this name is too long: the limit is %d bytes", LONGEST_NAME);
    QL_PUSH(r->draft.arena, &s->requests, request);
    for (const char *part = request.name;; part++) {
        size_t length = strcspn(part, "/");
        if (length <= 2 && strspn(part, ".") >= length)
            return ql_fail_at(
                r->err, request.place,
                "`%s` cannot name a correlator: a name, and each part between its `/`, must not be empty, "
                "`.` or `..`",
                request.name);
        part += length;
        QL_TRY(claim_path(s, (size_t)(part - request.name), f));
        if (!*part)
            return QL_OK;
    }
}

static ql_status check_fields(ql_job_reader *r, const ql_head *head, const ql_yaml *const *fields)
{
    if (fields[FORMULA] && (fields[ROWS] || fields[COLUMNS]))
        return ql_fail_at(r->err, head->place, "`%s` has a `formula`, so it cannot have `rows` or `columns`",
                          head->name);
    if (!fields[FORMULA] && !fields[ROWS])
        return ql_fail_at(r->err, head->place, "`%s` needs `rows`%s", head->name,
                          fields[COLUMNS] ? "" : " or a `formula`");
    if (fields[MEAN] && !fields[ROWS])
        return ql_fail_at(r->err, ql_yaml_place(r, fields[MEAN] - 1),
                          "`mean` goes with `rows`; in the formula of `%s`, write `mean(...)`", head->name);
    if (fields[ROWS] && head->index_count)
        return ql_fail_at(r->err, head->place,
                          "the open indices of the matrix `%s` go on its rows and columns, as in `rows[a]:`",
                          head->name);
    return QL_OK;
}

static ql_status read_correlator(section *s, const ql_yaml *key)
{
    ql_job_reader *r = s->r;
    size_t length = strcspn(key->text, "[");
    while (length && key->text[length] && key->text[length - 1] == ' ')
        length--;
    ql_text name = ql_literal_text(key);
    name.chars = ql_arena_printf(r->scratch, "%.*s", (int)length, key->text);

    const ql_yaml *fields[FIELD_COUNT] = {[FORMULA] = key + 1};
    if (key[1].kind == QL_YAML_MAPPING)
        QL_TRY(ql_read_fields(r, key + 1, ql_arena_printf(r->scratch, "the correlator `%s`", name.chars), FIELDS,
                              FIELD_COUNT, fields));
    family f, mean;
    QL_TRY(read_family(r, fields[FOR], &s->times, &f));
    QL_TRY(read_family(r, fields[MEAN], &f.scope, &mean));
    ql_head head = {.name = name.chars, .place = ql_yaml_place(r, key), .keys = mean.scope};
    QL_TRY(read_open_indices(r, key, &head));
    QL_TRY(check_fields(r, &head, fields));
    ql_formula *formula = QL_NEW(r->draft.arena, ql_formula, 1);
    patterns rows = {0}, columns = {0};
    QL_TRY(fields[ROWS] ? read_side(r, fields[ROWS], head, &rows)
                        : ql_read_formula(r, fields[FORMULA], &head, formula));
    if (fields[COLUMNS])
        QL_TRY(read_side(r, fields[COLUMNS], head, &columns));

    ql_key_ranges separations = {0};
    if (fields[SEPARATIONS])
        QL_TRY(ql_read_separations(r, fields[SEPARATIONS], &f.scope, &separations));

    key_values values = {0};
    QL_TRY(list_members(s, &f, NULL, &values));
    QL_EACH (const int64_t *, keys, &values) {
        ql_request request = {.place = head.place, .is_matrix = fields[ROWS] != NULL, .copies = 1};
        QL_TRY(ql_fill_name(r, &name, &f.scope, *keys, &request.name));
        if (fields[SEPARATIONS])
            QL_TRY(ql_give_separations(r, &s->keys, &separations, *keys, f.scope.count - QL_SCOPE_TIMES, &request));
        if (request.is_matrix) {
            key_values copies = {fields[MEAN] ? NULL : keys, .count = 1};
            if (fields[MEAN])
                QL_TRY(list_members(s, &mean, *keys, &copies));
            request.copies = copies.count;
            QL_TRY(write_out_side(s, &rows, &copies, mean.place, &request.rows));
            QL_TRY(write_out_side(s, &columns, &copies, mean.place, &request.columns));
        } else {
            ql_member whole = {formula, *keys, f.scope.count - QL_SCOPE_TIMES};
            request.rows = (ql_members){QL_COPY(r->draft.arena, &whole, 1), NULL, 1};
        }
        QL_TRY(add_request(s, request, &f));
    }
    return QL_OK;
}

ql_status ql_read_correlators(ql_job_reader *r)
{
    ql_draft *draft = &r->draft;
    section s = {.r = r, .times = {.count = QL_SCOPE_TIMES, .first_bound = QL_SCOPE_TIMES}};
    s.times.names[QL_SCOPE_T] = ql_draft_name(draft, "t", 1);
    s.times.names[QL_SCOPE_T0] = ql_draft_name(draft, "t0", 2);
    s.times.names[QL_SCOPE_DT] = ql_draft_name(draft, "dt", 2);
    ql_key_table_init(&s.keys, r->scratch, draft->job);
    QL_EACH (const ql_yaml *, key, &r->sections[QL_SECTION_CORRELATORS])
        QL_TRY(read_correlator(&s, *key));
    if (!s.requests.count)
        return ql_fail_at(r->err, ((ql_place){r->files.items->name, 1, 1}),
                          "the job has no `correlators` or `channels`: both sections are missing or empty");
    ql_label_channel_matrices(r, s.requests.items, s.requests.count);
    draft->job->requests = s.requests.items;
    draft->job->request_count = s.requests.count;
    return QL_OK;
}
