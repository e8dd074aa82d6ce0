#include "io/common/atomic_file.h"

#include "base/clock.h"
#include "base/hash.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ATTEMPTS = 100, NAME_KEPT = 200 };

static ql_status already_there(const ql_atomic_file *staged, ql_error *err)
{
    return ql_fail(err, QL_ERR_INPUT, "%s already exists; --force replaces it", staged->path);
}

static ql_status cannot_write(const ql_atomic_file *staged, ql_error *err)
{
    return ql_fail(err, errno == EIO ? QL_ERR_SYSTEM : QL_ERR_INPUT, "cannot write %s: %s", staged->path,
                   errno == ENOENT ? "its folder does not exist" : strerror(errno));
}

static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* mkstemp would make the file private; this leaves its permissions to the umask. */
static ql_status make_temporary(ql_atomic_file *staged, ql_error *err)
{
    int folder = folder_length(staged->path);
    uint64_t state = ql_hash_step((uint64_t)getpid(), (uint64_t)(ql_seconds() * 1e9));
    errno = EEXIST;
    for (int attempt = 0; attempt < ATTEMPTS && errno == EEXIST; attempt++) {
        int length = snprintf(staged->temporary, sizeof staged->temporary, "%.*s.%.*s.%08x.tmp", folder, staged->path,
                              NAME_KEPT, staged->path + folder, (unsigned)ql_random(&state));
        errno = ENAMETOOLONG;
        int descriptor =
            length < PATH_MAX ? open(staged->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;
        if (descriptor >= 0) {
            close(descriptor);
            return QL_OK;
        }
    }
    staged->temporary[0] = '\0';
    return cannot_write(staged, err);
}

ql_status ql_atomic_file_begin(ql_atomic_file *staged, const char *path, bool replace, ql_error *err)
{
    *staged = (ql_atomic_file){.path = path, .replace = replace};
    struct stat facts;
    bool exists = stat(path, &facts) == 0;
    if (!exists && errno != ENOENT)
        return cannot_write(staged, err);
    if (exists ? S_ISDIR(facts.st_mode) : !path[folder_length(path)])
        return ql_fail(err, QL_ERR_INPUT, "cannot write %s: it is a folder", path);
    if (exists && !S_ISREG(facts.st_mode))
        return ql_fail(err, QL_ERR_INPUT, "cannot write %s: it is not a regular file", path);
    if (!replace && lstat(path, &facts) == 0)
        return already_there(staged, err);
    return make_temporary(staged, err);
}

/* Some file systems cannot flush a folder, or anything, and say so with EINVAL. */
static bool flush(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool flushed = fsync(descriptor) == 0 || errno == EINVAL;
    int cause = errno;
    close(descriptor);
    errno = cause;
    return flushed;
}

/* Lustre and NFS lack RENAME_NOREPLACE, but a link never replaces either. A few file systems have neither; there
 * the name is claimed with an empty file first. */
static bool rename_without_replacing(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    if (errno != EEXIST && link(from, to) == 0) {
        unlink(from);
        return true;
    }
    int claim = errno == EEXIST ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return claim >= 0 && close(claim) == 0 && rename(from, to) == 0;
}

ql_status ql_atomic_file_publish(ql_atomic_file *staged, ql_error *err)
{
    char *temporary = staged->temporary;
    if (!flush(temporary) ||
        !(staged->replace ? rename(temporary, staged->path) == 0 : rename_without_replacing(temporary, staged->path))) {
        if (errno == ENOENT && !staged->replace && access(staged->path, F_OK) == 0)
            errno = EEXIST; /* The winner of a race has swept up. */
        ql_status status = errno == EEXIST ? already_there(staged, err) : cannot_write(staged, err);
        ql_atomic_file_discard(staged);
        return status;
    }
    temporary[folder_length(temporary) + 1] = '\0'; /* The folder, and the dot that starts the name. */
    flush(temporary);                               /* The file is whole and in place whatever this says. */
    temporary[0] = '\0';
    return QL_OK;
}

void ql_atomic_file_discard(ql_atomic_file *staged)
{
    if (staged->temporary[0])
        unlink(staged->temporary);
    staged->temporary[0] = '\0';
}

bool ql_atomic_file_is_temporary(const char *name, size_t *length)
{
#define HEX "[0-9a-f]"
    if (fnmatch(".?*." HEX HEX HEX HEX HEX HEX HEX HEX ".tmp", name, 0) != 0)
        return false;
    *length = strlen(name) - strlen("..01234567.tmp");
    return true;
}

void ql_atomic_file_sweep(const char *path)
{
    char folder[PATH_MAX];
    const char *name = path + folder_length(path);
    snprintf(folder, sizeof folder, "%.*s.", folder_length(path), path);
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    size_t length = 0;
    // cppcheck-suppress readdirCalled ; it is safe on a listing that no other thread has.
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (ql_atomic_file_is_temporary(entry->d_name, &length) && length == strnlen(name, NAME_KEPT) &&
            memcmp(entry->d_name + 1, name, length) == 0)
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
}

ql_status ql_make_folders(char *path, ql_error *err)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        struct stat facts;
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && !(stat(path, &facts) == 0 && S_ISDIR(facts.st_mode)))
            return ql_fail(err, QL_ERR_INPUT, "cannot make the folder %s: %s", path, strerror(errno));
        *slash = '/';
    }
    return QL_OK;
}
