#include "host/address_space.h"

#include "base/number.h"
#include "host/system_file.h"

#include <limits.h>
#include <pthread.h>
#include <sys/resource.h>

/* What is mapped differs by a few pages from run to run. Counted in grains, it gives a command the same plan. */
enum { GRAIN = 16 << 20 };
enum { WORKER_BUFFER_BYTES = 4 << 20 };

static int64_t left_under(int resource, const char *root, const char *label)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur >= INT64_MAX)
        return INT64_MAX;
    int64_t mapped = 1024 * ql_system_number(root, "proc/self/status", label, 0);
    return QL_MAX((int64_t)limit.rlim_cur - (mapped + GRAIN - 1) / GRAIN * GRAIN, 0);
}

int64_t ql_address_space_left(const char *root)
{
    int64_t all = left_under(RLIMIT_AS, root, "VmSize:"), data = left_under(RLIMIT_DATA, root, "VmData:");
    return QL_MIN(all, data);
}

int ql_address_space_workers(const char *root)
{
    pthread_attr_t defaults;
    size_t stack = 0;
    if (pthread_attr_init(&defaults) == 0) {
        pthread_attr_getstacksize(&defaults, &stack);
        pthread_attr_destroy(&defaults);
    }
    int64_t workers = ql_address_space_left(root) / 4 / ((int64_t)stack + WORKER_BUFFER_BYTES);
    return (int)QL_MAX(QL_MIN(workers, INT_MAX), 1);
}
