#include "host/scratch.h"

#include "base/number.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

struct ql_scratch {
    int file;
    char folder[];
};

/* NFS and Lustre lack O_TMPFILE. There the file has a name for a moment, in which no signal is let through. */
static int open_unnamed(const char *folder)
{
    int file = open(folder, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0)
        return file;
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/quarkloom-scratch-XXXXXX", folder) >= (int)sizeof path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    file = mkostemp(path, O_CLOEXEC);
    int cause = errno;
    if (file >= 0)
        unlink(path);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return file;
}

/* Going beyond it would raise SIGXFSZ. */
static int64_t largest_file(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < INT64_MAX ? (int64_t)limit.rlim_cur : INT64_MAX;
}

static const char *usual_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

/* Returns an errno, or 0. */
static int reserve(int file, int64_t bytes)
{
    if (bytes > largest_file())
        return EFBIG;
    if (bytes > 0 && fallocate(file, 0, 0, bytes) != 0 && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
        return errno;
    return 0;
}

ql_status ql_scratch_create(const char *folder, int64_t bytes, ql_scratch **out, ql_error *err)
{
    *out = NULL;
    if (!folder)
        folder = usual_folder();
    size_t folder_size = strlen(folder) + 1;
    ql_scratch *scratch = malloc(sizeof *scratch + folder_size);
    if (!scratch)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    memcpy(scratch->folder, folder, folder_size);

    scratch->file = open_unnamed(folder);
    int cause = scratch->file < 0 ? errno : reserve(scratch->file, bytes);
    if (cause) {
        ql_scratch_destroy(scratch);
        return ql_fail(err, QL_ERR_INPUT, "cannot make a scratch file of %s in %s: %s; give --scratch or more --memory",
                       ql_bytes_text((double)bytes).text, folder, strerror(cause));
    }
    *out = scratch;
    return QL_OK;
}

void ql_scratch_destroy(ql_scratch *scratch)
{
    if (scratch && scratch->file >= 0)
        close(scratch->file);
    free(scratch);
}

/* Judges the result of one pread or pwrite, and adds it to *done. */
static ql_status advance(const ql_scratch *scratch, const char *verb, ssize_t moved, int64_t *done, ql_error *err)
{
    if (moved > 0)
        *done += moved;
    else if (moved == 0 || errno != EINTR)
        return ql_fail(err, QL_ERR_SYSTEM, "cannot %s the scratch file in %s: %s", verb, scratch->folder,
                       moved == 0 ? "it ends too early" : strerror(errno));
    return QL_OK;
}

ql_status ql_scratch_write(ql_scratch *scratch, int64_t offset, const void *from, int64_t bytes, ql_error *err)
{
    for (int64_t done = 0; done < bytes;) {
        ssize_t moved = pwrite(scratch->file, (const char *)from + done, (size_t)(bytes - done), offset + done);
        QL_TRY(advance(scratch, "write", moved, &done, err));
    }
    return QL_OK;
}

ql_status ql_scratch_read(ql_scratch *scratch, int64_t offset, void *to, int64_t bytes, ql_error *err)
{
    for (int64_t done = 0; done < bytes;) {
        ssize_t moved = pread(scratch->file, (char *)to + done, (size_t)(bytes - done), offset + done);
        QL_TRY(advance(scratch, "read", moved, &done, err));
    }
    return QL_OK;
}

int ql_scratch_descriptor(const ql_scratch *scratch)
{
    return scratch->file;
}

static int64_t free_on_disk(const char *folder)
{
    struct statfs facts;
    if (statfs(folder, &facts) != 0 || facts.f_type == TMPFS_MAGIC || facts.f_type == RAMFS_MAGIC ||
        access(folder, W_OK) != 0)
        return 0;
    return (int64_t)fmin((double)facts.f_bavail * (double)facts.f_bsize, 0x1p60);
}

const char *ql_cache_folder(void)
{
    return free_on_disk(usual_folder()) || !free_on_disk("/var/tmp") ? usual_folder() : "/var/tmp";
}

int64_t ql_cache_folder_room(void)
{
    int64_t share = free_on_disk(ql_cache_folder()) / 4, limit = largest_file();
    return QL_MIN(share, limit);
}
