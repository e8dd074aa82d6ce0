/* What the files that read HDF5 datasets share. Private to this folder; threading is as for arrays. */
#ifndef QL_IO_FORMATS_HDF5_ARRAY_H
#define QL_IO_FORMATS_HDF5_ARRAY_H

#include "io/common/hdf5.h"
#include "io/formats/formats.h"

/* The axes of an array type follow the dataset's own. */
typedef struct ql_hdf5_array {
    ql_array base;
    hid_t file, dataset, space, memory_type;
    int own_rank;
    int64_t stored_chunk[H5S_MAX_RANK];
    enum { QL_WRITTEN, QL_UNWRITTEN, QL_CHUNKS_UNCOUNTED, QL_SOME_CHUNKS } written;
    ql_input input; /* Unless the array is serial: HDF5's own descriptor, and where the elements begin. */
    int64_t offset;
    struct ql_hdf5_mapping *mappings; /* Of a virtual dataset. */
    size_t mapping_count;
} ql_hdf5_array;

/* hdf5.c */
ql_status ql_hdf5_cannot(const ql_array *array, const char *verb, ql_error *err); /* With HDF5's reason. */
/* As `open` of the format. For a `source` of a virtual dataset, it refuses another virtual one. */
ql_status ql_hdf5_open_array(const char *path, const char *dataset, const ql_array *sibling, bool is_source,
                             ql_array **out, ql_error *err);
/* Selects the box in the dataset's space, and gives a space of the box's shape, which the caller releases. */
ql_status ql_hdf5_select(const ql_hdf5_array *self, const ql_box *box, hid_t *memory, ql_error *err);

/* hdf5_types.c: sets `memory_type` and the element, and appends the axes of an array type. */
ql_status ql_hdf5_choose_type(ql_hdf5_array *self, ql_error *err);

/* hdf5_virtual.c */
ql_status ql_hdf5_map_sources(ql_hdf5_array *self, hid_t creation, ql_error *err);
ql_status ql_hdf5_check_mapped(const ql_hdf5_array *self, const ql_box *box, ql_error *err);
ql_status ql_hdf5_read_mapped(const ql_hdf5_array *self, const ql_box *box, void *out, ql_error *err);
void ql_hdf5_release_mappings(ql_hdf5_array *self);

/* hdf5_lzf.c: gives HDF5 a decoder for h5py's LZF, if that is the filter. */
void ql_hdf5_offer_lzf(H5Z_filter_t filter);

#endif
