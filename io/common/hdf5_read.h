/* Whole attributes and datasets of an HDF5 file, copied into an arena. Call these under ql_arena_run, after
 * ql_hdf5_enter. Only one thread at a time should be in HDF5. */
#ifndef QL_IO_COMMON_HDF5_READ_H
#define QL_IO_COMMON_HDF5_READ_H

#include "base/arena.h"
#include "io/common/hdf5.h"

typedef enum ql_holder { QL_ATTRIBUTE, QL_DATASET } ql_holder;

/* All give NULL if there is no such thing, or it holds nothing or the wrong kind of value. */
void *ql_fetch_numbers(ql_arena *arena, hid_t parent, ql_holder holder, const char *name, hid_t type, size_t *count);
const char **ql_fetch_texts(ql_arena *arena, hid_t parent, ql_holder holder, const char *name, size_t *count);

/* The names of an object's attributes, in the order of their making where that was kept. */
const char **ql_fetch_attribute_names(ql_arena *arena, hid_t object, size_t *count);

/* Fills `length`, which has room for H5S_MAX_RANK, and returns the rank. Negative if there is no such dataset. */
int ql_fetch_shape(hid_t dataset, int64_t *length);

#endif
