#include "io/store/selection.h"

#include "io/common/phrase.h"
#include "io/store/open_arrays.h"
#include "tensor/digester.h"
#include "tensor/numbers.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* What is read, converted and checked at once: it stays in the cache, and off the memory budget. */
enum { PIECE_BYTES = 256 << 10, DEAR_PIECE_BYTES = 4 << 20 };

static ql_status select_keys(const ql_entry *entry, const ql_array *array, const ql_key_value *keys, int64_t extent,
                             ql_box *box, int *selecting, ql_error *err)
{
    uint32_t in_names = entry->chroma ? UINT32_MAX : ql_keys_in_names(entry); /* Its array is one tensor. */
    int axis = 0;
    for (int k = 0; k < entry->key_count; k++) {
        if (in_names >> k & 1)
            continue;
        const char *key = entry->key_names[k];
        if (axis == array->rank)
            return ql_fail(err, QL_ERR_INPUT,
                           "%s has the shape %s, with no axis left for the key `%s`; should `{%s}` be in a name?",
                           array->name, ql_list_phrase(array->length, array->rank).text, key, key);
        int64_t length = array->length[axis];
        if (keys[k].is_time && length > extent)
            return ql_fail(err, QL_ERR_INPUT,
                           "the time `%s` selects along an axis of length %" PRId64 " in %s, which is longer than the "
                           "time extent, %" PRId64,
                           key, length, array->name, extent);
        if (keys[k].value < 0 || keys[k].value >= length)
            return ql_fail(err, QL_ERR_INPUT,
                           "the key `%s` is outside its axis of length %" PRId64 " (0..%" PRId64 ") in %s", key, length,
                           length - 1, array->name);
        box->start[axis] = keys[k].value;
        box->count[axis++] = 1;
    }
    *selecting = axis;
    return QL_OK;
}

static ql_status apply_take(const ql_entry *entry, const char *where, ql_selection *out, ql_error *err)
{
    out->shape = entry->has_take ? entry->take : out->stored;
    const char *fault = out->shape.rank == out->stored.rank ? NULL : "needs one length for each index of";
    for (int axis = 0; !fault && axis < out->shape.rank; axis++)
        if (out->shape.length[axis] > out->stored.length[axis] || out->shape.length[axis] < 1)
            fault = "goes beyond";
    if (fault)
        return ql_fail(err, QL_ERR_INPUT, "`take` %s %s the stored shape %s in %s",
                       ql_list_phrase(out->shape.length, out->shape.rank).text, fault,
                       ql_list_phrase(out->stored.length, out->stored.rank).text, where);
    return QL_OK;
}

static ql_status check_symmetry_fits(const ql_symmetry *symmetry, const ql_shape *shape, const char *where,
                                     ql_error *err)
{
    for (int a = 0; a < QL_MAX_RANK; a++)
        for (int b = 0; symmetry->group[a] && b <= a; b++)
            if (symmetry->group[b] == symmetry->group[a] && (a >= shape->rank || shape->length[a] != shape->length[b]))
                return ql_fail(err, QL_ERR_INPUT, "the declared symmetry does not fit the shape %s in %s",
                               ql_list_phrase(shape->length, shape->rank).text, where);
    return QL_OK;
}

ql_status ql_select(const ql_entry *entry, ql_array *array, const ql_key_value *keys, int64_t extent, ql_selection *out,
                    ql_error *err)
{
    const char *where = array ? array->name : "`shape`";
    const int64_t *length = array ? array->length : entry->array_length;
    int selecting = 0;
    if (array)
        QL_TRY(select_keys(entry, array, keys, extent, &out->box, &selecting, err));
    int rank = (array ? array->rank : entry->array_rank) - selecting;
    if (rank > QL_MAX_RANK)
        return ql_fail(err, QL_ERR_INPUT, "%s leaves %d indices, and the limit is %d", where, rank, QL_MAX_RANK);
    out->array = array;
    out->allows_zeros = entry->allows_zeros;
    out->stored = (ql_shape){.rank = rank};
    memcpy(out->stored.length, length + selecting, (size_t)rank * sizeof *length);
    QL_TRY(apply_take(entry, where, out, err));
    for (int axis = 0; axis < rank; axis++) {
        out->box.start[selecting + axis] = 0;
        out->box.count[selecting + axis] = out->shape.length[axis];
    }
    return check_symmetry_fits(&entry->symmetry, &out->shape, where, err);
}

static size_t cells_from(const ql_array *array, const ql_box *box, int axis)
{
    size_t cells = 1;
    for (; axis < array->rank; axis++)
        cells *= (size_t)box->count[axis];
    return cells;
}

