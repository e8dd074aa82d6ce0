#include "io/common/hdf5.h"

#include "base/number.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void start_library(void)
{
    H5dont_atexit();
}

void ql_hdf5_enter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL); /* This holds for the calling thread alone. */
}

/* The deepest entry has the real cause. That of a system call is a long dump, of which the errno says enough. */
static herr_t note_cause(unsigned depth, const H5E_error2_t *entry, void *context)
{
    ql_hdf5_cause *cause = context;
    if (depth > 0 || !entry->desc)
        return 0;
    const char *number = strstr(entry->desc, "errno = ");
    cause->error_number = number ? (int)strtol(number + strlen("errno = "), NULL, 10) : 0;
    snprintf(cause->text, sizeof cause->text, "%s", cause->error_number ? strerror(cause->error_number) : entry->desc);
    if (strstr(entry->desc, "bad version number for datatype") && H5_VERS_MAJOR < 2)
        snprintf(cause->text, sizeof cause->text,
                 "this build's HDF5 %d.%d is too old for its type, unless that is damaged: build with HDF5 2, or store "
                 "complex numbers as a compound of r and i, in the default file version",
                 H5_VERS_MAJOR, H5_VERS_MINOR);
    else if (strstr(entry->desc, "bad version number"))
        snprintf(cause->text, sizeof cause->text,
                 "it is damaged, or too new for this build's HDF5 %d.%d: write it without libver=\"latest\", or build "
                 "with a newer HDF5",
                 H5_VERS_MAJOR, H5_VERS_MINOR);
    return 0;
}

ql_hdf5_cause ql_hdf5_why(void)
{
    ql_hdf5_cause cause = {.text = "HDF5 gives no reason"};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_cause, &cause);
    return cause;
}

static hid_t open_with(const char *path, bool locking, ql_hdf5_cause *cause)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, locking, true);
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access);
    if (file < 0)
        *cause = ql_hdf5_why();
    ql_hdf5_release(access);
    return file;
}

ql_status ql_hdf5_open(const char *path, hid_t *out, ql_error *err)
{
    ql_hdf5_enter();
    ql_hdf5_cause cause = {0};
    *out = open_with(path, true, &cause);
    if (*out < 0 && cause.error_number && cause.error_number != EAGAIN)
        *out = open_with(path, false, &cause); /* Some cluster file systems refuse all locks. */
    if (*out >= 0)
        return QL_OK;
    if (cause.error_number == EAGAIN)
        return ql_fail(err, QL_ERR_INPUT, "%s is locked: another program has it open for writing", path);
    if (strstr(cause.text, "truncated"))
        return ql_fail(err, QL_ERR_INPUT, "%s is truncated: it is shorter than its HDF5 header says", path);
    if (strstr(cause.text, "signature not found"))
        return ql_fail(err, QL_ERR_INPUT, "%s is not an HDF5 file", path);
    return ql_fail(err, QL_ERR_INPUT, "cannot open %s%s: %s", path,
                   cause.error_number ? "" : ", which is truncated, damaged or still being written", cause.text);
}

void ql_hdf5_release(hid_t id)
{
    if (id > 0)
        H5Idec_ref(id);
}

hid_t ql_hdf5_complex_type(void)
{
    hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(ql_complex));
    if (H5Tinsert(type, "r", 0, H5T_NATIVE_DOUBLE) >= 0 && H5Tinsert(type, "i", sizeof(double), H5T_NATIVE_DOUBLE) >= 0)
        return type;
    ql_hdf5_release(type);
    return H5I_INVALID_HID;
}

hid_t ql_hdf5_text_type(void)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    if (H5Tset_size(type, H5T_VARIABLE) >= 0 && H5Tset_cset(type, H5T_CSET_UTF8) >= 0)
        return type;
    ql_hdf5_release(type);
    return H5I_INVALID_HID;
}
