/* Settings, errors and devices. */
#include "standin.h"

#include "grid.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_DELAY_US 30
#define DEFAULT_RESIDENT_BLOCKS 4
#define MOST_RESIDENT_BLOCKS 1024
#define DEFAULT_HANG_SPINS 50000
/* The emulator's clock counts nanoseconds. */
#define CLOCK_KHZ 1000000

struct standin_settings standin_settings;

static bool start_forbidden;
static atomic_bool peer_enabled[STANDIN_DEVICES][STANDIN_DEVICES];
static atomic_long calls_served;
static _Thread_local int current_device;
static _Thread_local hipError_t last_error;

_Noreturn void standin_abort(const char *format, ...) {
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "HIP stand-in, process %d: %s\n", (int)getpid(), message);
    abort();
}

static const char *text_setting(const char *name) {
    const char *const text = getenv(name);
    return text != NULL ? text : "";
}

static uint64_t number_setting(const char *name, uint64_t otherwise) {
    const char *const text = text_setting(name);
    if (text[0] == '\0') {
        return otherwise;
    }
    char *end = NULL;
    errno = 0;
    const uint64_t number = strtoull(text, &end, 10);
    if (errno != 0 || *end != '\0' || text[0] == '-') {
        standin_abort("%s=%s is not a count", name, text);
    }
    return number;
}

static void read_settings(void) {
    const char *const refused = text_setting("STANDIN_REFUSE_IPC");
    const uint64_t width = number_setting("STANDIN_WAVE_WIDTH", 64);
    const uint64_t blocks = number_setting("STANDIN_RESIDENT_BLOCKS", DEFAULT_RESIDENT_BLOCKS);
    if (width != 32 && width != 64) {
        standin_abort("STANDIN_WAVE_WIDTH is neither 32 nor 64");
    }
    if (blocks == 0 || blocks > MOST_RESIDENT_BLOCKS) {
        standin_abort("STANDIN_RESIDENT_BLOCKS is not from 1 to %d", MOST_RESIDENT_BLOCKS);
    }
    standin_settings = (struct standin_settings){
        .refuse_export = strcmp(refused, "export") == 0,
        .refuse_open = strcmp(refused, "open") == 0,
        .claimed_devices = (int)number_setting("STANDIN_CLAIMED_DEVICES", STANDIN_DEVICES),
        .peer_access = number_setting("STANDIN_NO_PEER_ACCESS", 0) == 0,
        .failing_copy_bytes = number_setting("STANDIN_FAIL_COPY_BYTES", 0),
        .delay_ns = number_setting("STANDIN_COPY_DELAY_US", DEFAULT_DELAY_US) * 1000,
        .wave_width = (int)width,
        .resident_blocks = blocks,
        .lazy_loading = number_setting("STANDIN_LAZY_LOADING", 0) != 0,
        .hang_spins = number_setting("STANDIN_HANG_SPINS", DEFAULT_HANG_SPINS),
    };
    if (refused[0] != '\0' && !standin_settings.refuse_export && !standin_settings.refuse_open) {
        standin_abort("STANDIN_REFUSE_IPC=%s is neither export nor open", refused);
    }
    start_forbidden = number_setting("STANDIN_FORBID_START", 0) != 0;
}

void standin_enter(const char *call) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    if (start_forbidden) {
        standin_abort("%s was called under STANDIN_FORBID_START", call);
    }
}

hipError_t standin_result(hipError_t error) {
    /* Before HIP 7 "not ready" is recorded, and from then on it spares an earlier error. Doing both
     * catches a caller who gets either wrong. */
    if (error != hipSuccess && (error != hipErrorNotReady || last_error == hipSuccess)) {
        last_error = error;
    }
    return error;
}

pthread_t standin_start_thread(void *(*run)(void *), void *argument) {
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, argument) != 0) {
        standin_abort("cannot start a thread");
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return thread;
}

uint64_t standin_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

int standin_current_device(void) {
    return current_device;
}

bool standin_reaches(int device, int owner) {
    return device == owner ||
           atomic_load_explicit(&peer_enabled[device][owner], memory_order_relaxed);
}

void standin_count_call(void) {
    atomic_fetch_add_explicit(&calls_served, 1, memory_order_relaxed);
}

long standin_calls_served(void) {
    return atomic_load_explicit(&calls_served, memory_order_relaxed);
}

static bool is_device(int device) {
    return device >= 0 && device < STANDIN_DEVICES;
}

hipError_t hipGetLastError(void) {
    STANDIN_ENTER();
    const hipError_t error = last_error;
    last_error = hipSuccess;
    return error;
}

hipError_t hipPeekAtLastError(void) {
    STANDIN_ENTER();
    return last_error;
}

