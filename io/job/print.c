/* A job as one file that runs from any folder. */
#include "io/job/reader.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

/* What the job does with a variable. */
typedef struct variable_use {
    size_t count;        /* Of its placeholders. */
    size_t folder_count; /* Of those that start a relative `file` with this folder. */
    const char *folder;
} variable_use;

typedef struct printer {
    ql_job_reader *r;
    variable_use *uses;
    yaml_emitter_t emitter;
    bool has_failed;
} printer;

static uint32_t variable_at(const printer *p, const char *text)
{
    return *text == '{' ? ql_intern_find(&p->r->variable_names, text + 1, ql_name_length(text + 1)) : QL_NONE;
}

static void count_uses(printer *p, const ql_yaml *node)
{
    if (node->kind != QL_YAML_SCALAR) {
        QL_EACH_ITEM (item, node)
            count_uses(p, item);
        return;
    }
    for (const char *at = node->text; (at = strchr(at, '{')); at++)
        if (variable_at(p, at) != QL_NONE)
            p->uses[variable_at(p, at)].count++;
}

typedef QL_VEC(struct relative_path {
    ql_yaml *node;
    const char *folder; /* Absolute, and ending in a slash. */
}) relative_paths;

static ql_status note_path(printer *p, ql_yaml *node, relative_paths *paths)
{
    ql_job_reader *r = p->r;
    uint32_t variable = variable_at(p, node->text);
    const char *start = node->text;
    if (variable != QL_NONE)
        start = *r->variables.items[variable].text ? r->variables.items[variable].text : strchr(start, '}') + 1;
    if (*start == '/')
        return QL_OK;
    char *resolved = QL_NEW(r->scratch, char, PATH_MAX);
    if (!realpath(ql_arena_printf(r->scratch, "%s.", ql_folder_of(r, node)), resolved))
        return ql_fail_at(r->err, ql_yaml_place(r, node), "cannot find this file's folder: %s", strerror(errno));
    const char *folder = ql_arena_printf(r->scratch, "%s/", resolved);
    QL_PUSH(r->scratch, paths, (struct relative_path){node, folder});
    if (variable == QL_NONE || node->text[1 + ql_name_length(node->text + 1)] != '}')
        return QL_OK;
    variable_use *use = &p->uses[variable];
    use->folder = use->folder ? use->folder : folder;
    use->folder_count += !strcmp(use->folder, folder);
    return QL_OK;
}

/* Aliases share nodes, so those that may change are copies. */
static ql_yaml *own_items(ql_job_reader *r, ql_yaml *collection)
{
    ql_yaml *items = QL_COPY(r->scratch, collection->items, collection->count);
    collection->items = items;
    return items;
}

static ql_status list_relative_paths(printer *p, relative_paths *paths)
{
    ql_job_reader *r = p->r;
    QL_EACH (const ql_yaml *, key, &r->sections[QL_SECTION_TENSORS]) {
        ql_yaml *entry = QL_COPY(r->scratch, *key, 2), *fields = own_items(r, &entry[1]);
        *key = entry;
        for (ql_yaml *field = fields; field < fields + entry[1].count; field += 2) {
            if (strcmp(field->text, "file") != 0)
                continue;
            bool is_list = field[1].kind == QL_YAML_LIST;
            ql_yaml *files = is_list ? own_items(r, field + 1) : field + 1;
            for (size_t i = 0; i < (is_list ? field[1].count : 1); i++)
                QL_TRY(note_path(p, &files[i], paths));
        }
    }
    return QL_OK;
}

/* A variable that only ever starts such paths takes their folder itself, so that --set can still move the data. */
static ql_status make_paths_absolute(printer *p)
{
    ql_job_reader *r = p->r;
    for (ql_section section = QL_SECTION_TIME; section <= QL_SECTION_CORRELATORS; section++)
        QL_EACH (const ql_yaml *, node, &r->sections[section])
            count_uses(p, *node + (section >= QL_SECTION_SETS));
    relative_paths paths = {0};
    QL_TRY(list_relative_paths(p, &paths));
    QL_EACH (struct relative_path, path, &paths) {
        uint32_t variable = variable_at(p, path->node->text);
        if (variable == QL_NONE || p->uses[variable].folder_count != p->uses[variable].count)
            path->node->text = ql_arena_printf(r->scratch, "%s%s", path->folder, path->node->text);
    }
    for (size_t i = 0; i < r->variables.count; i++) {
        const char **value = &r->variables.items[i].text;
        if (p->uses[i].folder && p->uses[i].folder_count == p->uses[i].count)
            *value = ql_arena_printf(r->draft.arena, "%s%s", p->uses[i].folder, *value);
    }
    return QL_OK;
}

