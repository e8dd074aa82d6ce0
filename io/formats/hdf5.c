/* HDF5 datasets as arrays. */
#include "io/common/hdf5.h"
#include "base/text.h"
#include "io/common/file.h"
#include "io/common/phrase.h"
#include "io/formats/formats.h"
#include "tensor/numbers.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { NAMES_SHOWN = 4, NAMES_SEARCHED = 200 };

typedef struct hdf5_array {
    ql_array base;
    hid_t file, dataset, space, memory_type;
    bool chunked, unwritten;
    ql_input input; /* Unless the array is serial: HDF5's own descriptor, and where the elements begin. */
    int64_t offset;
} hdf5_array;

static ql_status cannot(const ql_array *array, const char *verb, ql_error *err)
{
    ql_hdf5_cause cause = ql_hdf5_why();
    return ql_fail(err, cause.error_number == EIO ? QL_ERR_SYSTEM : QL_ERR_INPUT, "cannot %s %s: %s", verb, array->name,
                   cause.text);
}

/* HDF5 would hand out zeros for a chunk that is not there. */
static ql_status hdf5_check(ql_array *array, const ql_box *box, ql_error *err)
{
    const hdf5_array *self = (const hdf5_array *)array;
    if (self->unwritten)
        return ql_fail(err, QL_ERR_INPUT, "%s was made but never written", array->name);
    if (!self->chunked)
        return QL_OK;
    int64_t index[QL_MAX_ARRAY_AXES] = {0}, chunks[QL_MAX_ARRAY_AXES], first[QL_MAX_ARRAY_AXES],
            origin[QL_MAX_ARRAY_AXES];
    for (int axis = 0; axis < array->rank; axis++) {
        first[axis] = box->start[axis] / self->base.chunk[axis];
        chunks[axis] = (box->start[axis] + box->count[axis] - 1) / self->base.chunk[axis] - first[axis] + 1;
    }
    ql_hdf5_enter();
    do {
        hsize_t corner[QL_MAX_ARRAY_AXES], bytes = 0;
        for (int axis = 0; axis < array->rank; axis++) {
            origin[axis] = (first[axis] + index[axis]) * self->base.chunk[axis];
            corner[axis] = (hsize_t)origin[axis];
        }
        if (H5Dget_chunk_storage_size(self->dataset, corner, &bytes) < 0 || bytes == 0)
            return ql_fail(err, QL_ERR_INPUT, "the chunk at %s of %s was never written",
                           ql_list_phrase(origin, array->rank).text, array->name);
    } while (ql_next_index(index, chunks, array->rank));
    return QL_OK;
}

static int64_t hdf5_prefetch(ql_array *array, const ql_box *box)
{
    const hdf5_array *self = (const hdf5_array *)array;
    return array->serial ? 0 : ql_array_prefetch_flat(array, &self->input, self->offset, box);
}

static ql_status hdf5_read(ql_array *array, const ql_box *box, void *out, ql_error *err)
{
    const hdf5_array *self = (const hdf5_array *)array;
    if (!array->serial)
        return ql_array_read_flat(array, &self->input, self->offset, box, out, err);
    hsize_t start[QL_MAX_ARRAY_AXES] = {0}, count[QL_MAX_ARRAY_AXES] = {0};
    for (int axis = 0; axis < array->rank; axis++) {
        start[axis] = (hsize_t)box->start[axis];
        count[axis] = (hsize_t)box->count[axis];
    }
    ql_hdf5_enter();
    hid_t memory = H5Screate_simple(array->rank, count, NULL); /* Of the same rank, or HDF5 goes element by element. */
    ql_status status = QL_OK;
    if ((array->rank && H5Sselect_hyperslab(self->space, H5S_SELECT_SET, start, NULL, count, NULL) < 0) ||
        H5Dread(self->dataset, self->memory_type, memory, self->space, H5P_DEFAULT, out) < 0)
        status = cannot(array, "read", err);
    ql_hdf5_release(memory);
    return status;
}

static void hdf5_close(ql_array *array)
{
    const hdf5_array *self = (const hdf5_array *)array;
    ql_hdf5_enter();
    ql_hdf5_release(self->memory_type);
    ql_hdf5_release(self->space);
    ql_hdf5_release(self->dataset);
    ql_hdf5_release(self->file);
}

static const ql_array_ops hdf5_ops = {
    .check = hdf5_check, .read = hdf5_read, .prefetch = hdf5_prefetch, .close = hdf5_close};

/* The type to read one real number as: the stored one where we can convert that, which we do far faster than HDF5;
 * otherwise a native one. Negative if it is no number. */
