/* Replaces `elementals`, `hadrons` and `channels` by entries of `tensors`, `define` and `correlators`. The job is then
 * read like any other, and `quarkloom expand` prints the very entries that a run reads. */
#include "io/job/spectroscopy.h"

#include <string.h>

/* Makes nodes that all stand at one place of the user's files, which is where errors about them point. */
typedef struct author {
    ql_job_reader *r;
    ql_yaml blank;
} author;

static author author_at(ql_job_reader *r, ql_place place)
{
    uint16_t file = 0;
    while (r->files.items[file].name != place.file)
        file++;
    return (author){r, {.file = file, .line = place.line, .column = place.column}};
}

static ql_yaml scalar(const author *a, const char *text)
{
    ql_yaml node = a->blank;
    node.count = (uint32_t)strlen(text);
    node.text = ql_arena_copy(a->r->scratch, text, node.count + 1, 1);
    return node;
}

/* Gives `*items` to fill in. */
static ql_yaml collection(const author *a, int kind, size_t count, ql_yaml **items)
{
    ql_yaml node = a->blank;
    node.kind = kind;
    node.count = (uint32_t)count;
    node.items = *items = QL_NEW(a->r->scratch, ql_yaml, count);
    return node;
}

static void add_entry(const author *a, ql_section section, const char *key, ql_yaml value)
{
    const ql_yaml entry[] = {scalar(a, key), value};
    QL_PUSH(a->r->scratch, &a->r->sections[section], QL_COPY(a->r->scratch, entry, QL_COUNT(entry)));
}

/* Moves `*values` past those that it takes. */
static ql_yaml nested_lists(const author *a, int rank, int length, const char *const **values)
{
    if (!rank)
        return scalar(a, *(*values)++);
    ql_yaml *items, list = collection(a, QL_YAML_LIST, (size_t)length, &items);
    list.is_bracketed = true;
    for (int i = 0; i < length; i++)
        items[i] = nested_lists(a, rank - 1, length, values);
    return list;
}

static void add_constant(ql_job_reader *r, ql_written_constant constant)
{
    author a = author_at(r, constant.place);
    ql_yaml *fields, entry = collection(&a, QL_YAML_MAPPING, 2, &fields);
    entry.is_bracketed = true;
    fields[0] = scalar(&a, "values");
    fields[1] = nested_lists(&a, constant.rank, constant.length, &constant.values);
    add_entry(&a, QL_SECTION_TENSORS, constant.name, entry);
}

static ql_yaml sum_of(const author *a, const ql_formula_terms *terms)
{
    if (terms->count == 1)
        return scalar(a, terms->items[0]);
    ql_yaml *items, list = collection(a, QL_YAML_LIST, terms->count, &items);
    for (size_t i = 0; i < terms->count; i++)
        items[i] = scalar(a, terms->items[i]);
    return list;
}

static void add_definition(ql_job_reader *r, const ql_written_definition *definition)
{
    author a = author_at(r, definition->place);
    ql_yaml *items = NULL, value = definition->case_count
                                       ? collection(&a, QL_YAML_MAPPING, 2 * definition->case_count, &items)
                                       : sum_of(&a, definition->formulas);
    for (size_t i = 0; i < definition->case_count; i++) {
        items[2 * i] = scalar(&a, ql_arena_printf(r->scratch, "%zu", i));
        items[2 * i + 1] = sum_of(&a, &definition->formulas[i]);
    }
    add_entry(&a, QL_SECTION_DEFINE, definition->head, value);
}

static const char *kept_text(ql_job_reader *r, const char *text)
{
    return ql_arena_printf(r->draft.arena, "%s", text);
}

/* A copy that the job owns. */
static ql_quantum_numbers kept_numbers(ql_job_reader *r, ql_quantum_numbers numbers, size_t row_count)
{
    ql_row_hadrons *rows = QL_COPY(r->draft.arena, numbers.rows, row_count);
    for (size_t row = 0; row < row_count; row++) {
        ql_hadron_shell *hadrons = QL_COPY(r->draft.arena, rows[row].items, rows[row].count);
        for (size_t i = 0; i < rows[row].count; i++)
            hadrons[i].hadron = kept_text(r, hadrons[i].hadron);
        rows[row].items = hadrons;
    }
    numbers.rows = rows;
    numbers.channel = kept_text(r, numbers.channel);
    numbers.irrep = kept_text(r, numbers.irrep);
    numbers.flavour = kept_text(r, numbers.flavour);
    return numbers;
}