/* From here on nothing is allocated in an arena, which could abandon the emitter. */
static void emit(printer *p, int is_made, yaml_event_t *event)
{
    if (is_made && p->has_failed)
        yaml_event_delete(event);
    else
        p->has_failed = !is_made || !yaml_emitter_emit(&p->emitter, event);
}

static void emit_text(printer *p, const char *text)
{
    yaml_event_t event;
    emit(p, yaml_scalar_event_initialize(&event, NULL, NULL, (yaml_char_t *)text, -1, 1, 1, YAML_ANY_SCALAR_STYLE),
         &event);
}

static void open_mapping(printer *p, bool is_bracketed)
{
    yaml_event_t event;
    yaml_mapping_style_t style = is_bracketed ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE;
    emit(p, yaml_mapping_start_event_initialize(&event, NULL, NULL, 1, style), &event);
}

static void close_mapping(printer *p)
{
    yaml_event_t event;
    emit(p, yaml_mapping_end_event_initialize(&event), &event);
}

static void emit_node(printer *p, const ql_yaml *node)
{
    if (node->kind == QL_YAML_SCALAR) {
        emit_text(p, node->text);
        return;
    }
    yaml_event_t event;
    yaml_sequence_style_t style = node->is_bracketed ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE;
    if (node->kind == QL_YAML_MAPPING)
        open_mapping(p, node->is_bracketed);
    else
        emit(p, yaml_sequence_start_event_initialize(&event, NULL, NULL, 1, style), &event);
    QL_EACH_ITEM (item, node)
        emit_node(p, item);
    if (node->kind == QL_YAML_MAPPING)
        close_mapping(p);
    else
        emit(p, yaml_sequence_end_event_initialize(&event), &event);
}

static void emit_section(printer *p, ql_section section)
{
    const ql_job_reader *r = p->r;
    const ql_yaml_nodes *nodes = &r->sections[section];
    if (!nodes->count || section == QL_SECTION_INCLUDE || section == QL_SECTION_FORMAT)
        return;
    emit_text(p, ql_section_names[section]);
    if (section == QL_SECTION_TIME || section == QL_SECTION_SPIN) {
        emit_node(p, nodes->items[0]);
        return;
    }
    open_mapping(p, false);
    for (size_t i = 0; section == QL_SECTION_VARIABLES && i < r->variables.count; i++) {
        emit_text(p, r->variables.items[i].name);
        emit_text(p, r->variables.items[i].text);
    }
    for (size_t i = 0; section != QL_SECTION_VARIABLES && i < nodes->count; i++) {
        emit_node(p, nodes->items[i]);
        emit_node(p, nodes->items[i] + 1);
    }
    close_mapping(p);
}

ql_status ql_print_job(ql_job_reader *r, FILE *to)
{
    printer p = {r, .uses = QL_NEW(r->scratch, variable_use, r->variables.count)};
    QL_TRY(make_paths_absolute(&p));
    if (!yaml_emitter_initialize(&p.emitter))
        return ql_fail(r->err, QL_ERR_MEMORY, "out of host memory");
    yaml_emitter_set_output_file(&p.emitter, to);
    yaml_emitter_set_width(&p.emitter, -1);
    yaml_event_t event;
    emit(&p, yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING), &event);
    emit(&p, yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1), &event);
    open_mapping(&p, false);
    emit_text(&p, ql_section_names[QL_SECTION_FORMAT]);
    emit_text(&p, "1");
    for (ql_section section = 0; section <= QL_SECTION_CORRELATORS; section++)
        emit_section(&p, section);
    close_mapping(&p);
    emit(&p, yaml_document_end_event_initialize(&event, 1), &event);
    emit(&p, yaml_stream_end_event_initialize(&event), &event);
    const char *cause = p.emitter.error == YAML_WRITER_ERROR ? strerror(errno) : p.emitter.problem;
    yaml_emitter_delete(&p.emitter);
    if (p.has_failed)
        return ql_fail(r->err, QL_ERR_SYSTEM, "cannot write the job: %s", cause ? cause : "a value is not UTF-8");
    return QL_OK;
}
