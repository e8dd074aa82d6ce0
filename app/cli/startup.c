/* Libraries act on the cores that they see as they load. OpenBLAS starts a thread on each, which maps 128 MiB or, under
 * `ulimit -v`, tries to for ever. With OMP_PROC_BIND set, an OpenMP run time binds the main thread to the first. So the
 * process has one core while they load, and then gets back all that it had. */
#include "app/cli/startup.h"

#include "app/cli/messages.h"
#include "cpu/blas.h"
#include "mpi/launcher.h"

#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SETS = 8 }; /* Of 1024 hardware threads each. */

/* Before main there is nowhere else to keep them. */
static cpu_set_t allowed[SETS];
static bool is_confined;

static void confine_to_one_core(void)
{
    cpu_set_t one[SETS] = {0};
    int current = sched_getcpu();
    if (current < 0 || sched_getaffinity(0, sizeof allowed, allowed) != 0)
        return;
    CPU_SET_S((size_t)current, sizeof one, one);
    is_confined = sched_setaffinity(0, sizeof one, one) == 0;
}

static bool is_limited(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

/* The C library is not yet ready for setenv, so the program starts again with the setting ahead of any other. */
static void load_blas_with_one_buffer(char **arguments, char **environment)
{
    static char setting[] = "OMP_NUM_THREADS=1";
    size_t count = 0;
    while (environment[count])
        count++;
    bool is_set = count > 0 && strcmp(environment[0], setting) == 0;
    if (is_set && ql_blas_buffer_fits())
        return;
    char **extended = is_set ? NULL : calloc(count + 2, sizeof *extended);
    if (extended) {
        extended[0] = setting;
        memcpy(extended + 1, environment, count * sizeof *extended);
        execve((const char *)getauxval(AT_EXECFN), arguments, extended);
    }
    static const char no_room[] = "quarkloom: error: OpenBLAS needs more address space than ulimit leaves\n";
    (void)!write(STDERR_FILENO, no_room, sizeof no_room - 1);
    _exit(QL_EXIT_FAILED);
}

static void prepare_for_libraries(int count, char **arguments, char **environment)
{
    (void)count;
    if (ql_blas_maps_as_it_loads() && (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA)))
        load_blas_with_one_buffer(arguments, environment);
    confine_to_one_core();
}

/* The loader calls these before the constructor of any library. */
__attribute__((used, section(".preinit_array"))) static void (*const before_libraries)(int, char **,
                                                                                       char **) = prepare_for_libraries;

/* The GNU allocator would take 64 MiB of a limited address space for each thread. */
static void spare_address_space(void)
{
#ifdef M_ARENA_MAX
    if (is_limited(RLIMIT_AS))
        mallopt(M_ARENA_MAX, 1);
#endif
}

/* They take longer to load than the topology, and add nothing that we ask for. MPI shares hwloc and may want them. */
static void skip_hwloc_plugins(void)
{
    if (ql_launcher_facts().size == 1)
        setenv("HWLOC_PLUGINS_PATH", "", 0);
}

void ql_start_process(void)
{
    if (is_confined)
        sched_setaffinity(0, sizeof allowed, allowed);
    spare_address_space();
    skip_hwloc_plugins();
    signal(SIGXFSZ, SIG_IGN); /* A write past the file size limit then fails, and gets a message. */
}