static void add_matrix(ql_job_reader *r, const ql_written_matrix *matrix)
{
    author a = author_at(r, matrix->place);
    ql_yaml *rows, *fields, entry = collection(&a, QL_YAML_MAPPING, matrix->mean ? 4 : 2, &fields);
    if (matrix->mean) {
        *fields++ = scalar(&a, "mean");
        *fields++ = scalar(&a, matrix->mean);
    }
    fields[0] = scalar(&a, "rows");
    fields[1] = collection(&a, QL_YAML_MAPPING, 2 * matrix->row_count, &rows);
    for (size_t i = 0; i < matrix->row_count; i++) {
        rows[2 * i] = scalar(&a, matrix->row_names[i]);
        rows[2 * i + 1] = scalar(&a, matrix->rows[i]);
    }
    add_entry(&a, QL_SECTION_CORRELATORS, matrix->name, entry);
    QL_PUSH(r->draft.arena, &r->quantum_numbers, kept_numbers(r, matrix->quantum_numbers, matrix->row_count));
}

/* `first` has read the rest of the job, but for its correlators. */
static ql_status add_entries(ql_job_reader *r, ql_job_reader *first)
{
    ql_operator_sections sections = {.basis = first->basis};
    ql_elemental_formula formulas[2] = {{0}};
    ql_interner hadron_names = {0};
    QL_TRY(ql_read_elementals(first, sections.elementals, formulas));
    QL_TRY(ql_read_hadrons(first, &hadron_names, &sections));
    QL_TRY(ql_read_channels(first, &hadron_names, &sections));
    QL_TRY(ql_draft_finish(&first->draft));
    QL_TRY(ql_check_elemental_fields(first, formulas));
    ql_ordinary_job written;
    QL_TRY(ql_write_channels(&first->draft, &sections, &written));
    QL_EACH (ql_written_constant, constant, &written.constants)
        add_constant(r, *constant);
    for (ql_hadron_kind kind = QL_MESON; kind <= QL_BARYON; kind++) {
        if (!written.elemental_heads[kind])
            continue;
        author a = author_at(r, sections.elementals[kind].place);
        add_entry(&a, QL_SECTION_DEFINE, written.elemental_heads[kind], *formulas[kind].node);
    }
    QL_EACH (ql_written_definition, definition, &written.definitions)
        add_definition(r, definition);
    QL_EACH (ql_written_matrix, matrix, &written.matrices)
        add_matrix(r, matrix);
    return QL_OK;
}

/* Hadrons need the job's quarks, gammas and definitions, and names cannot be declared once formulas are parsed. So the
 * declarations are read twice, and this first time without warnings. */
ql_status ql_expand_channels(ql_job_reader *r)
{
    if (!r->sections[QL_SECTION_ELEMENTALS].count && !r->sections[QL_SECTION_HADRONS].count &&
        !r->sections[QL_SECTION_CHANNELS].count)
        return QL_OK;
    ql_job *job = r->draft.job;
    ql_job declared = {.files = job->files, .file_count = job->file_count, .plan_fingerprint = job->plan_fingerprint};
    ql_job_reader first = *r;
    first.scratch = ql_arena_child(r->scratch);
    first.draft = (ql_draft){.arena = first.scratch, .err = r->err, .job = &declared};
    QL_TRY(ql_read_declarations(&first));
    QL_TRY(add_entries(r, &first));
    job->plan_fingerprint = declared.plan_fingerprint;
    ql_arena_destroy(first.scratch);
    return QL_OK;
}

void ql_label_channel_matrices(ql_job_reader *r, ql_request *requests, size_t count)
{
    for (size_t i = 0; i < r->quantum_numbers.count; i++)
        requests[count - r->quantum_numbers.count + i].quantum_numbers = &r->quantum_numbers.items[i];
}
