/* The entries of the GPU table, written in HIP. */
#include "../table.h"
#include "launch.h"
#include "platform.h"
#include "vendor.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static_assert(sizeof(hipIpcMemHandle_t) == sizeof(struct gpu_ipc_handle),
              "a gpu_ipc_handle holds exactly one handle of the runtime");

struct gpu_queue {
    hipStream_t stream;
    platform_context context;
    struct launch_checks checks;
};

/* What leave() needs to give the thread its own device back. */
struct visit {
    platform_context previous;
    bool switched;
};

/* Keeps an error of ours from the program's hipGetLastError. Not every failure is recorded there,
 * so a different error is the program's and stays. */
static int settle(hipError_t error) {
    if (error != hipSuccess && hipPeekAtLastError() == error) {
        (void)hipGetLastError();
    }
    return (int)error;
}

static hipError_t enter_device(struct visit *visit, int device) {
    visit->switched = false;
    hipError_t error = platform_get_context(&visit->previous);
    if (error == hipSuccess) {
        error = hipSetDevice(device);
        visit->switched = error == hipSuccess;
    }
    return error;
}

static hipError_t enter_queue(struct visit *visit, const struct gpu_queue *queue) {
    visit->switched = false;
    hipError_t error = platform_get_context(&visit->previous);
    if (error == hipSuccess && visit->previous != queue->context) {
        error = platform_set_context(queue->context);
        visit->switched = error == hipSuccess;
    }
    return error;
}

/* Follows either way in, even a failed one. The result is that of the work, which has happened
 * whether or not the way back succeeds. */
static int leave(const struct visit *visit, hipError_t error) {
    const int result = settle(error);
    if (visit->switched) {
        (void)settle(platform_set_context(visit->previous));
    }
    return result;
}

static const char *error_text(int error) {
    return hipGetErrorString((hipError_t)error);
}

static bool is_out_of_memory(int error) {
    return error == (int)hipErrorOutOfMemory;
}

static int device_count(int *count) {
    *count = 0;
    const hipError_t error = hipGetDeviceCount(count);
    return error == hipSuccess && *count == 0 ? (int)hipErrorNoDevice : settle(error);
}

static int current_device(int *device) {
    return settle(platform_current_device(device));
}

static int enable_peer(int device, int peer) {
    int possible = 0;
    hipError_t error =
        device == peer ? hipSuccess : hipDeviceCanAccessPeer(&possible, device, peer);
    if (error != hipSuccess || possible == 0) {
        return settle(error);
    }

    struct visit visit;
    error = enter_device(&visit, device);
    if (error == hipSuccess) {
        error = hipDeviceEnablePeerAccess(peer, 0);
    }
    const int result = leave(&visit, error);
    const bool harmless =
        error == hipErrorPeerAccessAlreadyEnabled || error == hipErrorPeerAccessUnsupported;
    return harmless ? 0 : result;
}

static int classify(const void *address, enum gpu_memory *memory, int *device) {
    struct platform_pointer pointer;
    const hipError_t error = platform_describe(address, &pointer);
    const int result = settle(error);
    switch (pointer.memory) {
    case PLATFORM_UNKNOWN:
        *memory = GPU_MEMORY_PAGEABLE;
        break;
    case PLATFORM_PINNED:
        *memory = GPU_MEMORY_PINNED;
        break;
    case PLATFORM_DEVICE:
    case PLATFORM_MANAGED:
        *memory = GPU_MEMORY_DEVICE;
        /* Managed memory need not belong to any device. */
        *device = pointer.device < 0 ? 0 : pointer.device;
        break;
    }
    return error == hipErrorInvalidValue ? 0 : result;
}

static hipError_t allocate_coherent_pinned(size_t bytes, void **address) {
    /* Portable by itself would give coarse-grained memory. */
    return hipHostMalloc(address, bytes,
                         hipHostMallocCoherent | hipHostMallocMapped | hipHostMallocPortable);
}

