#include "io/formats/npy.h"

#include <inttypes.h>
#include <string.h>

/* The header is a Python literal: {'descr': '<c16', 'fortran_order': False, 'shape': (4, 4), } */
typedef struct cursor {
    const char *at, *end;
} cursor;

enum { WORD_SIZE = 32 };

static bool accept(cursor *c, const char *word)
{
    while (c->at < c->end && (*c->at == ' ' || *c->at == '\t' || *c->at == '\n' || *c->at == '\r'))
        c->at++;
    size_t length = strlen(word);
    if ((size_t)(c->end - c->at) < length || memcmp(c->at, word, length) != 0)
        return false;
    c->at += length;
    return true;
}

static bool parse_string(cursor *c, char text[WORD_SIZE])
{
    if (!accept(c, "'") && !accept(c, "\""))
        return false;
    const char *close = memchr(c->at, c->at[-1], (size_t)(c->end - c->at));
    if (!close || close - c->at >= WORD_SIZE)
        return false;
    memcpy(text, c->at, (size_t)(close - c->at));
    text[close - c->at] = '\0';
    c->at = close + 1;
    return true;
}

static bool parse_length(cursor *c, int64_t *length)
{
    const char *start = c->at;
    for (*length = 0; c->at < c->end && *c->at >= '0' && *c->at <= '9'; c->at++)
        if (!ql_multiply(*length, 10, length) || !ql_add(*length, *c->at - '0', length))
            return false;
    bool found = c->at > start;
    accept(c, "L"); /* Python 2 wrote long integers so. */
    return found;
}

static bool parse_shape(cursor *c, ql_array *array)
{
    if (!accept(c, "("))
        return false;
    for (array->rank = 0; !accept(c, ")");) {
        if (array->rank == QL_MAX_ARRAY_AXES || !parse_length(c, &array->length[array->rank++]))
            return false;
        if (!accept(c, ","))
            return accept(c, ")");
    }
    return true;
}

/* A list of fields is skipped, and leaves `type` as a word that no element has. */
static bool parse_type(cursor *c, char type[WORD_SIZE])
{
    if (!accept(c, "["))
        return parse_string(c, type);
    const char *close = memrchr(c->at, ']', (size_t)(c->end - c->at));
    c->at = close ? close + 1 : c->end;
    memcpy(type, "record", sizeof "record");
    return close != NULL;
}

static bool parse_dictionary(cursor *c, ql_array *array, char type[WORD_SIZE])
{
    bool has_type = false, has_order = false, has_shape = false;
    if (!accept(c, "{"))
        return false;
    while (!accept(c, "}")) {
        char key[WORD_SIZE];
        if (!parse_string(c, key) || !accept(c, ":"))
            return false;
        bool parsed = false;
        if (strcmp(key, "descr") == 0) {
            parsed = has_type = parse_type(c, type);
        } else if (strcmp(key, "shape") == 0) {
            parsed = has_shape = parse_shape(c, array);
        } else if (strcmp(key, "fortran_order") == 0) {
            array->column_major = accept(c, "True");
            parsed = has_order = array->column_major || accept(c, "False");
        }
        if (!parsed)
            return false;
        accept(c, ",");
    }
    return has_type && has_order && has_shape;
}

bool ql_npy_has_signature(const char head[6])
{
    return memcmp(head, "\x93NUMPY", 6) == 0;
}

static ql_status parse_header(const char *head, size_t size, ql_array *array, int64_t *offset, ql_error *err)
{
    enum { VERSION_AT = 6, LENGTH_AT = 8 };
    const unsigned char *bytes = (const unsigned char *)head;
    if (size < LENGTH_AT + 4)
        return ql_fail(err, QL_ERR_INPUT, "%s is truncated inside its .npy header", array->name);
    if (!ql_npy_has_signature(head))
        return ql_fail(err, QL_ERR_INPUT, "%s is not in the .npy format", array->name);
    if (bytes[VERSION_AT] < 1 || bytes[VERSION_AT] > 3)
        return ql_fail(err, QL_ERR_INPUT, "%s has .npy version %d, and only 1 to 3 are read", array->name,
                       bytes[VERSION_AT]);
    size_t start = LENGTH_AT + (bytes[VERSION_AT] == 1 ? 2 : 4), length = 0;
    for (size_t i = start; i-- > LENGTH_AT;)
        length = length << 8 | bytes[i];
    if (length > size - start && size < QL_NPY_HEADER_LIMIT)
        return ql_fail(err, QL_ERR_INPUT, "%s is truncated inside its .npy header", array->name);
    char type[WORD_SIZE];
    if (length > size - start || !parse_dictionary(&(cursor){head + start, head + start + length}, array, type))
        return ql_fail(err, QL_ERR_INPUT, "%s has a damaged .npy header", array->name);
    if (!ql_element_parse(type, &array->element))
        return ql_fail(err, QL_ERR_INPUT,
                       "%s has the type `%s`, and only integers, and real or complex numbers of single or double "
                       "precision, are read",
                       array->name, type);
    *offset = (int64_t)(start + length);
    return QL_OK;
}

/* In Fortran order the keys' axes vary fastest, so a tensor's elements lie between those of all the others. A chunk is
 * a stretch of the file that is worth a system call. */
static void choose_chunk(ql_array *array)
{
    enum { STRETCH_BYTES = 32 << 10 };
    int64_t room = STRETCH_BYTES / (int64_t)array->element.bytes;
    array->is_in_chunks = true;
    for (int axis = 0; axis < array->rank; axis++) {
        array->chunk[axis] = QL_MIN(room, array->length[axis]);
        room /= array->chunk[axis];
    }
}

ql_status ql_npy_parse(const char *head, int64_t file_size, ql_array *array, int64_t *offset, ql_error *err)
{
    int64_t elements;
    QL_TRY(parse_header(head, (size_t)QL_MIN(file_size, QL_NPY_HEADER_LIMIT), array, offset, err));
    QL_TRY(ql_array_count(array, &elements, err));
    int64_t needed = elements * (int64_t)array->element.bytes, there = file_size - *offset;
    if (there < needed)
        return ql_fail(err, QL_ERR_INPUT, "%s is truncated: its shape %s needs %" PRId64 " bytes, and it has %" PRId64,
                       array->name, ql_list_phrase(array->length, array->rank).text, needed, there);
    if (array->column_major)
        choose_chunk(array);
    return QL_OK;
}
