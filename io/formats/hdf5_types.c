/* From the type of an HDF5 dataset to that of an array's elements. */
#include "io/formats/hdf5_array.h"

#include <strings.h>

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

#if H5_VERSION_GE(2, 0, 0)
static hid_t native_complex_type(hid_t stored, ql_element *element)
{
    if (H5Tget_class(stored) != H5T_COMPLEX)
        return H5I_INVALID_HID;
    hid_t part = H5Tget_super(stored), type = H5Tcomplex_create(part_type(part, element));
    ql_hdf5_release(part);
    element->kind = 'c';
    element->bytes *= 2;
    return type;
}
#else
#define native_complex_type(stored, element) H5I_INVALID_HID /* Such a dataset does not even open. */
#endif

static ql_status number_type(ql_array *array, hid_t stored, hid_t *out, ql_error *err)
{
    char *names[2] = {NULL, NULL};
    if (H5Tget_class(stored) == H5T_COMPOUND && H5Tget_nmembers(stored) == 2) {
        names[0] = H5Tget_member_name(stored, 0);
        names[1] = H5Tget_member_name(stored, 1);
        *out = complex_type(stored, names, &array->element);
    } else {
        hid_t real = part_type(stored, &array->element);
        *out = real >= 0 ? H5Tcopy(real) : native_complex_type(stored, &array->element);
    }
    ql_status status = QL_OK;
    if (*out < 0 && names[0] && names[1])
        status = ql_fail(err, QL_ERR_INPUT,
                         "%s is a compound of `%s` and `%s`, but a complex number is two numbers named r and i, re and "
                         "im, or real and imag",
                         array->name, names[0], names[1]);
    else if (*out < 0)
        status = ql_fail(err, QL_ERR_INPUT, "%s holds %s, not integer, real or complex numbers", array->name,
                         H5Tget_class(stored) == H5T_STRING ? "text" : "a compound or some other type");
    H5free_memory(names[0]);
    H5free_memory(names[1]);
    return status;
}

/* Array types may nest, as spin and colour do in QDP++. */
static ql_status any_type(ql_array *array, hid_t stored, hid_t *out, ql_error *err)
{
    if (H5Tget_class(stored) != H5T_ARRAY)
        return number_type(array, stored, out, err);
    hsize_t length[H5S_MAX_RANK];
    int rank = H5Tget_array_ndims(stored);
    if (rank < 1 || array->rank + rank > QL_MAX_ARRAY_AXES || H5Tget_array_dims2(stored, length) < 0)
        return ql_fail(err, QL_ERR_INPUT, "%s has more than %d axes", array->name, QL_MAX_ARRAY_AXES);
    for (int axis = 0; axis < rank; axis++)
        array->length[array->rank++] = (int64_t)length[axis];
    hid_t item = H5Tget_super(stored), item_in_memory = H5I_INVALID_HID;
    ql_status status = any_type(array, item, &item_in_memory, err);
    if (status == QL_OK && (*out = H5Tarray_create2(item_in_memory, (unsigned)rank, length)) < 0)
        status = ql_hdf5_cannot(array, "open", err);
    ql_hdf5_release(item_in_memory);
    ql_hdf5_release(item);
    return status;
}

ql_status ql_hdf5_choose_type(ql_hdf5_array *self, ql_error *err)
{
    hid_t stored = H5Dget_type(self->dataset);
    ql_status status = any_type(&self->base, stored, &self->memory_type, err);
    ql_hdf5_release(stored);
    return status;
}
