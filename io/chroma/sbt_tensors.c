/* Chroma's tensors in a .sbt file, whose axes have letters. */
#include "io/chroma/database.h"
#include "io/formats/sbt.h"

#include <string.h>

static const struct letters {
    const char *indices; /* In our order. */
    const char *keys;    /* P and p are the sink's and the source's time; m is the momentum, and d the path. */
    const char *phasings;
} letters[] = {[QL_CHROMA_PERAMBULATOR] = {"qsNn", "Pp", "Hh"},
               [QL_CHROMA_MESON] = {"ji", "tmd", "Hh"},
               [QL_CHROMA_BARYON] = {"ijk", "tmd", "h"}};

enum { SLAB_BYTES = 512 << 10, LEAST_ROWS = 8 };

static int axis_of(const ql_chroma_database *database, char letter)
{
    const char *found = strchr(database->axes, letter);
    return found ? (int)(found - database->axes) : -1;
}

static int64_t length_of(const ql_chroma_database *database, char letter)
{
    return database->sbt->length[axis_of(database, letter)];
}

static bool has_all(const ql_chroma_database *database, const char *wanted)
{
    return strspn(wanted, database->axes) == strlen(wanted);
}

static bool has_known_axes(const ql_chroma_database *database)
{
    const struct letters *known = &letters[database->kind];
    size_t rank = strlen(known->indices) + strlen(known->keys);
    rank += has_all(database, known->phasings) ? strlen(known->phasings) : 0;
    if (!has_all(database, known->indices) || !has_all(database, known->keys) || strlen(database->axes) != rank ||
        (size_t)database->sbt->rank != rank)
        return false;
    int64_t vectors = length_of(database, known->indices[strlen(known->indices) - 1]);
    for (const char *index = known->indices; *index; index++)
        if (length_of(database, *index) != (strchr("qs", *index) ? QL_CHROMA_SPINS : vectors))
            return false;
    return true;
}

static bool fits_axis(const ql_chroma_database *database, const ql_chroma_list *list, char letter)
{
    size_t count = list->positions.count;
    return axis_of(database, letter) < 0 || (count && list->positions.items[count - 1] < length_of(database, letter));
}

static ql_status open_sbt(ql_chroma_database *database, bool keeps_descriptor, ql_error *err)
{
    QL_TRY(ql_format_open(&ql_sbt_format, database->path, NULL, NULL, &database->sbt, err));
    if (!keeps_descriptor)
        ql_sbt_give_up_descriptor(database->sbt);
    database->metadata = database->sbt->metadata;
    database->stamp = database->sbt->stamp;
    QL_TRY(ql_chroma_read_metadata(database, err));
    if (database->sbt->element.kind != 'c' || !has_known_axes(database))
        return ql_fail(err, QL_ERR_INPUT, "%s has a type, shape or `tensorOrder` that is not known for its id",
                       database->path);
    if (!fits_axis(database, &database->momenta, 'm') || !fits_axis(database, &database->paths, 'd') ||
        !fits_axis(database, &database->phasings[0], 'H') || !fits_axis(database, &database->phasings[1], 'h'))
        return ql_fail(err, QL_ERR_INPUT, "the metadata of %s does not list the momenta, paths or phasings of its axes",
                       database->path);
    if (!database->extent)
        database->extent = length_of(database, *letters[database->kind].keys);
    return QL_OK;
}

static int64_t position_along(const ql_chroma_database *database, const ql_chroma_key *key, char letter)
{
    const ql_chroma_label *label = &key->label;
    if (letter == 'm')
        return ql_chroma_position(&database->momenta, label->momentum, sizeof label->momentum);
    if (letter == 'd')
        return ql_chroma_position(&database->paths, &label->path, sizeof label->path);
    int side = letter == 'h';
    if (letter == 'H' || letter == 'h')
        return ql_chroma_position(&database->phasings[side], label->phasing[side], sizeof label->phasing[side]);
    return letter == 'p' ? key->source : key->time;
}

static ql_status find_in_sbt(const ql_chroma_database *database, const ql_chroma_key *key, ql_chroma_tensor *out,
                             ql_error *err)
{
    const char *indices = letters[database->kind].indices;
    ql_box box = ql_whole_box(database->sbt);
    for (int axis = 0; axis < database->sbt->rank; axis++) {
        if (strchr(indices, database->axes[axis]))
            continue;
        out->start[axis] = box.start[axis] = position_along(database, key, database->axes[axis]);
        box.count[axis] = 1;
        if (box.start[axis] >= database->sbt->length[axis])
            return QL_OK;
    }
    bool is_whole;
    QL_TRY(ql_sbt_holds(database->sbt, &box, &is_whole, err));
    out->database = is_whole ? database : NULL;
    out->vectors = length_of(database, indices[out->rank - 1]);
    out->element_bytes = database->sbt->element.bytes;
    return QL_OK;
}

/* In slabs along the slowest index, each of which is turned while it is in the processor's cache. */
static ql_status read_from_sbt(const ql_chroma_tensor *tensor, const ql_chroma_part *part, ql_error *err)
{
    const ql_chroma_database *database = tensor->database;
    ql_array *array = database->sbt;
    ql_box box = {0};
    int64_t stride[QL_CHROMA_MOST_AXES] = {0};
    int slowest = array->rank - 1;
    for (int axis = 0; axis < array->rank; axis++) {
        box.start[axis] = tensor->start[axis];
        box.count[axis] = 1;
    }
    for (int index = 0; index < tensor->rank; index++) {
        int axis = axis_of(database, letters[database->kind].indices[index]);
        box.start[axis] = part->start[index];
        box.count[axis] = part->count[index];
        stride[axis] = part->stride[index];
        slowest = QL_MIN(slowest, axis);
    }
    int64_t rows = QL_MAX(box.count[slowest], 1);
    int64_t row_bytes = ql_box_cells(&box, array->rank) / rows * (int64_t)tensor->element_bytes;
    int64_t step = QL_MIN(QL_MAX(SLAB_BYTES / row_bytes, LEAST_ROWS), rows);
    char *slab = malloc((size_t)(step * row_bytes));
    ql_status status = slab ? QL_OK : ql_fail(err, QL_ERR_MEMORY, "no memory to read %s", database->path);
    ql_retouch retouch = part->retouch;
    retouch.swaps_bytes = array->element.swapped;
    for (int64_t row = 0; row < rows && status == QL_OK; row += step, box.start[slowest] += step) {
        box.count[slowest] = QL_MIN(step, rows - row);
        ql_transfer transfer = ql_transfer_of(array, box.count, box.count, box.count);
        for (int axis = 0; axis < array->rank; axis++)
            transfer.axes[axis].to = stride[axis];
        status = array->ops->read(array, &box, slab, err);
        if (status == QL_OK)
            ql_complex_transfer(slab, transfer, retouch, part->out + row * stride[slowest]);
    }
    free(slab);
    return status;
}

const ql_chroma_container ql_sbt_container = {.open = open_sbt, .find = find_in_sbt, .read = read_from_sbt};