static int allocate_with(hipError_t (*allocator)(size_t, void **), int device, size_t bytes,
                         void **address) {
    *address = NULL;
    struct visit visit;
    hipError_t error = enter_device(&visit, device);
    if (error == hipSuccess) {
        error = allocator(bytes, address);
    }
    /* Whatever the runtime says, no caller should get success without memory. */
    if (error == hipSuccess && *address == NULL && bytes != 0) {
        error = hipErrorOutOfMemory;
    }
    return leave(&visit, error);
}

static int release_with(hipError_t (*releaser)(void *), int device, void *address) {
    struct visit visit;
    hipError_t error = enter_device(&visit, device);
    if (error == hipSuccess) {
        error = releaser(address);
    }
    return leave(&visit, error);
}

static int allocate(int device, size_t bytes, void **address) {
    return allocate_with(platform_allocate, device, bytes, address);
}

static int release(int device, void *address) {
    return release_with(hipFree, device, address);
}

static int allocate_pinned(int device, size_t bytes, void **address) {
    return allocate_with(allocate_coherent_pinned, device, bytes, address);
}

static int release_pinned(int device, void *address) {
    return release_with(hipHostFree, device, address);
}

static hipError_t export_allocation(const void *address, struct gpu_ipc_handle *handle,
                                    size_t *offset, size_t *bytes) {
    struct platform_pointer pointer;
    hipError_t error = platform_describe(address, &pointer);
    if (error != hipSuccess) {
        return error;
    }
    if (pointer.memory != PLATFORM_DEVICE) {
        return pointer.memory == PLATFORM_MANAGED ? hipErrorNotSupported : hipErrorInvalidValue;
    }

    /* A runtime may accept an interior pointer and yet map the base, so only bases are exported. */
    void *base = NULL;
    error = platform_find_allocation(address, &base, bytes);
    if (error != hipSuccess) {
        return error;
    }

    /* The runtime fills only part of a handle, and all of it is sent to peers. */
    hipIpcMemHandle_t exported;
    memset(&exported, 0, sizeof exported);
    error = hipIpcGetMemHandle(&exported, base);
    memcpy(handle->bytes, &exported, sizeof exported);
    *offset = (size_t)((const char *)address - (const char *)base);
    return error;
}

static int ipc_export(int device, const void *address, struct gpu_ipc_handle *handle,
                      size_t *offset, size_t *bytes) {
    struct visit visit;
    hipError_t error = enter_device(&visit, device);
    if (error == hipSuccess) {
        error = export_allocation(address, handle, offset, bytes);
    }
    return leave(&visit, error);
}

static int ipc_open(int device, const struct gpu_ipc_handle *handle, void **base) {
    hipIpcMemHandle_t exported;
    memcpy(&exported, handle->bytes, sizeof exported);
    struct visit visit;
    hipError_t error = enter_device(&visit, device);
    if (error == hipSuccess) {
        error = hipIpcOpenMemHandle(base, exported, hipIpcMemLazyEnablePeerAccess);
    }
    return leave(&visit, error);
}

static int ipc_close(int device, void *base) {
    return release_with(hipIpcCloseMemHandle, device, base);
}

static hipError_t start_queue(struct gpu_queue *queue) {
    int lowest = 0;
    int highest = 0;
    hipError_t error = hipDeviceGetStreamPriorityRange(&lowest, &highest);
    if (error == hipSuccess) {
        error = platform_get_context(&queue->context);
    }
    if (error == hipSuccess) {
        error = launch_checks_create(&queue->checks);
    }
    if (error != hipSuccess) {
        return error;
    }
    /* A card that the kernels were not built for can still copy, and a launch reports the error. */
    (void)settle(launch_load_kernels());
    error = hipStreamCreateWithPriority(&queue->stream, hipStreamNonBlocking, highest);
    if (error != hipSuccess) {
        (void)settle(launch_checks_destroy(&queue->checks));
    }
    return error;
}

