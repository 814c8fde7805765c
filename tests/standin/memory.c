/* Allocating, registering and describing memory. */
#include "ranges.h"
#include "standin.h"
#include "store.h"
#include "streams.h"

#include <string.h>
#include <sys/mman.h>

#define GARBAGE 0xD5
/* Past its start a large allocation gets only patches of garbage, so that gigabytes which a test
 * never touches cost neither time nor memory. */
#define SOLID_GARBAGE_BYTES ((size_t)8 << 20)
#define PATCH_BYTES ((size_t)4096)
#define PATCH_STRIDE_BYTES ((size_t)4 << 20)

static void fill_with_garbage(char *contents, size_t bytes) {
    if (bytes <= SOLID_GARBAGE_BYTES) {
        memset(contents, GARBAGE, bytes);
        return;
    }
    memset(contents, GARBAGE, SOLID_GARBAGE_BYTES);
    for (size_t at = SOLID_GARBAGE_BYTES; at + PATCH_BYTES < bytes; at += PATCH_STRIDE_BYTES) {
        memset(contents + at, GARBAGE, PATCH_BYTES);
    }
    memset(contents + bytes - PATCH_BYTES, GARBAGE, PATCH_BYTES);
}

static bool map_host_memory(struct range *range) {
    range->base =
        mmap(NULL, range->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    range->contents = range->base;
    return range->base != MAP_FAILED;
}

static hipError_t allocate(void **address, size_t bytes, enum range_kind kind) {
    *address = NULL;
    if (bytes == 0) {
        return hipSuccess;
    }
    struct range range = {.kind = kind, .device = standin_current_device(), .bytes = bytes};
    if (!(kind == RANGE_DEVICE ? store_allocate(&range) : map_host_memory(&range))) {
        return standin_result(hipErrorOutOfMemory);
    }
    fill_with_garbage(range.contents, bytes);
    if (!ranges_add(&range)) {
        standin_abort("memory near %p was unmapped while registered", (void *)range.base);
    }
    *address = range.base;
    return hipSuccess;
}

hipError_t hipMalloc(void **ptr, size_t size) {
    STANDIN_ENTER();
    return allocate(ptr, size, RANGE_DEVICE);
}

hipError_t hipExtMallocWithFlags(void **ptr, size_t sizeBytes, unsigned int flags) {
    STANDIN_ENTER();
    if (flags != hipDeviceMallocDefault && flags != hipDeviceMallocFinegrained) {
        return standin_result(hipErrorInvalidValue);
    }
    return allocate(ptr, sizeBytes, RANGE_DEVICE);
}

hipError_t hipMallocManaged(void **dev_ptr, size_t size, unsigned int flags) {
    STANDIN_ENTER();
    (void)flags;
    return allocate(dev_ptr, size, RANGE_MANAGED);
}

hipError_t hipHostMalloc(void **ptr, size_t size, unsigned int flags) {
    STANDIN_ENTER();
    (void)flags;
    return allocate(ptr, size, RANGE_PINNED);
}

hipError_t hipFree(void *ptr) {
    STANDIN_ENTER();
    streams_finish_all();
    struct range range;
    if (ranges_take(ptr, RANGE_DEVICE, &range)) {
        store_release(&range);
    } else if (ranges_take(ptr, RANGE_MANAGED, &range)) {
        range_unmap(&range);
    } else if (ptr != NULL) {
        return standin_result(hipErrorInvalidValue);
    }
    return hipSuccess;
}

hipError_t hipHostFree(void *ptr) {
    STANDIN_ENTER();
    streams_finish_all();
    struct range range;
    if (ranges_take(ptr, RANGE_PINNED, &range)) {
        range_unmap(&range);
    } else if (ptr != NULL) {
        return standin_result(hipErrorInvalidValue);
    }
    return hipSuccess;
}

hipError_t hipHostRegister(void *hostPtr, size_t sizeBytes, unsigned int flags) {
    STANDIN_ENTER();
    (void)flags;
    if (hostPtr == NULL || sizeBytes == 0) {
        return standin_result(hipErrorInvalidValue);
    }
    const struct range range = {.kind = RANGE_REGISTERED,
                                .device = standin_current_device(),
                                .base = hostPtr,
                                .contents = hostPtr,
                                .bytes = sizeBytes};
    return standin_result(ranges_add(&range) ? hipSuccess : hipErrorHostMemoryAlreadyRegistered);
}

hipError_t hipHostGetDevicePointer(void **devPtr, void *hstPtr, unsigned int flags) {
    STANDIN_ENTER();
    struct range range;
    if (flags != 0 || !ranges_find(hstPtr, &range) || range_is_on_device(&range)) {
        return standin_result(hipErrorInvalidValue);
    }
    *devPtr = hstPtr;
    return hipSuccess;
}

hipError_t hipHostUnregister(void *hostPtr) {
    STANDIN_ENTER();
    streams_finish_all();
    struct range range;
    const bool registered = ranges_take(hostPtr, RANGE_REGISTERED, &range);
    return standin_result(registered ? hipSuccess : hipErrorHostMemoryNotRegistered);
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t *pbase, size_t *psize, hipDeviceptr_t dptr) {
    STANDIN_ENTER();
    struct range range;
    if (!ranges_find(dptr, &range)) {
        return standin_result(hipErrorNotFound);
    }
    *pbase = range.base;
    *psize = range.bytes;
    return hipSuccess;
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *ptr) {
    STANDIN_ENTER();
    struct range range;
    if (!ranges_find(ptr, &range)) {
#if HIP_VERSION_MAJOR >= 6
        if (ptr != NULL) {
            *attributes = (hipPointerAttribute_t){.type = hipMemoryTypeUnregistered,
                                                  .device = hipInvalidDeviceId};
            return hipSuccess;
        }
#endif
        return standin_result(hipErrorInvalidValue);
    }

    const bool on_host = !range_is_on_device(&range);
    *attributes = (hipPointerAttribute_t){.device = range.device,
                                          .devicePointer = (void *)ptr,
                                          .hostPointer = on_host ? (void *)ptr : NULL,
                                          .isManaged = range.kind == RANGE_MANAGED};
    const hipMemoryType type = on_host ? hipMemoryTypeHost : hipMemoryTypeDevice;
#if HIP_VERSION_MAJOR >= 6
    attributes->type = range.kind == RANGE_MANAGED ? hipMemoryTypeManaged : type;
#else
    attributes->memoryType = type;
#endif
    return hipSuccess;
}
