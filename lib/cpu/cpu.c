#include "cpu/cpu.h"

#include "cpu/choice.h"
#include "cpu/jobs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdalign.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, KERNELS_PER_SLAB = 256 };

/* Memory from the system, which takes no room until it is touched. */
typedef struct region {
    void *mapping;
    size_t mapped;
    char *start;
} region;

/* A job may have a hundred thousand small kernels, so they share arenas. */
typedef struct slab {
    ql_arena *arena;
    int placed, users;
} slab;

typedef struct cpu_kernel {
    ql_kernel kernel;
    slab *slab;
    const ql_cpu_job *jobs;
    const uint32_t *tile_ends, *first_tiles;
} cpu_kernel;

typedef struct tally {
    alignas(QL_ALIGNMENT) double flops;
} tally;

typedef struct cpu_device {
    ql_device device;
    const ql_simd *simd;
    ql_blas blas; /* Zeroed unless the kernels use it. */
    int workers;
    ql_caches caches;
    const ql_affinity *affinity;
    region pool, buffers, tallies; /* A buffer and a tally for each queue. */
    slab *slab;                    /* The open one, which counts the device as a user. */
} cpu_device;

static void unmap_region(region *r)
{
    if (r->mapping)
        munmap(r->mapping, r->mapped);
    *r = (region){0};
}

