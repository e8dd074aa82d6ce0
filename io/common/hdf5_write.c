#include "io/common/hdf5_write.h"

#include "base/number.h"

#include <errno.h>
#include <string.h>

enum { COMPACT_BYTES = 16 << 10, CHUNK_BYTES = 512 << 10 }; /* A chunk fits HDF5's default cache. */

hid_t ql_writer_note(ql_writer *writer, hid_t result)
{
    if (result < 0 && !writer->failed) {
        writer->failed = true;
        writer->cause = ql_hdf5_why();
    }
    return result;
}

static void make_options(ql_writer *w)
{
    w->complex_type = ql_writer_note(w, ql_hdf5_complex_type());
    w->text_type = ql_writer_note(w, ql_hdf5_text_type());
    w->link_options = H5Pcreate(H5P_LINK_CREATE);
    ql_writer_note(w, H5Pset_create_intermediate_group(w->link_options, 1));
    ql_writer_note(w, H5Pset_char_encoding(w->link_options, H5T_CSET_UTF8));
    w->group_options = H5Pcreate(H5P_GROUP_CREATE);
    ql_writer_note(w, H5Pset_obj_track_times(w->group_options, false));
    ql_writer_note(w, H5Pset_attr_creation_order(w->group_options, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
    w->dataset_options = H5Pcreate(H5P_DATASET_CREATE);
    ql_writer_note(w, H5Pset_obj_track_times(w->dataset_options, false));
    w->compact_options = H5Pcopy(w->dataset_options);
    ql_writer_note(w, H5Pset_layout(w->compact_options, H5D_COMPACT));
    /* Deflate at level 0 stores the bytes as they are, with their Adler-32, and every reader of HDF5 has it. The filter
     * meant for this, Fletcher-32, would pass a chunk that is all zeros: their sum is zero too. */
    w->chunked_options = H5Pcopy(w->dataset_options);
    ql_writer_note(w, H5Pset_filter(w->chunked_options, H5Z_FILTER_DEFLATE, H5Z_FLAG_MANDATORY, 1, (unsigned[]){0}));
}

ql_status ql_writer_begin(ql_writer *writer, const char *path, bool replace, ql_error *err)
{
    *writer = (ql_writer){0};
    QL_TRY(ql_atomic_file_begin(&writer->staged, path, replace, err));
    ql_hdf5_enter();
    make_options(writer);
    hid_t creation = H5Pcreate(H5P_FILE_CREATE), access = H5Pcreate(H5P_FILE_ACCESS);
    ql_writer_note(writer, H5Pset_obj_track_times(creation, false));
    /* The format of 1.10 has checksums on its indices of chunks. No lock is needed on a name that nobody else knows. */
    ql_writer_note(writer, H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
    ql_writer_note(writer, H5Pset_file_locking(access, false, true));
    writer->file = ql_writer_note(writer, H5Fcreate(writer->staged.temporary, H5F_ACC_TRUNC, creation, access));
    ql_hdf5_release(creation);
    ql_hdf5_release(access);
    return writer->failed ? ql_writer_finish(writer, QL_OK, err) : QL_OK;
}

ql_status ql_writer_finish(ql_writer *writer, ql_status status, ql_error *err)
{
    ql_hdf5_release(writer->complex_type);
    ql_hdf5_release(writer->text_type);
    ql_hdf5_release(writer->link_options);
    ql_hdf5_release(writer->group_options);
    ql_hdf5_release(writer->dataset_options);
    ql_hdf5_release(writer->compact_options);
    ql_hdf5_release(writer->chunked_options);
    if (status == QL_OK && !writer->failed) /* A close would put this off if some object were still open. */
        ql_writer_note(writer, H5Fflush(writer->file, H5F_SCOPE_LOCAL));
    ql_writer_note(writer, H5Fclose(writer->file));
    if (status == QL_OK && !writer->failed)
        return ql_atomic_file_publish(&writer->staged, err);
    ql_atomic_file_discard(&writer->staged);
    if (status != QL_OK)
        return status;
    int number = writer->cause.error_number;
    return ql_fail(err, number && number != EIO ? QL_ERR_INPUT : QL_ERR_SYSTEM, "cannot write %s: %s",
                   writer->staged.path, writer->cause.text);
}

void ql_writer_close(ql_writer *writer, hid_t object)
{
    if (object >= 0)
        ql_writer_note(writer, H5Oclose(object));
}

hid_t ql_writer_group(ql_writer *writer, hid_t parent, const char *name)
{
    if (writer->failed)
        return H5I_INVALID_HID;
    return ql_writer_note(writer, H5Gcreate2(parent, name, writer->link_options, writer->group_options, H5P_DEFAULT));
}

static hid_t make_space(ql_writer *writer, int rank, const int64_t *length)
{
    hsize_t extent[H5S_MAX_RANK] = {0};
    for (int axis = 0; axis < rank && axis < H5S_MAX_RANK; axis++)
        extent[axis] = (hsize_t)length[axis];
    return ql_writer_note(writer, H5Screate_simple(rank, extent, NULL));
}

/* A small dataset lies in its object's header, under that one's checksum. HDF5 cannot cut a scalar into chunks. */
static hid_t storage_for(ql_writer *w, hid_t type, int rank, const int64_t *length)
{
    double element = (double)H5Tget_size(type), bytes = element;
    for (int axis = 0; axis < rank; axis++)
        bytes *= (double)length[axis];
    if (w->without_checksums || bytes == 0 || (rank == 0 && bytes > COMPACT_BYTES))
        return w->dataset_options;
    if (bytes <= COMPACT_BYTES)
        return w->compact_options;
    hsize_t chunk[H5S_MAX_RANK];
    int64_t room = (int64_t)fmax(CHUNK_BYTES / element, 1);
    for (int axis = QL_MIN(rank, H5S_MAX_RANK) - 1; axis >= 0; axis--) {
        if (axis == 0 && w->slab_rows)
            room = QL_MIN(room, w->slab_rows);
        int64_t pieces = (length[axis] + room - 1) / room; /* Even ones, since the last is stored whole. */
        chunk[axis] = (hsize_t)((length[axis] + pieces - 1) / pieces);
        room = pieces > 1 ? 1 : room / length[axis];
    }
    ql_writer_note(w, H5Pset_chunk(w->chunked_options, rank, chunk));
    return w->chunked_options;
}

hid_t ql_writer_dataset(ql_writer *writer, hid_t parent, const char *name, hid_t type, int rank, const int64_t *length,
                        const void *data)
{
    if (writer->failed)
        return H5I_INVALID_HID;
    hid_t space = make_space(writer, rank, length), storage = storage_for(writer, type, rank, length);
    hid_t dataset =
        ql_writer_note(writer, H5Dcreate2(parent, name, type, space, writer->link_options, storage, H5P_DEFAULT));
    if (data)
        ql_writer_note(writer, H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    ql_hdf5_release(space);
    return dataset;
}

void ql_writer_array(ql_writer *writer, hid_t parent, const char *name, hid_t type, int rank, const int64_t *length,
                     const void *data)
{
    ql_writer_close(writer, ql_writer_dataset(writer, parent, name, type, rank, length, data));
}

hid_t ql_writer_texts(ql_writer *writer, ql_arena *arena, hid_t parent, const char *name, int64_t count,
                      const char *const *texts)
{
    size_t items = count == QL_SCALAR ? 1 : (size_t)count, size = 1;
    for (size_t i = 0; i < items; i++)
        size = QL_MAX(size, texts[i] ? strlen(texts[i]) + 1 : 1);
    ql_arena *scratch = ql_arena_child(arena);
    char *padded = ql_arena_alloc(scratch, items, size);
    for (size_t i = 0; i < items; i++)
        if (texts[i])
            memcpy(padded + i * size, texts[i], strlen(texts[i]));
    hid_t type = ql_writer_note(writer, H5Tcopy(H5T_C_S1));
    ql_writer_note(writer, H5Tset_size(type, size));
    ql_writer_note(writer, H5Tset_cset(type, H5T_CSET_UTF8));
    hid_t dataset = ql_writer_dataset(writer, parent, name, type, count != QL_SCALAR, &count, padded);
    ql_writer_fixed_text(writer, dataset, "_Encoding", QL_SCALAR, "utf-8"); /* Or xarray gives bytes. */
    ql_hdf5_release(type);
    ql_arena_destroy(scratch);
    return dataset;
}

void ql_writer_slab(ql_writer *writer, hid_t dataset, hid_t type, int64_t first, int64_t count, const void *data)
{
    if (writer->failed)
        return;
    hsize_t start[H5S_MAX_RANK] = {(hsize_t)first}, extent[H5S_MAX_RANK];
    hid_t space = ql_writer_note(writer, H5Dget_space(dataset));
    int rank = H5Sget_simple_extent_dims(space, extent, NULL);
    extent[0] = (hsize_t)count;
    hid_t memory = ql_writer_note(writer, H5Screate_simple(rank, extent, NULL));
    ql_writer_note(writer, H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, extent, NULL));
    ql_writer_note(writer, H5Dwrite(dataset, type, memory, space, H5P_DEFAULT, data));
    ql_hdf5_release(memory);
    ql_hdf5_release(space);
}

void ql_writer_attribute(ql_writer *writer, hid_t object, const char *name, hid_t type, int64_t count, const void *data)
{
    if (writer->failed)
        return;
    hid_t space = make_space(writer, count != QL_SCALAR, &count);
    hid_t attribute = ql_writer_note(writer, H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    ql_writer_note(writer, H5Awrite(attribute, type, data));
    ql_writer_note(writer, H5Aclose(attribute));
    ql_hdf5_release(space);
}

void ql_writer_fixed_text(ql_writer *writer, hid_t object, const char *name, int64_t count, const char *text)
{
    hid_t type = ql_writer_note(writer, H5Tcopy(H5T_C_S1));
    ql_writer_note(writer, H5Tset_size(type, strlen(text) + 1));
    ql_writer_attribute(writer, object, name, type, count, text);
    ql_hdf5_release(type);
}

ql_status ql_writer_run(ql_writer *writer, const char *path, bool replace,
                        ql_status (*fill)(ql_arena *, void *, ql_error *), void *context, ql_error *err)
{
    QL_TRY(ql_writer_begin(writer, path, replace, err));
    ql_arena *arena = ql_arena_create();
    ql_status status =
        arena ? ql_arena_run(arena, fill, context, err) : ql_fail(err, QL_ERR_MEMORY, "no memory to write %s", path);
    ql_arena_destroy(arena);
    return ql_writer_finish(writer, status, err);
}
