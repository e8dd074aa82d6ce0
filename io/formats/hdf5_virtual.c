/* Virtual datasets. HDF5 would silently hand out zeros for a source that it cannot open, even if only for lack of file
 * descriptors. So the sources are opened and read here, and HDF5 only works out which cells go where. */
#include "io/formats/hdf5_array.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

/* The nth cell of `from`, in the source, is the nth of `to`, in the virtual dataset. */
struct ql_hdf5_mapping {
    char *path, *dataset;
    hid_t from, to;
    hsize_t low[H5S_MAX_RANK], high[H5S_MAX_RANK]; /* The bounds of `to`. */
};

/* In a mapping, "%%" stands for a percent sign. */
static void unescape(char *name)
{
    char *to = name;
    for (; *name; name++) {
        name += name[0] == '%' && name[1] == '%';
        *to++ = *name;
    }
    *to = '\0';
}

/* As HDF5 does: an absolute name as it is; then beside the virtual dataset's file; then in the working directory. */
static ql_phrase find_source(const char *holder, const char *name)
{
    ql_phrase path = {0};
    const char *slash = strrchr(holder, '/'), *relative = *name == '/' ? strrchr(name, '/') + 1 : name;
    bool is_own = strcmp(name, ".") == 0;
    ql_phrase_add(&path, "%.*s%s", is_own || !slash ? 0 : (int)(slash + 1 - holder), holder,
                  is_own ? holder : relative);
    bool is_beside = access(path.text, F_OK) == 0, is_as_named = !is_own && access(name, F_OK) == 0;
    if (*name == '/' ? is_as_named || !is_beside : is_as_named && !is_beside) {
        path.length = 0;
        ql_phrase_add(&path, "%s", name);
    }
    return path;
}

/* A selection of everything, as one that can be combined with others. */
static void select_as_slab(hid_t space)
{
    hsize_t start[H5S_MAX_RANK] = {0}, count[H5S_MAX_RANK];
    if (H5Sget_select_type(space) == H5S_SEL_ALL && H5Sget_simple_extent_dims(space, count, NULL) > 0)
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
}

static ql_status open_source(const ql_hdf5_array *self, const struct ql_hdf5_mapping *mapping, ql_array **out,
                             ql_error *err)
{
    if (ql_hdf5_open_array(mapping->path, mapping->dataset, NULL, true, out, err) != QL_OK)
        return ql_wrap(err, "%s is virtual", self->base.name);
    const ql_array *source = *out;
    ql_element a = self->base.element, b = source->element;
    int own = ((const ql_hdf5_array *)source)->own_rank, inner = self->base.rank - self->own_rank;
    if (a.kind != b.kind || a.bytes != b.bytes || a.swapped != b.swapped || a.imaginary_first != b.imaginary_first ||
        source->rank - own != inner ||
        memcmp(source->length + own, self->base.length + self->own_rank, (size_t)inner * sizeof(int64_t)) != 0)
        return ql_fail(err, QL_ERR_INPUT, "%s is virtual, and its source, %s, has another type", self->base.name,
                       source->name);
    return QL_OK;
}

/* The stored selection does not know the source's shape, so it moves to the source's own space. */
static ql_status select_in_source(const ql_hdf5_array *self, struct ql_hdf5_mapping *mapping, hid_t stored,
                                  ql_hdf5_array *source, ql_error *err)
{
    hsize_t low[H5S_MAX_RANK], high[H5S_MAX_RANK];
    mapping->from = H5Dget_space(source->dataset);
    bool fits = H5Sget_select_type(stored) == H5S_SEL_ALL ||
                (H5Sget_simple_extent_ndims(stored) == source->own_rank && H5Sselect_copy(mapping->from, stored) >= 0);
    if (!fits || H5Sselect_valid(mapping->from) <= 0 || H5Sget_select_bounds(mapping->from, low, high) < 0 ||
        H5Sget_select_npoints(mapping->from) != H5Sget_select_npoints(mapping->to))
        return ql_fail(err, QL_ERR_INPUT, "%s is virtual, and its source, %s, lacks cells that it maps",
                       self->base.name, source->base.name);
    ql_box box = ql_whole_box(&source->base);
    for (int axis = 0; axis < source->own_rank; axis++) {
        box.start[axis] = (int64_t)low[axis];
        box.count[axis] = (int64_t)(high[axis] - low[axis] + 1);
    }
    return ql_array_check(&source->base, &box, err);
}

/* The last axes usually are the source's, and then chunks of the same shape are unpacked only once. */
static void adopt_chunks(ql_hdf5_array *self, const ql_array *source)
{
    if (!source->is_in_chunks)
        return;
    self->base.is_in_chunks = true;
    for (int axis = self->own_rank - 1, other = ((const ql_hdf5_array *)source)->own_rank - 1; axis >= 0;
         axis--, other--)
        self->base.chunk[axis] = other < 0 ? 1 : source->chunk[other];
}

static ql_status note_files(ql_hdf5_array *self, const char *path, const ql_array *source, ql_error *err)
{
    for (size_t at = 0; at < source->other_files_size; at += strlen(source->other_files + at) + 1)
        QL_TRY(ql_array_add_file(&self->base, source->other_files + at, err));
    return ql_array_add_file(&self->base, path, err);
}