/* A box on its way from an array to the host's numbers. */
typedef struct reading {
    const ql_selection *selection;
    ql_precision precision;
    void *buffer; /* For one piece as it is stored; NULL if that needs no conversion. */
    size_t room;  /* The elements of a piece. */
    int exponent; /* The numbers are divided by 2^exponent. */
    char *out;
    bool keeps_nothing;    /* `out` is read_box's own, and holds one piece at a time. */
    double *norm;          /* Or NULL. */
    ql_digester *digester; /* Or NULL. */
    bool hashes_stored;    /* The bytes before their conversion, in place of those after. */
    size_t done;           /* Elements. */
    bool not_finite;       /* The element at `done` is a NaN or an infinity, and the reading has stopped. */
} reading;

static ql_status read_stored(const ql_selection *selection, const ql_box *box, void *out, ql_error *err)
{
    ql_array *array = selection->array;
    if (array->is_in_chunks)
        return ql_tiles_read(selection->tiles, array, selection->lock, box, array->rank - selection->shape.rank, out,
                             err);
    if (array->serial)
        pthread_mutex_lock(selection->lock);
    ql_status status = array->ops->read(array, box, out, err);
    if (array->serial)
        pthread_mutex_unlock(selection->lock);
    return status;
}

static ql_status read_piece(reading *r, const ql_box *box, size_t cells, ql_error *err)
{
    ql_array *array = r->selection->array;
    void *out = r->out + (r->keeps_nothing ? 0 : r->done * ql_element_bytes(r->precision));
    QL_TRY(read_stored(r->selection, box, r->buffer ? r->buffer : out, err));
    if (r->digester && r->hashes_stored)
        ql_digester_hash(r->digester, r->buffer ? r->buffer : out, cells * array->element.bytes);
    if (r->exponent)
        ql_element_convert_scaled(array->element, r->buffer, cells, r->exponent, out);
    else if (r->buffer)
        ql_element_convert(array->element, r->buffer, cells, r->precision, out);
    size_t finite = ql_first_not_finite(out, r->precision, cells);
    if (r->digester && !r->hashes_stored)
        ql_digester_hash(r->digester, out, cells * ql_element_bytes(r->precision));
    if (r->digester && finite == cells)
        ql_digester_inspect(r->digester, out, r->precision, cells);
    if (r->norm)
        *r->norm = hypot(*r->norm, ql_tensor_norm(out, finite));
    r->done += finite;
    r->not_finite = finite < cells;
    return QL_OK;
}

/* Cuts the box along `axis` and later ones. */
static ql_status read_pieces(reading *r, ql_box box, int axis, ql_error *err)
{
    const ql_array *array = r->selection->array;
    size_t cells = cells_from(array, &box, axis);
    if (cells <= r->room)
        return read_piece(r, &box, cells, err);
    size_t slab = cells_from(array, &box, axis + 1);
    int64_t step = (int64_t)QL_MAX(r->room / slab, 1), end = box.start[axis] + box.count[axis];
    for (; box.start[axis] < end && !r->not_finite; box.start[axis] += step) {
        box.count[axis] = QL_MIN(step, end - box.start[axis]);
        QL_TRY(read_pieces(r, box, slab <= r->room ? axis : axis + 1, err));
    }
    return QL_OK;
}

/* For a reading that has its selection, precision, and `out` unless it keeps nothing. */
static ql_status read_box(reading *r, const ql_box *box, ql_error *err)
{
    const ql_array *array = r->selection->array;
    bool is_native = !r->exponent && ql_element_is_native(array->element, r->precision);
    bool rereads = array->is_in_chunks || array->reads_whole; /* Each piece would go over the same bytes again. */
    r->room = cells_from(array, box, 0);
    if (!rereads && !(is_native && array->reads_are_dear))
        r->room = QL_MIN(r->room, (array->reads_are_dear ? DEAR_PIECE_BYTES : PIECE_BYTES) / array->element.bytes);
    r->buffer = is_native ? NULL : malloc(r->room * array->element.bytes);
    void *piece = r->keeps_nothing ? malloc(r->room * sizeof(ql_complex)) : NULL;
    r->out = r->keeps_nothing ? piece : r->out;
    ql_status status = (is_native || r->buffer) && r->out
                           ? read_pieces(r, *box, 0, err)
                           : ql_fail(err, QL_ERR_MEMORY, "no memory to read %s", array->name);
    free(r->buffer);
    free(piece);
    return status;
}

/* The element is read again as it is stored, since narrowing may have spoilt it. */
static ql_status explain_not_finite(const ql_selection *selection, size_t at, ql_error *err)
{
    const ql_array *array = selection->array;
    ql_box cell = selection->box;
    int64_t *index = cell.start + array->rank - selection->shape.rank;
    ql_index_of(&selection->shape, at, index);
    for (int axis = 0; axis < array->rank; axis++)
        cell.count[axis] = 1;
    double parts[2] = {0};
    QL_TRY(read_box(&(reading){selection, QL_DOUBLE, .out = (char *)parts}, &cell, err));
    const char *what = "a number too far from the others for single precision";
    if (isnan(parts[0]) || isnan(parts[1]))
        what = "a NaN";
    else if (isinf(parts[0]) || isinf(parts[1]))
        what = "an infinity";
    ql_error_record(err, QL_ERR_INPUT, (ql_place){0}, "%s has %s at the tensor's element %s", array->name, what,
                    ql_list_phrase(index, selection->shape.rank).text);
    return QL_ERR_INPUT;
}

