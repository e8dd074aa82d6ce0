#include "io/store/watch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* 0 if it is not there. No program can set the time of the last change back, as it can that of the last modification.
 * The file is opened because NFS would answer a stat from its cache. */
static uint64_t state_of(const char *path)
{
    struct stat facts;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return 0;
    bool is_known = fstat(descriptor, &facts) == 0;
    close(descriptor);
    if (!is_known)
        return 0;
    const int64_t fields[] = {(int64_t)facts.st_ino, facts.st_size,        facts.st_mtim.tv_sec,
                              facts.st_mtim.tv_nsec, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec};
    return ql_hash_bytes(fields, sizeof fields);
}

void ql_watch_add(ql_arena *arena, ql_watch *watch, const char *path)
{
    QL_RESERVE(arena, &watch->states, watch->states.count + 1);
    if (ql_intern(arena, &watch->paths, path, strlen(path) + 1) == watch->states.count)
        QL_PUSH(arena, &watch->states, state_of(path));
}

bool ql_watch_sees_change(const ql_watch *watch)
{
    for (size_t i = 0; i < watch->states.count; i++)
        if (state_of(watch->paths.strings.items[i].bytes) != watch->states.items[i])
            return true;
    return false;
}