static ql_status map_source(ql_hdf5_array *self, hid_t creation, const char *holder, ql_error *err)
{
    char name[PATH_MAX], dataset[PATH_MAX];
    size_t number = self->mapping_count++;
    struct ql_hdf5_mapping *mapping = &self->mappings[number];
    mapping->to = H5Pget_virtual_vspace(creation, number);
    select_as_slab(mapping->to);
    if (H5Pget_virtual_filename(creation, number, name, sizeof name) < 0 ||
        H5Pget_virtual_dsetname(creation, number, dataset, sizeof dataset) < 0)
        return ql_hdf5_cannot(&self->base, "open", err);
    if (H5Sget_select_npoints(mapping->to) < 0 || H5Sget_select_bounds(mapping->to, mapping->low, mapping->high) < 0)
        return ql_fail(err, QL_ERR_INPUT,
                       "%s is virtual with an unlimited mapping; name the files that it maps instead", self->base.name);
    unescape(name);
    unescape(dataset);
    mapping->path = strdup(find_source(holder, name).text);
    mapping->dataset = strdup(dataset);
    if (!mapping->path || !mapping->dataset)
        return ql_fail(err, QL_ERR_MEMORY, "no memory to open %s", self->base.name);
    ql_array *source = NULL;
    hid_t stored = H5Pget_virtual_srcspace(creation, number);
    ql_status status = open_source(self, mapping, &source, err);
    if (status == QL_OK)
        status = select_in_source(self, mapping, stored, (ql_hdf5_array *)source, err);
    if (status == QL_OK)
        status = note_files(self, mapping->path, source, err);
    if (status == QL_OK && !number)
        adopt_chunks(self, source);
    ql_hdf5_release(stored);
    ql_array_close(source);
    return status;
}

ql_status ql_hdf5_map_sources(ql_hdf5_array *self, hid_t creation, ql_error *err)
{
    char holder[PATH_MAX];
    size_t count;
    if (H5Pget_virtual_count(creation, &count) < 0 || H5Fget_name(self->dataset, holder, sizeof holder) < 0)
        return ql_hdf5_cannot(&self->base, "open", err);
    if (!self->own_rank)
        return ql_fail(err, QL_ERR_INPUT, "%s is virtual and has no axes; name its source instead", self->base.name);
    self->mappings = calloc(count + 1, sizeof *self->mappings);
    if (!self->mappings)
        return ql_fail(err, QL_ERR_MEMORY, "no memory to open %s", self->base.name);
    while (self->mapping_count < count)
        QL_TRY(map_source(self, creation, holder, err));
    return QL_OK;
}

void ql_hdf5_release_mappings(ql_hdf5_array *self)
{
    for (size_t i = 0; i < self->mapping_count; i++) {
        ql_hdf5_release(self->mappings[i].from);
        ql_hdf5_release(self->mappings[i].to);
        free(self->mappings[i].path);
        free(self->mappings[i].dataset);
    }
    free(self->mappings);
}

static bool may_meet(const ql_hdf5_array *self, const struct ql_hdf5_mapping *mapping, const ql_box *box)
{
    for (int axis = 0; axis < self->own_rank; axis++)
        if ((hsize_t)box->start[axis] > mapping->high[axis] ||
            (hsize_t)box->start[axis] + (hsize_t)box->count[axis] <= mapping->low[axis])
            return false;
    return true;
}

ql_status ql_hdf5_check_mapped(const ql_hdf5_array *self, const ql_box *box, ql_error *err)
{
    hid_t memory;
    QL_TRY(ql_hdf5_select(self, box, &memory, err));
    ql_hdf5_release(memory);
    for (size_t i = 0; i < self->mapping_count && H5Sget_select_npoints(self->space) > 0; i++)
        if (may_meet(self, &self->mappings[i], box) &&
            H5Smodify_select(self->space, H5S_SELECT_NOTB, self->mappings[i].to) < 0)
            return ql_hdf5_cannot(&self->base, "read", err);
    if (H5Sget_select_npoints(self->space) == 0)
        return QL_OK;
    return ql_fail(err, QL_ERR_INPUT, "%s is virtual, and maps no source to some of these cells", self->base.name);
}

static ql_status read_source(const ql_hdf5_array *self, const struct ql_hdf5_mapping *mapping, hid_t memory, void *out,
                             ql_error *err)
{
    hid_t from = H5Sselect_project_intersection(mapping->to, mapping->from, self->space);
    hid_t to = from < 0 ? from : H5Sselect_project_intersection(self->space, memory, mapping->to);
    ql_array *array = NULL;
    ql_status status = to < 0 ? ql_hdf5_cannot(&self->base, "read", err) : QL_OK;
    if (status == QL_OK && H5Sget_select_npoints(to) != 0) {
        status = open_source(self, mapping, &array, err);
        const ql_hdf5_array *source = (const ql_hdf5_array *)array;
        if (status == QL_OK && H5Dread(source->dataset, source->memory_type, to, from, H5P_DEFAULT, out) < 0)
            status = ql_hdf5_cannot(array, "read", err);
    }
    ql_array_close(array);
    ql_hdf5_release(to);
    ql_hdf5_release(from);
    return status;
}

ql_status ql_hdf5_read_mapped(const ql_hdf5_array *self, const ql_box *box, void *out, ql_error *err)
{
    hid_t memory;
    QL_TRY(ql_hdf5_select(self, box, &memory, err));
    ql_status status = QL_OK;
    for (size_t i = 0; i < self->mapping_count && status == QL_OK; i++)
        if (may_meet(self, &self->mappings[i], box))
            status = read_source(self, &self->mappings[i], memory, out, err);
    ql_hdf5_release(memory);
    return status;
}
