/* Settings, errors and cards. */
#include "tests/gpu/stand_in/machine.h"

#include "base/hash.h"

#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

machine_state machine;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int card;

static int64_t setting(const char *name, int64_t otherwise)
{
    const char *text = getenv(name);
    return text ? strtoll(text, NULL, 10) : otherwise;
}

stand_in_settings stand_in_defaults(void)
{
    return (stand_in_settings){.cards = setting("STAND_IN_CARDS", 2),
                               .driver = setting("STAND_IN_DRIVER", CUDART_VERSION),
                               .memory = setting("STAND_IN_MEMORY", (int64_t)2 << 30),
                               .first_card = setting("STAND_IN_FIRST_CARD", 0),
                               .slow_double = setting("STAND_IN_SLOW_DOUBLE", 0),
                               .kernel_error = setting("STAND_IN_KERNEL_ERROR", 0),
                               .taken = setting("STAND_IN_TAKEN", 0),
                               .seed = (uint64_t)setting("STAND_IN_SEED", 1),
                               .slowdown = setting("STAND_IN_SLOWDOWN", 0),
                               .failing_work = setting("STAND_IN_FAILING_WORK", 0)};
}

void stand_in_reset(stand_in_settings settings)
{
    pthread_mutex_lock(&lock);
    machine = (machine_state){.settings = settings, .counts.live_objects = machine.counts.live_objects};
    pthread_mutex_unlock(&lock);
}

stand_in_counts stand_in_count(void)
{
    pthread_mutex_lock(&lock);
    stand_in_counts counts = machine.counts;
    pthread_mutex_unlock(&lock);
    return counts;
}

__attribute__((constructor)) static void start(void)
{
    /* Tests open the device hundreds of times, and fresh pages would take most of their time. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    stand_in_reset(stand_in_defaults());
}

__attribute__((destructor)) static void report(void)
{
    const stand_in_counts *c = &machine.counts;
    if (!getenv("STAND_IN_REPORT"))
        return;
    fprintf(stderr, "stand-in: card %d, %lld products, %lld captures, %lld graph launches, %lld objects left\n", card,
            (long long)c->gemms, (long long)c->captures, (long long)c->graph_launches, (long long)c->live_objects);
    fprintf(stderr,
            "stand-in: %lld blocking waits; modelled busy seconds: %.4f kernels, %.4f uploads, %.4f downloads\n",
            (long long)c->host_waits, c->busy_seconds[KERNELS], c->busy_seconds[UPLOADS], c->busy_seconds[DOWNLOADS]);
}

uint64_t machine_random(void)
{
    return ql_random(&machine.settings.seed);
}

int current_card(void)
{
    return card;
}

void *checked(void *allocation)
{
    if (!allocation)
        abort();
    return allocation;
}

cudaError_t refuse(cudaError_t code, const char *rule)
{
    fprintf(stderr, "stand-in: %s\n", rule);
    return code;
}

void *grown(void *items, size_t length, size_t size)
{
    bool is_full = (length & (length - 1)) == 0; /* It doubles whenever the length is a power of two. */
    return is_full ? checked(realloc(items, (length ? 2 * length : 1) * size)) : items;
}

void lock_machine(void)
{
    pthread_mutex_lock(&lock);
}

cudaError_t enter(void)
{
    slow_thread(H100.call_seconds);
    lock_machine();
    if (machine.settings.driver / 1000 < CUDART_VERSION / 1000)
        return cudaErrorInsufficientDriver;
    if (machine.settings.cards == 0)
        return cudaErrorNoDevice;
    return ++machine.counts.calls == machine.settings.failing_call ? cudaErrorUnknown : machine.fault;
}

cudaError_t leave(cudaError_t code)
{
    pthread_mutex_unlock(&lock);
    return code;
}

cudaError_t cudaGetLastError(void)
{
    pthread_mutex_lock(&lock);
    return leave(machine.fault);
}

const char *cudaGetErrorString(cudaError_t error)
{
    return error == cudaErrorIllegalAddress ? "an illegal memory access" : "an error of the stand-in";
}

cudaError_t cudaDriverGetVersion(int *driverVersion)
{
    *driverVersion = (int)machine.settings.driver;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    CALL((*count = (int)machine.settings.cards, cudaSuccess));
}

static cudaError_t check_card(int device)
{
    return device >= 0 && device < machine.settings.cards ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t cudaSetDevice(int device)
{
    CALL(check_card(device) != cudaSuccess ? cudaErrorInvalidDevice : (card = device, cudaSuccess));
}

static cudaError_t describe(struct cudaDeviceProp *properties, int device)
{
    *properties = (struct cudaDeviceProp){.name = "Stand-in", .major = 8, .multiProcessorCount = 132};
    properties->pciBusID = 1 + (int)machine.settings.first_card + device;
    properties->uuid.bytes[0] = (char)properties->pciBusID;
    return check_card(device);
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device)
{
    CALL(describe(prop, device));
}

static cudaError_t find_attribute(int *value, enum cudaDeviceAttr attribute, int device)
{
    if (attribute == cudaDevAttrClockRate)
        *value = 1410000;
    else if (attribute == cudaDevAttrSingleToDoublePrecisionPerfRatio)
        *value = machine.settings.slow_double ? 64 : 2;
    else
        return refuse(cudaErrorInvalidValue, "an attribute that the stand-in does not know");
    return check_card(device);
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device)
{
    CALL(find_attribute(value, attr, device));
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func)
{
    *attr = (struct cudaFuncAttributes){0};
    CALL(func ? (cudaError_t)machine.settings.kernel_error : cudaErrorInvalidDeviceFunction);
}