/* Huge pages make first touches far cheaper, and spare the TLB in strided walks. */
static ql_status map_region(region *r, int64_t bytes, ql_error *err)
{
    size_t slack = bytes >= HUGE_PAGE ? HUGE_PAGE : 1;
    void *mapping = mmap(NULL, (size_t)bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return ql_fail(err, QL_ERR_MEMORY, "cannot reserve %" PRId64 " bytes of host memory: %s", bytes,
                       strerror(errno));
    r->mapping = mapping;
    r->mapped = (size_t)bytes + slack;
    r->start = (char *)mapping + (slack - (uintptr_t)mapping % slack) % slack;
    (void)madvise(r->start, (size_t)bytes, MADV_HUGEPAGE); /* Only advice. */
    return QL_OK;
}

static void release_slab(slab *s)
{
    if (!s || --s->users > 0)
        return;
    ql_arena_destroy(s->arena);
    free(s);
}

static void destroy(ql_device *device)
{
    cpu_device *cpu = (cpu_device *)device;
    unmap_region(&cpu->pool);
    unmap_region(&cpu->buffers);
    unmap_region(&cpu->tallies);
    release_slab(cpu->slab);
    ql_blas_close(&cpu->blas);
    free(cpu);
}

static ql_status reserve(ql_device *device, int64_t bytes, ql_error *err)
{
    cpu_device *cpu = (cpu_device *)device;
    unmap_region(&cpu->pool);
    QL_TRY(map_region(&cpu->pool, bytes, err));
    ql_affinity_place(cpu->affinity, cpu->pool.mapping, cpu->pool.mapped);
    return QL_OK;
}

static void *map(ql_device *device, ql_address address, int64_t bytes)
{
    (void)bytes;
    return ((cpu_device *)device)->pool.start + address;
}

int64_t ql_cpu_work_bytes(const ql_step *step, ql_precision precision)
{
    (void)precision;
    return ql_jobs_work_bytes(step);
}

typedef struct preparation {
    cpu_device *cpu;
    const ql_step *step;
    cpu_kernel *kernel;
} preparation;

static ql_status build_kernel(ql_arena *arena, void *context, ql_error *err)
{
    (void)err;
    preparation *p = context;
    ql_cpu_job_list list = {.arena = arena,
                            .scratch = ql_arena_child(arena),
                            .simd = p->cpu->simd,
                            .gemm = p->cpu->blas.gemm,
                            .step = p->step,
                            .workers = p->cpu->workers,
                            .caches = p->cpu->caches};
    ql_jobs_of_step(&list);
    size_t stages = list.tile_counts.count;
    uint32_t *first_tiles = QL_NEW(arena, uint32_t, stages);
    for (size_t stage = 1; stage < stages; stage++)
        first_tiles[stage] = first_tiles[stage - 1] + list.tile_counts.items[stage - 1];
    p->kernel = QL_NEW(arena, cpu_kernel, 1);
    *p->kernel = (cpu_kernel){.kernel = {p->step, (uint32_t)stages, QL_COPY(arena, list.tile_counts.items, stages)},
                              .slab = p->cpu->slab,
                              .jobs = QL_COPY(arena, list.jobs.items, list.jobs.count),
                              .tile_ends = QL_COPY(arena, list.tile_ends.items, list.tile_ends.count),
                              .first_tiles = first_tiles};
    ql_arena_destroy(list.scratch);
    return QL_OK;
}

static ql_status open_slab(cpu_device *cpu, ql_error *err)
{
    release_slab(cpu->slab);
    cpu->slab = NULL;
    slab *fresh = calloc(1, sizeof *fresh);
    ql_arena *arena = fresh ? ql_arena_create() : NULL;
    if (!arena) {
        free(fresh);
        return ql_fail(err, QL_ERR_MEMORY, "no host memory for a kernel");
    }
    *fresh = (slab){.arena = arena, .users = 1};
    cpu->slab = fresh;
    return QL_OK;
}

static ql_status prepare(ql_device *device, const ql_step *step, ql_kernel **out, ql_error *err)
{
    cpu_device *cpu = (cpu_device *)device;
    *out = NULL;
    if (step->work_bytes < ql_jobs_work_bytes(step))
        return ql_fail(err, QL_ERR_INTERNAL, "a step was lowered without the work space that the CPU needs");
    if (!cpu->slab || cpu->slab->placed == KERNELS_PER_SLAB)
        QL_TRY(open_slab(cpu, err));
    preparation p = {.cpu = cpu, .step = step};
    QL_TRY(ql_arena_run(cpu->slab->arena, build_kernel, &p, err));
    cpu->slab->placed++;
    cpu->slab->users++;
    *out = &p.kernel->kernel;
    return QL_OK;
}

static void release(ql_device *device, ql_kernel *kernel)
{
    (void)device;
    if (kernel)
        release_slab(((cpu_kernel *)kernel)->slab);
}

static ql_status launch_tile(ql_device *device, int queue, const ql_launch *launch, ql_error *err)
{
    (void)err;
    cpu_device *cpu = (cpu_device *)device;
    const cpu_kernel *kernel = (const cpu_kernel *)launch->kernel;
    ql_site site = {.simd = cpu->simd,
                    .pool = cpu->pool.start,
                    .addresses = launch->addresses,
                    .step = kernel->kernel.step,
                    .buffer = cpu->buffers.start + (size_t)queue * QL_BUFFER_BYTES};
    uint32_t tile = kernel->first_tiles[launch->stage] + launch->tile;
    for (uint32_t i = tile ? kernel->tile_ends[tile - 1] : 0; i < kernel->tile_ends[tile]; i++)
        ((tally *)cpu->tallies.start)[queue].flops += kernel->jobs[i].run(kernel->jobs[i].data, &site);
    return QL_OK;
}

static double flops(const ql_device *device)
{
    const tally *tallies = (const tally *)((const cpu_device *)device)->tallies.start;
    double sum = 0;
    for (int queue = 0; queue < device->queue_count; queue++)
        sum += tallies[queue].flops;
    return sum;
}

/* Work is done by the time it is enqueued, so every event has fired. */
static ql_status record(ql_device *device, int queue, ql_event *out, ql_error *err)
{
    (void)device, (void)err;
    *out = (ql_event){.queue = queue};
    return QL_OK;
}

static ql_status wait_for(ql_device *device, ql_event event, ql_error *err)
{
    (void)device, (void)event, (void)err;
    return QL_OK;
}

static ql_status await(ql_device *device, int queue, ql_event event, ql_error *err)
{
    (void)queue;
    return wait_for(device, event, err);
}

static const ql_device_ops cpu_ops = {
    .name = "cpu",
    .destroy = destroy,
    .reserve = reserve,
    .map = map,
    .work_bytes = ql_cpu_work_bytes,
    .prepare = prepare,
    .release = release,
    .launch = launch_tile,
    .flops = flops,
    .record = record,
    .await = await,
    .wait = wait_for,
};

ql_status ql_cpu_create_with(const ql_kernel_set *set, const ql_cpu_options *options, ql_device **out, ql_error *err)
{
    *out = NULL;
    cpu_device *cpu = calloc(1, sizeof *cpu);
    if (!cpu)
        return ql_fail(err, QL_ERR_MEMORY, "no host memory for a device");
    cpu->device = (ql_device){&cpu_ops, options->precision, options->queue_count, .identity = 0};
    cpu->simd = options->precision == QL_SINGLE ? set->in_single : set->in_double;
    cpu->workers = options->workers;
    cpu->caches = options->caches;
    cpu->affinity = options->affinity;
    ql_status status = set->uses_blas ? ql_blas_open(options->precision, options->workers, &cpu->blas, err) : QL_OK;
    if (status == QL_OK)
        status = map_region(&cpu->buffers, (int64_t)options->queue_count * QL_BUFFER_BYTES, err);
    if (status == QL_OK)
        status = map_region(&cpu->tallies, options->queue_count * (int64_t)sizeof(tally), err);
    if (status != QL_OK) {
        destroy(&cpu->device);
        return status;
    }
    *out = &cpu->device;
    return QL_OK;
}

ql_status ql_cpu_create(const ql_cpu_options *options, ql_device **out, ql_error *err)
{
    ql_kernel_set sets[QL_MOST_KERNEL_SETS];
    int count = ql_kernel_sets(sets);
    const char *name = options->kernels ? options->kernels : getenv("QUARKLOOM_KERNELS");
    bool is_named = name && *name;
    if (is_named && strcmp(name, "openblas") == 0)
        name = "blas";
    for (int i = 0; i < count; i++) {
        if (is_named && strcmp(name, sets[i].name) != 0)
            continue;
        ql_status status = ql_cpu_create_with(&sets[i], options, out, err);
        if (status != QL_ERR_INPUT || is_named)
            return status;
    }
    *out = NULL;
    return ql_fail(err, QL_ERR_INPUT, "this CPU has no '%s' kernels; its best are '%s'", is_named ? name : "",
                   sets[0].name);
}
