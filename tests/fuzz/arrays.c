#include "io/formats/formats.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ELEMENTS = 4096 };

/* NULL if the box is refused. `filler` is what a cell keeps if the reader forgets it. */
static char *read_box(ql_array *array, const ql_box *box, size_t bytes, int filler)
{
    ql_error err;
    char *stored = malloc(bytes);
    REQUIRE(stored);
    memset(stored, filler, bytes);
    if ((!array->ops->check || accepted(array->ops->check(array, box, &err), &err)) &&
        accepted(array->ops->read(array, box, stored, &err), &err))
        return stored;
    free(stored);
    return NULL;
}

/* The far corner, so that offsets are as large as they can be. */
static size_t choose_corner(const ql_array *array, ql_box *box)
{
    int64_t elements = 1;
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        box->count[axis] = QL_MIN(array->length[axis], MOST_ELEMENTS / elements);
        box->start[axis] = array->length[axis] - box->count[axis];
        elements *= box->count[axis];
    }
    return (size_t)elements;
}

static void read_corner(ql_array *array)
{
    ql_box box = {0};
    bool is_one_chunk = array->is_in_chunks && memcmp(array->chunk, array->length, sizeof array->chunk) == 0;
    if (is_one_chunk)
        box = ql_whole_box(array);
    size_t elements = is_one_chunk ? (size_t)ql_box_cells(&box, array->rank) : choose_corner(array, &box);
    size_t bytes = elements * array->element.bytes;
    char *whole = read_box(array, &box, bytes, 0);
    size_t rows = array->rank ? (size_t)box.count[0] : 1, row_bytes = bytes / rows;
    box.count[0] = 1;
    for (size_t i = 0; !is_one_chunk && i < QL_MIN(rows, 8); i++, box.start[0]++) {
        char *row = read_box(array, &box, row_bytes, 0xff);
        REQUIRE(!whole || (row && memcmp(row, whole + i * row_bytes, row_bytes) == 0));
        free(row);
    }
    ql_complex *numbers = malloc(elements * sizeof *numbers);
    REQUIRE(numbers);
    if (whole)
        ql_element_convert(array->element, whole, elements, QL_DOUBLE, numbers);
    free(numbers);
    free(whole);
}

void try_array(const uint8_t *bytes, size_t size, const ql_format *format, const char *dataset)
{
    memory_file file = memory_file_of(bytes, size);
    ql_array *array = NULL;
    ql_error err;
    if (accepted(ql_format_open(format, file.path, dataset, NULL, &array, &err), &err))
        read_corner(array);
    ql_array_close(array);
    close(file.descriptor);
}