static hid_t part_type(hid_t stored, ql_element *element)
{
    H5T_class_t class = H5Tget_class(stored);
    if (class != H5T_INTEGER && class != H5T_FLOAT && class != H5T_ENUM)
        return H5I_INVALID_HID;
    const struct {
        hid_t type;
        const char *name;
    } known[] = {{H5T_IEEE_F64LE, "<f8"}, {H5T_IEEE_F32LE, "<f4"}, {H5T_IEEE_F64BE, ">f8"}, {H5T_IEEE_F32BE, ">f4"},
                 {H5T_STD_I64LE, "<i8"},  {H5T_STD_I32LE, "<i4"},  {H5T_STD_I16LE, "<i2"},  {H5T_STD_I8LE, "<i1"}};
    for (size_t i = 0; i < QL_COUNT(known); i++)
        if (H5Tequal(stored, known[i].type) > 0 && ql_element_parse(known[i].name, element))
            return known[i].type;
    *element = (ql_element){.kind = 'f', .bytes = sizeof(double)};
    return H5T_NATIVE_DOUBLE;
}

/* Which of two members is the real part, or -1. */
static int real_member(char *const names[2])
{
    static const char *const spellings[][2] = {{"r", "i"}, {"re", "im"}, {"real", "imag"}, {"real", "imaginary"}};
    for (size_t i = 0; names[0] && names[1] && i < QL_COUNT(spellings); i++)
        for (int real = 0; real < 2; real++)
            if (strcasecmp(names[real], spellings[i][0]) == 0 && strcasecmp(names[!real], spellings[i][1]) == 0)
                return real;
    return -1;
}

/* HDF5 matches members by name, and reads nothing where they differ, so the memory type takes the file's names. */
static hid_t complex_type(hid_t stored, char *const names[2], ql_element *element)
{
    ql_element parts[2];
    hid_t types[2];
    for (unsigned i = 0; i < 2; i++) {
        hid_t member = H5Tget_member_type(stored, i);
        types[i] = part_type(member, &parts[i]);
        ql_hdf5_release(member);
    }
    int real = real_member(names);
    if (real < 0 || types[0] < 0 || types[1] < 0)
        return H5I_INVALID_HID;
    if (types[0] != types[1] || parts[0].kind != 'f') {
        types[0] = H5T_NATIVE_DOUBLE;
        parts[0] = (ql_element){.kind = 'f', .bytes = sizeof(double)};
    }
    *element = (ql_element){'c', 2 * parts[0].bytes, parts[0].swapped,
                            H5Tget_member_offset(stored, real) > H5Tget_member_offset(stored, !real)};
    hid_t type = H5Tcreate(H5T_COMPOUND, element->bytes);
    if (H5Tinsert(type, names[real], element->imaginary_first ? parts[0].bytes : 0, types[0]) >= 0 &&
        H5Tinsert(type, names[!real], element->imaginary_first ? 0 : parts[0].bytes, types[0]) >= 0)
        return type;
    ql_hdf5_release(type);
    return H5I_INVALID_HID;
}

static ql_status choose_type(hdf5_array *self, ql_error *err)
{
    hid_t stored = H5Dget_type(self->dataset);
    char *names[2] = {NULL, NULL};
    if (H5Tget_class(stored) == H5T_COMPOUND && H5Tget_nmembers(stored) == 2) {
        names[0] = H5Tget_member_name(stored, 0);
        names[1] = H5Tget_member_name(stored, 1);
        self->memory_type = complex_type(stored, names, &self->base.element);
    } else {
        self->memory_type = H5Tcopy(part_type(stored, &self->base.element));
    }
    ql_status status = QL_OK;
    if (self->memory_type < 0 && names[0] && names[1])
        status = ql_fail(err, QL_ERR_INPUT,
                         "%s is a compound of `%s` and `%s`, but a complex number is two numbers named r and i, re and "
                         "im, or real and imag",
                         self->base.name, names[0], names[1]);
    else if (self->memory_type < 0)
        status = ql_fail(err, QL_ERR_INPUT, "%s holds %s, not integer, real or complex numbers", self->base.name,
                         H5Tget_class(stored) == H5T_STRING ? "text" : "a compound or some other type");
    H5free_memory(names[0]);
    H5free_memory(names[1]);
    ql_hdf5_release(stored);
    return status;
}

static ql_status read_shape(hdf5_array *self, ql_error *err)
{
    hsize_t length[H5S_MAX_RANK];
    _Static_assert(H5S_MAX_RANK <= QL_MAX_ARRAY_AXES, "every HDF5 shape fits an array");
    self->space = H5Dget_space(self->dataset);
    self->base.rank = H5Sget_simple_extent_dims(self->space, length, NULL);
    if (self->base.rank < 0)
        return cannot(&self->base, "open", err);
    if (H5Sget_simple_extent_type(self->space) == H5S_NULL)
        return ql_fail(err, QL_ERR_INPUT, "%s is empty", self->base.name);
    for (int axis = 0; axis < self->base.rank; axis++)
        self->base.length[axis] = (int64_t)length[axis];
    int64_t elements;
    return ql_array_count(&self->base, &elements, err);
}

