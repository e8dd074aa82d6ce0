#include "io/inspect/inventory.h"

#include "io/common/file.h"
#include "io/common/hdf5_read.h"
#include "io/common/phrase.h"

#include <string.h>

enum { VALUES_SHOWN = 8, TEXT_SHOWN = 200 };

typedef struct walk {
    ql_arena *arena;
    ql_inventory *inventory;
    hid_t file;
    ql_array *sibling; /* Keeps the file open from one dataset to the next. */
} walk;

static ql_item array_item(ql_arena *arena, const ql_array *array, const char *dataset, const char *more)
{
    char type[QL_ELEMENT_NAME_SIZE];
    return (ql_item){dataset,
                     ql_arena_printf(arena, "%s %s%s%s", ql_list_phrase(array->length, array->rank).text,
                                     ql_element_name(array->element, type),
                                     array->column_major ? ", Fortran order" : "", more),
                     ql_arena_printf(arena, "%s", array->metadata ? array->metadata : ""),
                     true,
                     array->rank,
                     QL_COPY(arena, array->length, (size_t)array->rank)};
}

static void add_values(ql_arena *arena, hid_t object, ql_holder holder, const char *name, ql_phrase *text)
{
    size_t count;
    const char **texts = ql_fetch_texts(arena, object, holder, name, &count);
    const double *numbers = texts ? NULL : ql_fetch_numbers(arena, object, holder, name, H5T_NATIVE_DOUBLE, &count);
    for (size_t i = 0; i < count && i < VALUES_SHOWN; i++) {
        if (texts)
            ql_phrase_add(text, " %.*s%s", TEXT_SHOWN, texts[i], strlen(texts[i]) > TEXT_SHOWN ? "..." : "");
        else if (numbers)
            ql_phrase_add(text, " %.15g", numbers[i]);
    }
    ql_phrase_add(text, "%s\n", count > VALUES_SHOWN || !count ? " ..." : "");
}

/* The attributes, and the values of a dataset that is text or a few real numbers. */
static const char *hdf5_metadata(const walk *w, hid_t object, bool with_values)
{
    ql_arena *scratch = ql_arena_child(w->arena);
    ql_phrase text = {0};
    if (with_values) {
        ql_phrase_add(&text, "=");
        add_values(scratch, object, QL_DATASET, ".", &text);
    }
    size_t count;
    const char **names = ql_fetch_attribute_names(scratch, object, &count);
    for (size_t i = 0; i < count; i++) {
        ql_phrase_add(&text, "%s =", names[i]);
        add_values(scratch, object, QL_ATTRIBUTE, names[i], &text);
    }
    ql_arena_destroy(scratch);
    return ql_arena_printf(w->arena, "%s", text.text);
}

static bool holds_text(hid_t dataset)
{
    hid_t type = H5Dget_type(dataset);
    bool is_text = H5Tget_class(type) == H5T_STRING;
    ql_hdf5_release(type);
    return is_text;
}

static ql_item dataset_item(walk *w, hid_t dataset, const char *name, bool *with_values)
{
    ql_array *array = NULL;
    ql_error fault;
    if (ql_format_open(&ql_hdf5_format, w->inventory->path, name, w->sibling, &array, &fault) != QL_OK) {
        *with_values = holds_text(dataset);
        return (ql_item){name, .summary = *with_values ? "text" : ql_arena_printf(w->arena, "%s", fault.message)};
    }
    ql_array_close(w->sibling);
    w->sibling = array;
    ql_box whole = ql_whole_box(array);
    bool written = array->ops->check(array, &whole, &fault) == QL_OK;
    *with_values = written && array->element.kind != 'c' &&
                   (array->rank == 0 || (array->rank == 1 && array->length[0] <= VALUES_SHOWN));
    return array_item(w->arena, array, name, written ? "" : ", not all of it written");
}

