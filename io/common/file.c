#include "io/common/file.h"

#include "base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t stamp_of(const char *path, const struct stat *facts)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    uint64_t stamp = ql_hash_step(ql_hash_bytes(name, strlen(name)), (uint64_t)facts->st_size);
    return ql_hash_step(ql_hash_step(stamp, (uint64_t)facts->st_mtim.tv_sec), (uint64_t)facts->st_mtim.tv_nsec);
}

ql_status ql_input_open(const char *path, ql_input *out, ql_error *err)
{
    *out = (ql_input){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* A pipe must not hang the open. */
    if (descriptor < 0 && errno == ENOENT)
        return ql_fail(err, QL_ERR_INPUT, "the file %s does not exist", path);
    if (descriptor < 0)
        return ql_fail(err, errno == EMFILE || errno == ENFILE ? QL_ERR_SYSTEM : QL_ERR_INPUT, "cannot open %s: %s",
                       path, strerror(errno));
    struct stat facts = {0};
    if (fstat(descriptor, &facts) != 0 || !S_ISREG(facts.st_mode)) {
        close(descriptor);
        return ql_fail(err, QL_ERR_INPUT, "%s is %s", path, S_ISDIR(facts.st_mode) ? "a folder" : "not a regular file");
    }
    *out = (ql_input){.path = path, .size = facts.st_size, .stamp = stamp_of(path, &facts)};
    out->descriptor = descriptor;
    return QL_OK;
}

void ql_input_close(ql_input *input)
{
    if (input->path)
        close(input->descriptor);
    input->path = NULL;
}

ql_status ql_input_reopen(const char *path, uint64_t stamp, ql_input *input, ql_error *err)
{
    if (input->path == path)
        return QL_OK;
    ql_input_close(input);
    QL_TRY(ql_input_open(path, input, err));
    return input->stamp == stamp ? QL_OK : ql_fail(err, QL_ERR_INPUT, "%s changed while it was being read", path);
}

ql_status ql_input_read(const ql_input *input, int64_t offset, size_t bytes, void *out, ql_error *err)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t got = pread(input->descriptor, (char *)out + done, bytes - done, offset + (int64_t)done);
        if (got == 0)
            return ql_fail(err, QL_ERR_INPUT, "%s is truncated: it ends before byte %" PRId64, input->path,
                           offset + (int64_t)bytes);
        if (got < 0 && errno != EINTR)
            return ql_fail(err, QL_ERR_SYSTEM, "cannot read %s: %s", input->path, strerror(errno));
        done += got > 0 ? (size_t)got : 0;
    }
    return QL_OK;
}

int64_t ql_input_prefetch(const ql_input *input, int64_t offset, int64_t bytes)
{
    enum { STEP = 128 << 10 }; /* Linux cuts each request to the device's read-ahead, which by default is this. */
    for (int64_t done = 0; done < bytes; done += STEP)
        posix_fadvise(input->descriptor, offset + done, bytes - done < STEP ? bytes - done : STEP, POSIX_FADV_WILLNEED);
    return bytes;
}