const char *hipGetErrorString(hipError_t hipError) {
    STANDIN_ENTER();
    switch (hipError) {
    case hipSuccess:
        return "no error";
    case hipErrorInvalidValue:
        return "invalid argument";
    case hipErrorOutOfMemory:
        return "out of memory";
    case hipErrorInvalidConfiguration:
        return "invalid launch configuration";
    case hipErrorInvalidDevice:
        return "no such device";
    case hipErrorInvalidContext:
        return "the handle is this process's own";
    case hipErrorInvalidHandle:
        return "invalid handle";
    case hipErrorAlreadyMapped:
        return "the handle is already open";
    case hipErrorNotFound:
        return "no such allocation";
    case hipErrorNotReady:
        return "not ready";
    case hipErrorNotSupported:
        return "operation not supported";
    case hipErrorIllegalAddress:
        return "illegal memory access";
    case hipErrorPeerAccessUnsupported:
        return "peer access is not supported";
    case hipErrorPeerAccessAlreadyEnabled:
        return "peer access is already enabled";
    case hipErrorHostMemoryAlreadyRegistered:
        return "host memory is already registered";
    case hipErrorHostMemoryNotRegistered:
        return "host memory is not registered";
    default:
        return "unknown error";
    }
}

hipError_t hipGetDeviceCount(int *count) {
    STANDIN_ENTER();
    *count = standin_settings.claimed_devices;
    return hipSuccess;
}

hipError_t hipGetDevice(int *deviceId) {
    STANDIN_ENTER();
    *deviceId = current_device;
    return hipSuccess;
}

hipError_t hipSetDevice(int deviceId) {
    STANDIN_ENTER();
    if (!is_device(deviceId)) {
        return standin_result(hipErrorInvalidDevice);
    }
    current_device = deviceId;
    return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *prop, int deviceId) {
    STANDIN_ENTER();
    if (!is_device(deviceId)) {
        return standin_result(hipErrorInvalidDevice);
    }
    *prop = (hipDeviceProp_t){.name = "stand-in",
                              .pciBusID = deviceId + 1,
                              .warpSize = standin_settings.wave_width,
                              .multiProcessorCount = (int)standin_settings.resident_blocks,
                              .maxThreadsPerBlock = STANDIN_BLOCK_THREADS,
                              .maxThreadsPerMultiProcessor = STANDIN_BLOCK_THREADS,
                              .sharedMemPerBlock = STANDIN_SHARED_BYTES,
                              .clockRate = CLOCK_KHZ};
    return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int *pi, hipDeviceAttribute_t attr, int deviceId) {
    hipDeviceProp_t properties;
    const hipError_t error = hipGetDeviceProperties(&properties, deviceId);
    if (error != hipSuccess) {
        return error;
    }
    switch (attr) {
    case hipDeviceAttributeWarpSize:
        *pi = properties.warpSize;
        return hipSuccess;
    case hipDeviceAttributeMultiprocessorCount:
        *pi = properties.multiProcessorCount;
        return hipSuccess;
    case hipDeviceAttributeMaxThreadsPerBlock:
        *pi = properties.maxThreadsPerBlock;
        return hipSuccess;
    case hipDeviceAttributeClockRate:
        *pi = properties.clockRate;
        return hipSuccess;
    default:
        return standin_result(hipErrorInvalidValue);
    }
}

hipError_t hipDeviceCanAccessPeer(int *canAccessPeer, int deviceId, int peerDeviceId) {
    STANDIN_ENTER();
    if (!is_device(deviceId) || !is_device(peerDeviceId)) {
        return standin_result(hipErrorInvalidDevice);
    }
    *canAccessPeer = standin_settings.peer_access && deviceId != peerDeviceId;
    return hipSuccess;
}

hipError_t hipDeviceGetP2PAttribute(int *value, hipDeviceP2PAttr attr, int srcDevice,
                                    int dstDevice) {
    STANDIN_ENTER();
    if (attr != hipDevP2PAttrNativeAtomicSupported) {
        return standin_result(hipErrorInvalidValue);
    }
    return hipDeviceCanAccessPeer(value, srcDevice, dstDevice);
}

hipError_t hipDeviceEnablePeerAccess(int peerDeviceId, unsigned int flags) {
    STANDIN_ENTER();
    if (flags != 0) {
        return standin_result(hipErrorInvalidValue);
    }
    if (!is_device(peerDeviceId) || peerDeviceId == current_device) {
        return standin_result(hipErrorInvalidDevice);
    }
    if (!standin_settings.peer_access) {
        return standin_result(hipErrorPeerAccessUnsupported);
    }
    const bool already = atomic_exchange_explicit(&peer_enabled[current_device][peerDeviceId], true,
                                                  memory_order_relaxed);
    return standin_result(already ? hipErrorPeerAccessAlreadyEnabled : hipSuccess);
}
