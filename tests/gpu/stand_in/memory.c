/* Device memory, pinned memory and copies. A device pointer leads to pages that cannot be touched. */
#include "tests/gpu/stand_in/machine.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { LARGEST_TABLE = 32 << 20 }; /* Under the clock, a larger block is the pool, and holds nothing. */

typedef struct allocation {
    struct allocation *next;
    char *pointer, *bytes; /* The same for pinned memory. */
    size_t size;
    int card;
} allocation;

static allocation *on_device, *pinned;
static size_t used;

static allocation *find(allocation *list, const void *pointer, size_t bytes)
{
    for (; list; list = list->next) {
        uintptr_t offset = (uintptr_t)pointer - (uintptr_t)list->pointer;
        if (offset < list->size && bytes <= list->size - offset)
            return list;
    }
    return NULL;
}

void *device_bytes(const void *pointer, size_t bytes)
{
    allocation *a = find(on_device, pointer, bytes);
    if (a)
        return a->bytes + ((const char *)pointer - a->pointer);
    machine.fault = refuse(cudaErrorIllegalAddress, "work touched memory that is not the device's");
    return NULL;
}

bool is_device_pointer(const void *pointer)
{
    const allocation *a = find(on_device, pointer, 1);
    return a && a->card == current_card();
}

static size_t free_bytes(void)
{
    return (size_t)(machine.settings.memory - machine.settings.taken) - used;
}

static cudaError_t allocate(allocation **list, void **out, size_t size)
{
    cudaError_t code = check_unsafe_call(false);
    if (code != cudaSuccess)
        return code;
    if (list == &on_device && size > free_bytes())
        return cudaErrorMemoryAllocation;
    allocation *a = checked(malloc(sizeof *a));
    bool is_hollow = machine.settings.slowdown && list == &on_device && size > LARGEST_TABLE;
    *a = (allocation){
        .next = *list, .bytes = checked(malloc(is_hollow ? 1 : size)), .size = size, .card = current_card()};
    a->pointer = a->bytes;
    if (list == &on_device) {
        memset(a->bytes, 0xff, is_hollow ? 1 : size); /* NaN in both precisions. */
        a->pointer = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        used += size;
    }
    if (machine.settings.slowdown && list == &pinned) /* Pinning touches every page; and results are to be numbers. */
        memset(a->bytes, 0, size);
    *list = a;
    *out = checked(a->pointer == MAP_FAILED ? NULL : a->pointer);
    machine.counts.live_objects++;
    return cudaSuccess;
}

static cudaError_t release(allocation **list, void *pointer)
{
    cudaError_t code = pointer ? check_unsafe_call(true) : cudaSuccess;
    if (!pointer || code != cudaSuccess)
        return code;
    run_everything();
    while (*list && (*list)->pointer != pointer)
        list = &(*list)->next;
    allocation *a = *list;
    if (!a)
        return refuse(cudaErrorInvalidValue, "a pointer was freed that was not allocated");
    *list = a->next;
    if (a->pointer != a->bytes) {
        munmap(a->pointer, a->size);
        used -= a->size;
    }
    free(a->bytes);
    free(a);
    machine.counts.live_objects--;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    CALL(allocate(&on_device, devPtr, size));
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned flags)
{
    CALL(flags == cudaHostAllocDefault ? allocate(&pinned, pHost, size) : cudaErrorInvalidValue);
}

cudaError_t cudaFree(void *devPtr)
{
    FREEING_CALL(release(&on_device, devPtr));
}

cudaError_t cudaFreeHost(void *ptr)
{
    FREEING_CALL(release(&pinned, ptr));
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    CALL((*total = (size_t)machine.settings.memory, *free = free_bytes(), cudaSuccess));
}

typedef struct copy {
    void *to;
    const void *from;
    size_t bytes;
    bool to_device, from_device;
} copy;

static void run_copy(const void *arguments)
{
    const copy *c = arguments;
    void *to = c->to_device ? device_bytes(c->to, c->bytes) : c->to;
    const void *from = c->from_device ? device_bytes(c->from, c->bytes) : c->from;
    if (to && from)
        memcpy(to, from, c->bytes);
}

static bool is_valid_end(const void *pointer, size_t bytes, bool is_on_device)
{
    return is_on_device ? is_device_pointer(pointer) && find(on_device, pointer, bytes)
                        : !!find(pinned, pointer, bytes);
}

/* The real runtime takes pageable memory too, but may then block. */
cudaError_t copy_work(void *to, const void *from, size_t bytes, enum cudaMemcpyKind direction, work *out)
{
    bool within = direction == cudaMemcpyDeviceToDevice;
    copy c = {to, from, bytes, within || direction == cudaMemcpyHostToDevice,
              within || direction == cudaMemcpyDeviceToHost};
    if (!is_valid_end(to, bytes, c.to_device) || !is_valid_end(from, bytes, c.from_device))
        return refuse(cudaErrorInvalidValue, "each end of a copy must lie in this card's memory, or in pinned memory");
    *out = work_of(run_copy, &c, sizeof c);
    out->unit = within ? KERNELS : c.to_device ? UPLOADS : DOWNLOADS;
    out->seconds = within ? 2 * (double)bytes / H100.memory : (double)bytes / H100.bus;
    out->is_table = out->unit == UPLOADS && find(on_device, to, bytes)->size <= LARGEST_TABLE;
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    work what;
    CALL(copy_work(dst, src, count, kind, &what) == cudaSuccess ? submit(stream, what) : cudaErrorInvalidValue);
}