static int queue_create(int device, struct gpu_queue **queue) {
    *queue = (struct gpu_queue *)malloc(sizeof **queue);
    if (*queue == NULL) {
        return (int)hipErrorOutOfMemory;
    }
    struct visit visit;
    hipError_t error = enter_device(&visit, device);
    if (error == hipSuccess) {
        error = start_queue(*queue);
    }
    if (error != hipSuccess) {
        free(*queue);
        *queue = NULL;
    }
    return leave(&visit, error);
}

static int queue_destroy(struct gpu_queue *queue) {
    struct visit visit;
    hipError_t error = enter_queue(&visit, queue);
    if (error == hipSuccess) {
        error = hipStreamDestroy(queue->stream);
        const hipError_t later = launch_checks_destroy(&queue->checks);
        error = error == hipSuccess ? later : error;
    }
    free(queue);
    return leave(&visit, error);
}

static int queue_copy(struct gpu_queue *queue, void *dst, const void *src, size_t bytes) {
    struct visit visit;
    hipError_t error = enter_queue(&visit, queue);
    if (error == hipSuccess) {
        error = hipMemcpyAsync(dst, src, bytes, hipMemcpyDefault, queue->stream);
    }
    return leave(&visit, error);
}

static int queue_zero(struct gpu_queue *queue, void *dst, size_t bytes) {
    struct visit visit;
    hipError_t error = enter_queue(&visit, queue);
    if (error == hipSuccess) {
        error = hipMemsetAsync(dst, 0, bytes, queue->stream);
    }
    return leave(&visit, error);
}

static int queue_moves(struct gpu_queue *queue, const struct gpu_move *moves, size_t count) {
    struct visit visit;
    hipError_t error = enter_queue(&visit, queue);
    if (error == hipSuccess) {
        error = launch_moves(queue->stream, moves, count);
    }
    return leave(&visit, error);
}

static int queue_shape(struct gpu_queue *queue, const struct gpu_shape *shape) {
    struct visit visit;
    hipError_t error = enter_queue(&visit, queue);
    if (error == hipSuccess) {
        error = launch_shape(queue->stream, &queue->checks, shape);
    }
    return leave(&visit, error);
}

static int queue_poll(struct gpu_queue *queue, bool *idle) {
    struct visit visit = {.previous = queue->context, .switched = false};
    hipError_t error = PLATFORM_POLL_NEEDS_CONTEXT ? enter_queue(&visit, queue) : hipSuccess;
    if (error == hipSuccess) {
        error = hipStreamQuery(queue->stream);
    }
    *idle = error == hipSuccess;
    const int result = leave(&visit, error);
    return error == hipErrorNotReady ? 0 : result;
}

static int queue_wait(struct gpu_queue *queue) {
    struct visit visit = {.previous = queue->context, .switched = false};
    hipError_t error = PLATFORM_POLL_NEEDS_CONTEXT ? enter_queue(&visit, queue) : hipSuccess;
    if (error == hipSuccess) {
        error = hipStreamSynchronize(queue->stream);
    }
    return leave(&visit, error);
}

VENDOR_EXPORT const struct gpu_table communication_gpu_table = {
    .version = GPU_TABLE_VERSION,
    .error_text = error_text,
    .is_out_of_memory = is_out_of_memory,
    .device_count = device_count,
    .current_device = current_device,
    .enable_peer = enable_peer,
    .classify = classify,
    .allocate = allocate,
    .release = release,
    .allocate_pinned = allocate_pinned,
    .release_pinned = release_pinned,
    .ipc_export = ipc_export,
    .ipc_open = ipc_open,
    .ipc_close = ipc_close,
    .queue_create = queue_create,
    .queue_destroy = queue_destroy,
    .queue_copy = queue_copy,
    .queue_zero = queue_zero,
    .queue_moves = queue_moves,
    .queue_shape = queue_shape,
    .queue_poll = queue_poll,
    .queue_wait = queue_wait,
};
