/* The entries of the GPU table, written in HIP. */
#include "../table.h"
#include "launch.h"
#include "platform.h"
#include "streams.h"
#include "vendor.h"
#include "visit.h"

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

static int peer_abilities(int device, int peer, bool *access, bool *atomics) {
    int possible = device == peer;
    int native = possible;
    hipError_t error = hipSuccess;
    if (device != peer) {
        error = hipDeviceCanAccessPeer(&possible, device, peer);
        if (error == hipSuccess && possible != 0) {
            error =
                hipDeviceGetP2PAttribute(&native, hipDevP2PAttrNativeAtomicSupported, device, peer);
        }
    }
    *access = possible != 0;
    *atomics = native != 0;
    return settle(error);
}

static int card_of(int device, uint32_t *card) {
    hipDeviceProp_t properties;
    const hipError_t error = hipGetDeviceProperties(&properties, device);
    if (error == hipSuccess) {
        *card = (uint32_t)properties.pciDomainID << 16 | (uint32_t)properties.pciBusID << 8 |
                (uint32_t)properties.pciDeviceID;
    }
    return settle(error);
}

static int with_device(int device, int (*call)(void *context), void *context) {
    struct visit visit;
    hipError_t error = enter_device(&visit, device);
    if (error == hipSuccess) {
        error = (hipError_t)call(context);
    }
    return leave(&visit, error);
}

static int synchronize(void *unused) {
    (void)unused;
    return (int)hipDeviceSynchronize();
}

static int device_wait(int device) {
    return with_device(device, synchronize, NULL);
}

static int load_module_of(void *function) {
    return (int)platform_load_module_of(function);
}

static int preload(int device, void *function) {
    return with_device(device, load_module_of, function);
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
        *memory = pointer.memory == PLATFORM_MANAGED ? GPU_MEMORY_MANAGED : GPU_MEMORY_DEVICE;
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

static int host_alias(int device, void *address, void **device_address) {
    struct visit visit;
    hipError_t error = enter_device(&visit, device);
    if (error == hipSuccess) {
        error = hipHostGetDevicePointer(device_address, address, 0);
    }
    return leave(&visit, error);
}

static int unregister_host(int device, void *address) {
    return release_with(hipHostUnregister, device, address);
}

static int register_host(int device, void *address, size_t bytes, void **device_address) {
    struct visit visit;
    hipError_t error = enter_device(&visit, device);
    if (error == hipSuccess) {
        error = hipHostRegister(address, bytes, hipHostRegisterMapped | hipHostRegisterPortable);
    }
    if (error == hipSuccess) {
        error = hipHostGetDevicePointer(device_address, address, 0);
        if (error != hipSuccess) {
            (void)settle(hipHostUnregister(address));
        }
    }
    return leave(&visit, error);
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
    hipError_t error = enter_context(&visit, queue->context);
    if (error == hipSuccess) {
        error = hipStreamDestroy(queue->stream);
        const hipError_t later = launch_checks_destroy(&queue->checks);
        error = error == hipSuccess ? later : error;
    }
    free(queue);
    return leave(&visit, error);
}

static void *queue_stream(struct gpu_queue *queue) {
    return queue->stream;
}

static int queue_copy(struct gpu_queue *queue, void *dst, const void *src, size_t bytes) {
    struct visit visit;
    hipError_t error = enter_context(&visit, queue->context);
    if (error == hipSuccess) {
        error = hipMemcpyAsync(dst, src, bytes, hipMemcpyDefault, queue->stream);
    }
    return leave(&visit, error);
}

static int queue_zero(struct gpu_queue *queue, void *dst, size_t bytes) {
    struct visit visit;
    hipError_t error = enter_context(&visit, queue->context);
    if (error == hipSuccess) {
        error = hipMemsetAsync(dst, 0, bytes, queue->stream);
    }
    return leave(&visit, error);
}

static int queue_moves(struct gpu_queue *queue, const struct communication_move *moves,
                       size_t count) {
    struct visit visit;
    hipError_t error = enter_context(&visit, queue->context);
    if (error == hipSuccess) {
        error = launch_moves(queue->stream, moves, count);
    }
    return leave(&visit, error);
}

static int queue_reduction(struct gpu_queue *queue, const struct gpu_reduction *reduction) {
    struct visit visit;
    hipError_t error = enter_context(&visit, queue->context);
    if (error == hipSuccess) {
        error = launch_reduction(queue->stream, reduction);
    }
    return leave(&visit, error);
}

static int queue_shape(struct gpu_queue *queue, const struct gpu_shape *shape) {
    struct visit visit;
    hipError_t error = enter_context(&visit, queue->context);
    if (error == hipSuccess) {
        error = launch_shape(queue->stream, &queue->checks, shape);
    }
    return leave(&visit, error);
}

static int queue_helper(struct gpu_queue *queue, const struct gpu_helper *helper) {
    struct visit visit;
    hipError_t error = enter_context(&visit, queue->context);
    if (error == hipSuccess) {
        error = launch_helper(queue->stream, helper);
    }
    return leave(&visit, error);
}

/* In the default mode, asking after any stream would ruin a capture that the program has begun. */
static hipError_t ask_after(hipError_t (*question)(hipStream_t), hipStream_t stream) {
    hipStreamCaptureMode mode = hipStreamCaptureModeRelaxed;
    const bool relaxed = settle(hipThreadExchangeStreamCaptureMode(&mode)) == 0;
    const hipError_t error = question(stream);
    if (relaxed) {
        (void)settle(hipThreadExchangeStreamCaptureMode(&mode));
    }
    return error;
}

static int queue_poll(struct gpu_queue *queue, bool *idle) {
    struct visit visit = {.previous = queue->context, .switched = false};
    hipError_t error =
        PLATFORM_POLL_NEEDS_CONTEXT ? enter_context(&visit, queue->context) : hipSuccess;
    if (error == hipSuccess) {
        error = ask_after(hipStreamQuery, queue->stream);
    }
    *idle = error == hipSuccess;
    const int result = leave(&visit, error);
    return error == hipErrorNotReady ? 0 : result;
}

static int queue_wait(struct gpu_queue *queue) {
    struct visit visit = {.previous = queue->context, .switched = false};
    hipError_t error =
        PLATFORM_POLL_NEEDS_CONTEXT ? enter_context(&visit, queue->context) : hipSuccess;
    if (error == hipSuccess) {
        error = ask_after(hipStreamSynchronize, queue->stream);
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
    .peer_abilities = peer_abilities,
    .card_of = card_of,
    .with_device = with_device,
    .device_wait = device_wait,
    .preload = preload,
    .classify = classify,
    .allocate = allocate,
    .release = release,
    .allocate_pinned = allocate_pinned,
    .release_pinned = release_pinned,
    .register_host = register_host,
    .host_alias = host_alias,
    .unregister_host = unregister_host,
    .ipc_export = ipc_export,
    .ipc_open = ipc_open,
    .ipc_close = ipc_close,
    .queue_create = queue_create,
    .queue_destroy = queue_destroy,
    .queue_stream = queue_stream,
    .queue_copy = queue_copy,
    .queue_zero = queue_zero,
    .queue_moves = queue_moves,
    .queue_shape = queue_shape,
    .queue_reduction = queue_reduction,
    .queue_helper = queue_helper,
    .queue_poll = queue_poll,
    .queue_wait = queue_wait,
    .stream_describe = stream_describe,
    .stream_copy = stream_copy,
    .stream_shape = stream_shape,
    .stream_gate = stream_gate,
};
