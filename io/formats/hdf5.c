/* HDF5 datasets as arrays. */
#include "base/text.h"
#include "io/formats/hdf5_array.h"
#include "tensor/numbers.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAMES_SHOWN = 4, NAMES_SEARCHED = 200 };

ql_status ql_hdf5_cannot(const ql_array *array, const char *verb, ql_error *err)
{
    ql_hdf5_cause cause = ql_hdf5_why();
    return ql_fail(err, cause.error_number == EIO ? QL_ERR_SYSTEM : QL_ERR_INPUT, "cannot %s %s: %s", verb, array->name,
                   cause.text);
}

/* The chunks that a box touches, along each of the dataset's own axes. Returns their number. */
static int64_t find_chunks(const ql_hdf5_array *self, const ql_box *box, int64_t *first, int64_t *counts)
{
    int64_t total = 1;
    for (int axis = 0; axis < self->own_rank; axis++) {
        first[axis] = box->start[axis] / self->stored_chunk[axis];
        total *= counts[axis] = (box->start[axis] + box->count[axis] - 1) / self->stored_chunk[axis] - first[axis] + 1;
    }
    return total;
}

/* One count saves asking for each chunk of each tensor. */
static void count_chunks(ql_hdf5_array *self)
{
    int64_t first[H5S_MAX_RANK], counts[H5S_MAX_RANK];
    ql_box whole = ql_whole_box(&self->base);
    hsize_t stored = 0;
    bool is_whole = H5Sselect_all(self->space) >= 0 && H5Dget_num_chunks(self->dataset, self->space, &stored) >= 0 &&
                    stored == (hsize_t)find_chunks(self, &whole, first, counts);
    self->written = is_whole ? QL_WRITTEN : QL_SOME_CHUNKS;
}

/* HDF5 would hand out zeros for a chunk that is not there. */
static ql_status hdf5_check(ql_array *array, const ql_box *box, ql_error *err)
{
    ql_hdf5_array *self = (ql_hdf5_array *)array;
    ql_hdf5_enter();
    if (self->mappings)
        return ql_hdf5_check_mapped(self, box, err);
    if (self->written == QL_UNWRITTEN)
        return ql_fail(err, QL_ERR_INPUT, "%s was made but never written", array->name);
    int64_t index[H5S_MAX_RANK] = {0}, counts[H5S_MAX_RANK], first[H5S_MAX_RANK], origin[H5S_MAX_RANK];
    if (self->written != QL_WRITTEN && find_chunks(self, box, first, counts) > 1 &&
        self->written == QL_CHUNKS_UNCOUNTED)
        count_chunks(self);
    if (self->written == QL_WRITTEN)
        return QL_OK;
    do {
        hsize_t corner[H5S_MAX_RANK], bytes = 0;
        for (int axis = 0; axis < self->own_rank; axis++) {
            origin[axis] = (first[axis] + index[axis]) * self->stored_chunk[axis];
            corner[axis] = (hsize_t)origin[axis];
        }
        if (H5Dget_chunk_storage_size(self->dataset, corner, &bytes) < 0 || bytes == 0)
            return ql_fail(err, QL_ERR_INPUT, "the chunk at %s of %s was never written",
                           ql_list_phrase(origin, self->own_rank).text, array->name);
    } while (ql_next_index(index, counts, self->own_rank));
    return QL_OK;
}

static int64_t hdf5_prefetch(ql_array *array, const ql_box *box)
{
    const ql_hdf5_array *self = (const ql_hdf5_array *)array;
    return array->serial ? 0 : ql_array_prefetch_flat(array, &self->input, self->offset, box);
}

ql_status ql_hdf5_select(const ql_hdf5_array *self, const ql_box *box, hid_t *memory, ql_error *err)
{
    hsize_t start[H5S_MAX_RANK] = {0}, count[H5S_MAX_RANK] = {0};
    for (int axis = 0; axis < self->own_rank; axis++) {
        start[axis] = (hsize_t)box->start[axis];
        count[axis] = (hsize_t)box->count[axis];
    }
    if ((self->own_rank && H5Sselect_hyperslab(self->space, H5S_SELECT_SET, start, NULL, count, NULL) < 0) ||
        (*memory = H5Screate_simple(self->own_rank, count, NULL)) < 0) /* Of another rank, it would be slow. */
        return ql_hdf5_cannot(&self->base, "read", err);
    return QL_OK;
}

