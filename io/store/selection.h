/* From an array and a tensor's keys to the tensor's numbers. Errors name the array; the caller adds the tensor.
 * No state; the array sets the threading. */
#ifndef QL_IO_STORE_SELECTION_H
#define QL_IO_STORE_SELECTION_H

#include "io/store/tiles.h"
#include "tensor/digest.h"

#include <pthread.h>

typedef struct ql_selection {
    ql_array *array; /* NULL for a random tensor. */
    ql_box box;
    ql_shape stored, shape; /* Before and after `take`. */
    bool allows_zeros;      /* As its entry does. */
    pthread_mutex_t *lock;  /* The caller sets it. It is held while a serial array is read. */
    ql_tiles *tiles;        /* The caller sets it too. */
} ql_selection;

/* Applies the keys that select, and `take`. Checks them, and that the declared symmetry fits the shape. `array` is
 * NULL for a random entry. */
ql_status ql_select(const ql_entry *entry, ql_array *array, const ql_key_value *keys, int64_t extent, ql_selection *out,
                    ql_error *err);

/* Reads a selection whose box the array holds, and checks that its numbers are finite and have the symmetry.
 * In single precision it divides them by 2^exponent; in double that is 0. `digest` may be NULL. */
ql_status ql_selection_read(const ql_selection *selection, const ql_symmetry *symmetry, ql_precision precision,
                            int exponent, void *out, ql_digest *digest, ql_error *err);

bool ql_selection_is_single(const ql_selection *selection); /* As it is stored. */

/* The digest that such a reading would give. It checks nothing, and holds little. */
ql_status ql_selection_digest(const ql_selection *selection, ql_precision precision, ql_digest *digest, ql_error *err);

/* As `measure` of ql_source. It goes as far as the first NaN or infinity. */
ql_status ql_selection_measure(const ql_selection *selection, bool whole, double *log_size, ql_error *err);

#endif
