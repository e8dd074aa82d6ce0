/* Reads tensors from arrays that are in chunks. A chunk may hold parts of many tensors, as h5py's do by default and as
 * Fortran order does, and unpacking it for each would multiply the time. So such chunks are unpacked once, a tile of a
 * few MiB at a time, and kept: the first in memory, the rest in a scratch file. Any number of threads may read. */
#ifndef QL_IO_STORE_TILES_H
#define QL_IO_STORE_TILES_H

#include "io/formats/array.h"

#include <pthread.h>

typedef struct ql_tiles ql_tiles;

ql_tiles *ql_tiles_create(void);        /* NULL without memory. */
void ql_tiles_destroy(ql_tiles *tiles); /* Accepts NULL. */
void ql_tiles_forget(ql_tiles *tiles);  /* For when a file has changed. */

/* As `read` of an array, for any box whose first `key_axes` axes select one tensor. It holds `lock` while it reads a
 * serial array. */
ql_status ql_tiles_read(ql_tiles *tiles, ql_array *array, pthread_mutex_t *lock, const ql_box *box, int key_axes,
                        void *out, ql_error *err);

#endif