static ql_status hdf5_read(ql_array *array, const ql_box *box, void *out, ql_error *err)
{
    const ql_hdf5_array *self = (const ql_hdf5_array *)array;
    if (!array->serial)
        return ql_array_read_flat(array, &self->input, self->offset, box, out, err);
    ql_hdf5_enter();
    if (self->mappings)
        return ql_hdf5_read_mapped(self, box, out, err);
    hid_t memory = H5I_INVALID_HID;
    ql_status status = ql_hdf5_select(self, box, &memory, err);
    if (status == QL_OK && H5Dread(self->dataset, self->memory_type, memory, self->space, H5P_DEFAULT, out) < 0)
        status = ql_hdf5_cannot(array, "read", err);
    ql_hdf5_release(memory);
    return status;
}

static void hdf5_close(ql_array *array)
{
    ql_hdf5_array *self = (ql_hdf5_array *)array;
    ql_hdf5_enter();
    ql_hdf5_release_mappings(self);
    ql_hdf5_release(self->memory_type);
    ql_hdf5_release(self->space);
    ql_hdf5_release(self->dataset);
    ql_hdf5_release(self->file);
}

static const ql_array_ops hdf5_ops = {
    .check = hdf5_check, .read = hdf5_read, .prefetch = hdf5_prefetch, .close = hdf5_close};

static ql_status read_shape(ql_hdf5_array *self, ql_error *err)
{
    hsize_t length[H5S_MAX_RANK];
    _Static_assert(H5S_MAX_RANK <= QL_MAX_ARRAY_AXES, "every HDF5 shape fits an array");
    self->space = H5Dget_space(self->dataset);
    self->base.rank = self->own_rank = H5Sget_simple_extent_dims(self->space, length, NULL);
    if (self->base.rank < 0)
        return ql_hdf5_cannot(&self->base, "open", err);
    if (H5Sget_simple_extent_type(self->space) == H5S_NULL)
        return ql_fail(err, QL_ERR_INPUT, "%s is empty", self->base.name);
    for (int axis = 0; axis < self->base.rank; axis++)
        self->base.length[axis] = (int64_t)length[axis];
    QL_TRY(ql_hdf5_choose_type(self, err));
    for (int axis = 0; axis < self->base.rank; axis++)
        self->base.chunk[axis] = axis < self->own_rank ? 1 : self->base.length[axis];
    int64_t elements;
    return ql_array_count(&self->base, &elements, err);
}

static ql_status check_filters(const ql_hdf5_array *self, hid_t creation, ql_error *err)
{
    for (int i = 0, count = H5Pget_nfilters(creation); i < count; i++) {
        char name[64] = "";
        H5Z_filter_t filter = H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        ql_hdf5_offer_lzf(filter);
        if (H5Zfilter_avail(filter) <= 0)
            return ql_fail(err, QL_ERR_INPUT,
                           "%s needs the filter `%s` (%d), which this HDF5 lacks; point HDF5_PLUGIN_PATH at it, or "
                           "store the data with gzip",
                           self->base.name, name, filter);
    }
    return QL_OK;
}

/* Without filters and without its cache, HDF5 reads just the wanted part of a chunk. That pays if the part is a long
 * run of whole rows, and then the array's chunks are such runs. */
static ql_status read_chunks_in_runs(ql_hdf5_array *self, const char *dataset, ql_error *err)
{
    enum { LONG_RUN_BYTES = 4 << 10 };
    ql_array *array = &self->base;
    int64_t run = (int64_t)array->element.bytes;
    int axis = array->rank;
    for (bool is_whole = true; axis > 0 && is_whole && (run < LONG_RUN_BYTES || axis > self->own_rank);) {
        axis--;
        run *= QL_MIN(array->chunk[axis], array->length[axis]);
        is_whole = array->chunk[axis] == array->length[axis];
    }
    if (run < LONG_RUN_BYTES)
        return QL_OK;
    while (axis > 0)
        array->chunk[--axis] = 1;
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, 0, 0, H5D_CHUNK_CACHE_W0_DEFAULT);
    ql_hdf5_release(self->dataset);
    self->dataset = H5Dopen2(self->file, dataset, access);
    ql_status status = self->dataset < 0 ? ql_hdf5_cannot(array, "open", err) : QL_OK;
    ql_hdf5_release(access);
    return status;
}

static ql_status read_chunking(ql_hdf5_array *self, hid_t creation, const char *dataset, ql_error *err)
{
    hsize_t chunk[H5S_MAX_RANK];
    if (H5Pget_chunk(creation, H5S_MAX_RANK, chunk) != self->own_rank)
        return ql_hdf5_cannot(&self->base, "open", err);
    self->base.is_in_chunks = true;
    self->written = QL_CHUNKS_UNCOUNTED;
    for (int axis = 0; axis < self->own_rank; axis++)
        self->base.chunk[axis] = self->stored_chunk[axis] = (int64_t)QL_MAX(chunk[axis], 1);
    return H5Pget_nfilters(creation) ? check_filters(self, creation, err) : read_chunks_in_runs(self, dataset, err);
}