static void add_object(walk *w, const char *name)
{
    hid_t object = H5Oopen(w->file, name, H5P_DEFAULT);
    if (object < 0) {
        const char *summary = ql_arena_printf(w->arena, "cannot be opened: %s", ql_hdf5_why().text);
        QL_PUSH(w->arena, &w->inventory->items, (ql_item){name, .summary = summary, .metadata = ""});
        return;
    }
    H5I_type_t kind = H5Iget_type(object);
    bool with_values = false;
    ql_item item = {name, .summary = kind == H5I_GROUP ? "group" : "type"};
    if (kind == H5I_DATASET)
        item = dataset_item(w, object, name, &with_values);
    item.metadata = hdf5_metadata(w, object, with_values);
    ql_hdf5_release(object);
    if (kind != H5I_GROUP || *item.metadata)
        QL_PUSH(w->arena, &w->inventory->items, item);
}

static herr_t visit(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    (void)group, (void)link;
    walk *w = context;
    add_object(w, ql_arena_printf(w->arena, "/%s", name));
    return 0;
}

static int by_number_in_name(const void *a, const void *b)
{
    return strverscmp(((const ql_item *)a)->dataset, ((const ql_item *)b)->dataset);
}

static ql_status list_hdf5(ql_arena *arena, ql_inventory *inventory, ql_error *err)
{
    walk w = {.arena = arena, .inventory = inventory};
    QL_TRY(ql_hdf5_open(inventory->path, &w.file, err));
    add_object(&w, "/");
    ql_status status = QL_OK;
    if (H5Lvisit(w.file, H5_INDEX_NAME, H5_ITER_NATIVE, visit, &w) < 0)
        status = ql_fail(err, QL_ERR_INPUT, "%s is damaged: %s", inventory->path, ql_hdf5_why().text);
    ql_array_close(w.sibling);
    ql_hdf5_release(w.file);
    QL_SORT(&inventory->items, by_number_in_name);
    return status;
}

static ql_status add_array(ql_arena *arena, ql_inventory *inventory, const char *dataset, ql_array **sibling,
                           ql_error *err)
{
    ql_array *array;
    ql_phrase more = {0};
    QL_TRY(ql_format_open(inventory->format, inventory->path, dataset, *sibling, &array, err));
    ql_array_close(*sibling);
    *sibling = array;
    if (array->ops->describe)
        QL_TRY(array->ops->describe(array, &more, err));
    QL_PUSH(arena, &inventory->items, array_item(arena, array, dataset ? dataset : "", more.text));
    return QL_OK;
}

static ql_status list_datasets(ql_arena *arena, ql_inventory *inventory, ql_error *err)
{
    ql_dataset_names names = {0};
    ql_array *sibling = NULL;
    QL_TRY(inventory->format->list(arena, inventory->path, &names, err));
    QL_EACH (const char *, name, &names)
        if (add_array(arena, inventory, *name, &sibling, err) != QL_OK)
            QL_PUSH(arena, &inventory->items,
                    (ql_item){*name, .summary = ql_arena_printf(arena, "%s", err->message), .metadata = ""});
    ql_array_close(sibling);
    return QL_OK;
}

ql_status ql_take_inventory(ql_arena *arena, const char *path, ql_inventory *out, ql_error *err)
{
    *out = (ql_inventory){.path = path};
    QL_TRY(ql_format_of(path, &out->format, err));
    if (!out->format) {
        ql_input input;
        QL_TRY(ql_input_open(path, &input, err));
        out->bytes = input.size;
        ql_input_close(&input);
        return QL_OK;
    }
    if (out->format == &ql_hdf5_format)
        return list_hdf5(arena, out, err);
    if (out->format->list)
        return list_datasets(arena, out, err);
    if (out->format == &ql_filedb_format) {
        QL_TRY(ql_chroma_open(path, true, &out->chroma, err));
        const char *summary = ql_arena_printf(arena, "%zu records", out->chroma->sdb.records.count);
        QL_PUSH(arena, &out->items, (ql_item){"", summary, .metadata = out->chroma->metadata});
        return QL_OK;
    }
    if (out->format == &ql_sbt_format && ql_chroma_open(path, true, &out->chroma, err) != QL_OK)
        out->why_not_chroma = ql_arena_printf(arena, "%s", err->message);
    ql_array *array = NULL;
    ql_status status = add_array(arena, out, NULL, &array, err);
    ql_array_close(array);
    return status;
}