static ql_status check_filters(const hdf5_array *self, hid_t creation, ql_error *err)
{
    for (int i = 0, count = H5Pget_nfilters(creation); i < count; i++) {
        char name[64] = "";
        H5Z_filter_t filter = H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            return ql_fail(err, QL_ERR_INPUT,
                           "%s needs the filter `%s` (%d), which this HDF5 lacks; point HDF5_PLUGIN_PATH at it, or "
                           "store the data with gzip",
                           self->base.name, name, filter);
    }
    return QL_OK;
}

static ql_status read_chunking(hdf5_array *self, hid_t creation, ql_error *err)
{
    hsize_t chunk[H5S_MAX_RANK];
    if (H5Pget_chunk(creation, H5S_MAX_RANK, chunk) != self->base.rank)
        return cannot(&self->base, "open", err);
    self->chunked = self->base.is_in_chunks = true;
    for (int axis = 0; axis < self->base.rank; axis++)
        self->base.chunk[axis] = (int64_t)QL_MAX(chunk[axis], 1);
    return check_filters(self, creation, err);
}

static ql_status refuse_external(const hdf5_array *self, hid_t creation, ql_error *err)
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
static void find_elements(hdf5_array *self)
{
    hid_t stored = H5Dget_type(self->dataset), file = H5Iget_file_id(self->dataset), access = H5Fget_access_plist(file);
    haddr_t offset = H5Dget_offset(self->dataset);
    hsize_t bytes = (hsize_t)H5Sget_simple_extent_npoints(self->space) * self->base.element.bytes;
    void *descriptor;
    if (offset < (haddr_t)INT64_MAX - bytes && H5Dget_storage_size(self->dataset) == bytes &&
        H5Tequal(stored, self->memory_type) > 0 && H5Pget_driver(access) == H5FD_SEC2 &&
        H5Fget_vfd_handle(file, access, &descriptor) >= 0) {
        self->input = (ql_input){.path = self->base.name, .descriptor = *(const int *)descriptor};
        self->offset = (int64_t)offset;
        self->base.serial = self->base.reads_are_dear = false;
    }
    ql_hdf5_release(access);
    ql_hdf5_release(file);
    ql_hdf5_release(stored);
}

static ql_status read_layout(hdf5_array *self, ql_error *err)
{
    hid_t creation = H5Dget_create_plist(self->dataset);
    H5D_layout_t layout = H5Pget_layout(creation);
    ql_status status = QL_OK;
    self->base.serial = self->base.reads_are_dear = true;
    if (layout == H5D_CHUNKED)
        status = read_chunking(self, creation, err);
    else if (layout == H5D_VIRTUAL)
        status = ql_fail(err, QL_ERR_INPUT,
                         "%s is virtual, and HDF5 would hide a missing part of it; name the files that it maps instead",
                         self->base.name);
    else if (H5Pget_external_count(creation) > 0)
        status = refuse_external(self, creation, err);
    else
        self->unwritten = H5Dget_storage_size(self->dataset) == 0;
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
static ql_status explain_missing(const hdf5_array *self, const char *path, const char *dataset, ql_error *err)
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

static ql_status open_dataset(hdf5_array *self, const char *path, const char *dataset, ql_error *err)
{
    self->dataset = H5Dopen2(self->file, dataset, H5P_DEFAULT);
    if (self->dataset >= 0)
        return QL_OK;
    ql_status status = cannot(&self->base, "open", err);
    if (H5Lexists(self->file, dataset, H5P_DEFAULT) <= 0)
        return explain_missing(self, path, dataset, err);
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
static ql_status note_linked_files(hdf5_array *self, const char *path, const char *dataset, ql_error *err)
{
    char holder[PATH_MAX];
    if (H5Fget_name(self->dataset, holder, sizeof holder) < 0)
        return cannot(&self->base, "open", err);
    if (strcmp(holder, path) == 0)
        return QL_OK;
    hid_t access = H5Pcreate(H5P_LINK_ACCESS);
    H5Pset_elink_cb(access, note_link, &self->base);
    ql_status status = H5Oexists_by_name(self->file, dataset, access) > 0 ? QL_OK : cannot(&self->base, "open", err);
    ql_hdf5_release(access);
    return status == QL_OK ? ql_array_add_file(&self->base, holder, err) : status;
}

static ql_status open_file(hdf5_array *self, const char *path, const hdf5_array *sibling, ql_error *err)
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

static ql_status open_hdf5(const char *path, const char *dataset, const ql_array *sibling, ql_array **out,
                           ql_error *err)
{
    QL_TRY(ql_array_create(sizeof(hdf5_array), &hdf5_ops, out, err, "dataset %s of %s", dataset, path));
    hdf5_array *self = (hdf5_array *)*out;
    ql_hdf5_enter();
    QL_TRY(open_file(self, path, (const hdf5_array *)sibling, err));
    QL_TRY(open_dataset(self, path, dataset, err));
    QL_TRY(note_linked_files(self, path, dataset, err));
    QL_TRY(choose_type(self, err));
    QL_TRY(read_shape(self, err));
    return read_layout(self, err);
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