static ql_status refuse_external(const ql_hdf5_array *self, hid_t creation, ql_error *err)
{
    char name[256] = "";
    H5Pget_external(creation, 0, sizeof name - 1, name, NULL, NULL);
    return ql_fail(
        err, QL_ERR_INPUT,
        "%s keeps its numbers in %s, and HDF5 would hide a missing part of that; name it as a raw file instead",
        self->base.name, name);
}

/* HDF5 serves one thread at a time. So a contiguous dataset that needs no conversion is read past it, from the file
 * that holds it, which after an external link is not the one that the job names. */
static void find_elements(ql_hdf5_array *self)
{
    hid_t stored = H5Dget_type(self->dataset), file = H5Iget_file_id(self->dataset), access = H5Fget_access_plist(file);
    haddr_t offset = H5Dget_offset(self->dataset);
    hsize_t bytes = (hsize_t)H5Sget_simple_extent_npoints(self->space) * H5Tget_size(self->memory_type);
    void *descriptor;
    if (offset < (haddr_t)INT64_MAX - bytes && H5Dget_storage_size(self->dataset) == bytes &&
        H5Tequal(stored, self->memory_type) > 0 && H5Pget_driver(access) == H5FD_SEC2 &&
        H5Fget_vfd_handle(file, access, &descriptor) >= 0) {
        self->input = (ql_input){.path = self->base.name, .descriptor = *(const int *)descriptor};
        self->offset = (int64_t)offset;
        self->base.serial = self->base.reads_are_dear = self->base.is_in_chunks = false;
    }
    ql_hdf5_release(access);
    ql_hdf5_release(file);
    ql_hdf5_release(stored);
}

static ql_status read_layout(ql_hdf5_array *self, const char *dataset, bool is_source, ql_error *err)
{
    hid_t creation = H5Dget_create_plist(self->dataset);
    H5D_layout_t layout = H5Pget_layout(creation);
    ql_status status = QL_OK;
    self->base.serial = self->base.reads_are_dear = true;
    self->base.is_in_chunks = self->own_rank < self->base.rank; /* HDF5 reads no part of an array type. */
    if (layout == H5D_CHUNKED)
        status = read_chunking(self, creation, dataset, err);
    else if (layout == H5D_VIRTUAL && is_source)
        status =
            ql_fail(err, QL_ERR_INPUT, "so is its source, %s; map the datasets that hold the numbers", self->base.name);
    else if (layout == H5D_VIRTUAL)
        status = ql_hdf5_map_sources(self, creation, err);
    else if (H5Pget_external_count(creation) > 0)
        status = refuse_external(self, creation, err);
    else
        self->written = H5Dget_storage_size(self->dataset) ? QL_WRITTEN : QL_UNWRITTEN;
    ql_hdf5_release(creation);
    if (status == QL_OK && layout == H5D_CONTIGUOUS)
        find_elements(self);
    return status;
}

typedef struct listing {
    ql_nearest nearest;
    char best[256];
    ql_phrase names;
    int count;
} listing;

static herr_t list_member(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    (void)group, (void)link;
    listing *list = context;
    if (list->count <= NAMES_SHOWN)
        ql_phrase_add(&list->names, "%s%s", list->count ? ", " : "", list->count < NAMES_SHOWN ? name : "...");
    ql_nearest_offer(&list->nearest, name);
    if (list->nearest.best == name) {
        snprintf(list->best, sizeof list->best, "%s", name);
        list->nearest.best = list->best;
    }
    return ++list->count == NAMES_SEARCHED;
}

/* Says what the last group that exists along the path does hold. */
static ql_status explain_missing(const ql_hdf5_array *self, const char *path, const char *dataset, ql_error *err)
{
    char group[QL_PLACE_SIZE], wanted[QL_PLACE_SIZE] = "";
    snprintf(group, sizeof group, "%s%s", *dataset == '/' ? "" : "/", dataset);
    hid_t found = H5I_INVALID_HID;
    for (char *slash; found < 0 && (slash = strrchr(group, '/'));) {
        snprintf(wanted, sizeof wanted, "%s", slash + 1);
        *slash = '\0';
        found = H5Gopen2(self->file, *group ? group : "/", H5P_DEFAULT);
    }
    listing list = {.nearest = {.word = wanted}};
    H5Literate(found, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, list_member, &list);
    ql_hdf5_release(found);
    if (list.nearest.best && !strpbrk(wanted, "0123456789") && strcmp(list.best, wanted) != 0)
        return ql_fail(err, QL_ERR_INPUT, "%s has no dataset %s; did you mean `%s` for `%s`?", path, dataset, list.best,
                       wanted);
    return ql_fail(err, QL_ERR_INPUT, "%s has no dataset %s; the group %s holds %s", path, dataset,
                   *group ? group : "/", list.count ? list.names.text : "nothing");
}