static bool is_stored_in_single(ql_element element)
{
    return strchr("fc", element.kind) && ql_element_part_bytes(element) == 4;
}

bool ql_selection_is_single(const ql_selection *selection)
{
    return is_stored_in_single(selection->array->element);
}

/* A run in double precision hashes the numbers that it gets, which are the same however they are stored. One in single
 * precision gets them scaled, and not always alike, so it hashes them as they are stored. */
static ql_status read_with_digest(reading *r, ql_precision of_run, ql_digest *digest, ql_error *err)
{
    const ql_selection *selection = r->selection;
    ql_element element = selection->array->element;
    ql_digester digester;
    ql_digester_begin(&digester, &selection->shape);
    r->digester = &digester;
    r->hashes_stored = of_run == QL_SINGLE;
    const int64_t type[] = {element.kind, (int64_t)element.bytes, element.swapped, element.imaginary_first};
    if (r->hashes_stored)
        digester.header = ql_hash_step(digester.header, ql_hash_bytes(type, sizeof type));
    ql_status status = read_box(r, &selection->box, err);
    r->digester = NULL;
    *digest = ql_digester_end(&digester, r->exponent);
    digest->traits |= is_stored_in_single(element) ? QL_DIGEST_SINGLE : 0;
    digest->traits |=
        digester.unit == 0 && !selection->allows_zeros && strchr("fc", element.kind) ? QL_DIGEST_SUSPECT : 0;
    return status;
}

ql_status ql_selection_digest(const ql_selection *selection, ql_precision precision, ql_digest *digest, ql_error *err)
{
    return read_with_digest(&(reading){selection, QL_DOUBLE, .keeps_nothing = true}, precision, digest, err);
}

ql_status ql_selection_read(const ql_selection *selection, const ql_symmetry *symmetry, ql_precision precision,
                            int exponent, void *out, ql_digest *digest, ql_error *err)
{
    const ql_shape *shape = &selection->shape;
    reading r = {selection, precision, .exponent = exponent, .out = out};
    QL_TRY(digest ? read_with_digest(&r, precision, digest, err) : read_box(&r, &selection->box, err));
    if (r.not_finite)
        return explain_not_finite(selection, r.done, err);

    bool single = precision == QL_SINGLE || is_stored_in_single(selection->array->element);
    double tolerance = single ? QL_SINGLE_SYMMETRY_TOLERANCE : QL_SYMMETRY_TOLERANCE;
    if (ql_tensor_is_clearly_symmetric(out, precision, shape, symmetry, tolerance))
        return QL_OK;
    ql_asymmetry worst = ql_tensor_asymmetry(out, precision, shape, symmetry);
    if (worst.relative <= tolerance)
        return QL_OK;
    int64_t index[QL_MAX_RANK] = {0};
    ql_index_of(shape, worst.at, index);
    ql_error_record(
        err, QL_ERR_INPUT, (ql_place){0},
        "%s is not %s in the indices %d and %d (from 0), as its declared symmetry says: the element %s is off "
        "by %.1e of the largest, and %.0e is allowed",
        selection->array->name, symmetry->group[worst.axes[0]] > 0 ? "symmetric" : "antisymmetric", worst.axes[0],
        worst.axes[1], ql_list_phrase(index, shape->rank).text, worst.relative, tolerance);
    return QL_ERR_INPUT;
}

/* A corner of the box. Short axes stay whole, since one spin component may be far smaller than another. */
static ql_box sample_of(const ql_array *array, ql_box box)
{
    enum { ELEMENTS = 4096, SHORT_AXIS = 16 };
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t others = (int64_t)cells_from(array, &box, 0) / box.count[axis];
        if (box.count[axis] > SHORT_AXIS)
            box.count[axis] = QL_MIN(box.count[axis], QL_MAX(ELEMENTS / others, 1));
    }
    return box;
}

ql_status ql_selection_measure(const ql_selection *selection, bool whole, double *log_size, ql_error *err)
{
    ql_box box = whole ? selection->box : sample_of(selection->array, selection->box);
    double norm = 0;
    reading r = {selection, QL_DOUBLE, .keeps_nothing = true, .norm = &norm};
    QL_TRY(read_box(&r, &box, err));
    *log_size = r.not_finite && norm == 0 ? 0 : log2(fmin(norm, DBL_MAX)) - log2((double)r.done) / 2;
    return QL_OK;
}