static ql_status open_dataset(ql_hdf5_array *self, const char *path, const char *dataset, ql_error *err)
{
    self->dataset = H5Dopen2(self->file, dataset, H5P_DEFAULT);
    if (self->dataset >= 0)
        return QL_OK;
    ql_status status = ql_hdf5_cannot(&self->base, "open", err);
    if (H5Lexists(self->file, dataset, H5P_DEFAULT) <= 0)
        return explain_missing(self, path, dataset, err);
    H5L_info_t link;
    char value[2 * PATH_MAX];
    const char *file, *object;
    if (H5Lget_info(self->file, dataset, &link, H5P_DEFAULT) >= 0 && link.type == H5L_TYPE_EXTERNAL &&
        link.u.val_size <= sizeof value && H5Lget_val(self->file, dataset, value, sizeof value, H5P_DEFAULT) >= 0 &&
        H5Lunpack_elink_val(value, link.u.val_size, NULL, &file, &object) >= 0)
        status = ql_wrap(err, "the link to %s in %s fails", object, file);
    hid_t group = H5Gopen2(self->file, dataset, H5P_DEFAULT);
    if (group >= 0)
        status = ql_fail(err, QL_ERR_INPUT, "%s in %s is a group, not a dataset", dataset, path);
    ql_hdf5_release(group);
    return status;
}

static herr_t note_link(const char *parent, const char *group, const char *child, const char *object, unsigned *flags,
                        hid_t access, void *array)
{
    (void)group, (void)child, (void)object, (void)flags, (void)access;
    return ql_array_add_file(array, parent, &(ql_error){0}) == QL_OK ? 0 : -1;
}

/* The file that an external link leads to, and any in a chain of links on the way. */
static ql_status note_linked_files(ql_hdf5_array *self, const char *path, const char *dataset, ql_error *err)
{
    char holder[PATH_MAX];
    if (H5Fget_name(self->dataset, holder, sizeof holder) < 0)
        return ql_hdf5_cannot(&self->base, "open", err);
    if (strcmp(holder, path) == 0)
        return QL_OK;
    hid_t access = H5Pcreate(H5P_LINK_ACCESS);
    H5Pset_elink_cb(access, note_link, &self->base);
    ql_status status =
        H5Oexists_by_name(self->file, dataset, access) > 0 ? QL_OK : ql_hdf5_cannot(&self->base, "open", err);
    ql_hdf5_release(access);
    return status == QL_OK ? ql_array_add_file(&self->base, holder, err) : status;
}

static ql_status open_file(ql_hdf5_array *self, const char *path, const ql_hdf5_array *sibling, ql_error *err)
{
    if (sibling && H5Iinc_ref(sibling->file) >= 0) {
        self->file = sibling->file;
        self->base.stamp = sibling->base.stamp;
        return QL_OK;
    }
    ql_input input;
    QL_TRY(ql_input_open(path, &input, err));
    self->base.stamp = input.stamp;
    ql_input_close(&input);
    return ql_hdf5_open(path, &self->file, err);
}

ql_status ql_hdf5_open_array(const char *path, const char *dataset, const ql_array *sibling, bool is_source,
                             ql_array **out, ql_error *err)
{
    QL_TRY(ql_array_create(sizeof(ql_hdf5_array), &hdf5_ops, out, err, "dataset %s of %s", dataset, path));
    ql_hdf5_array *self = (ql_hdf5_array *)*out;
    ql_hdf5_enter();
    QL_TRY(open_file(self, path, (const ql_hdf5_array *)sibling, err));
    QL_TRY(open_dataset(self, path, dataset, err));
    QL_TRY(note_linked_files(self, path, dataset, err));
    QL_TRY(read_shape(self, err));
    return read_layout(self, dataset, is_source, err);
}

static ql_status open_hdf5(const char *path, const char *dataset, const ql_array *sibling, ql_array **out,
                           ql_error *err)
{
    return ql_hdf5_open_array(path, dataset, sibling, false, out, err);
}

/* The signature is at the start, or after a block of the user's, of 512 bytes times a power of two. */
static bool recognises_hdf5(const ql_input *input, const char head[QL_HEAD_SIZE])
{
    (void)head;
    char found[8];
    for (int64_t at = 0; at + (int64_t)sizeof found <= input->size; at = at ? 2 * at : 512)
        if (ql_input_read(input, at, sizeof found, found, &(ql_error){0}) == QL_OK &&
            memcmp(found, "\x89HDF\r\n\x1a\n", sizeof found) == 0)
            return true;
    return false;
}

const ql_format ql_hdf5_format = {
    .name = "HDF5", .has_datasets = true, .recognises = recognises_hdf5, .open = open_hdf5};
