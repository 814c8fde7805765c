/* Checking copies and fills, and handing them to a stream. */
#include "ranges.h"
#include "standin.h"
#include "streams.h"

/* One end of a copy. */
struct end {
    char *contents;
    bool pageable;
    bool on_device;
};

/* False for a null pointer, and for a range that leaves its allocation. */
static bool resolve_end(struct end *end, const void *address, size_t bytes) {
    struct range range;
    if (!ranges_find(address, &range)) {
        *end = (struct end){.contents = (char *)address, .pageable = true};
        return address != NULL;
    }
    const size_t offset = (size_t)((const char *)address - range.base);
    *end =
        (struct end){.contents = range.contents + offset, .on_device = range_is_on_device(&range)};
    return bytes <= range.bytes - offset;
}

static bool suits_direction(hipMemcpyKind kind, const struct end *to, const struct end *from) {
    const bool to_host = kind == hipMemcpyHostToHost || kind == hipMemcpyDeviceToHost;
    const bool from_host = kind == hipMemcpyHostToHost || kind == hipMemcpyHostToDevice;
    return !(to_host && to->on_device) && !(from_host && from->on_device);
}

static hipError_t plan_copy(struct work *work, bool *pageable, void *dst, const void *src,
                            size_t bytes, hipMemcpyKind kind) {
    struct end to;
    struct end from;
    if (!resolve_end(&to, dst, bytes) || !resolve_end(&from, src, bytes) ||
        !suits_direction(kind, &to, &from)) {
        return hipErrorInvalidValue;
    }
    *work = (struct work){.dst = to.contents,
                          .src = from.contents,
                          .bytes = bytes,
                          .takes_multiprocessor = to.on_device && from.on_device};
    *pageable = to.pageable || from.pageable;
    standin_count_call();
    return hipSuccess;
}

static hipError_t plan_fill(struct work *work, void *dst, int value, size_t bytes) {
    struct end to;
    if (!resolve_end(&to, dst, bytes) || to.pageable) {
        return hipErrorInvalidValue;
    }
    *work = (struct work){.dst = to.contents,
                          .value = value,
                          .bytes = bytes,
                          .takes_multiprocessor = true,
                          .clears_device = to.on_device && value == 0};
    return hipSuccess;
}

static bool overlap(const void *first, const void *second, size_t bytes) {
    const uintptr_t a = (uintptr_t)first;
    const uintptr_t b = (uintptr_t)second;
    return (a < b ? b - a : a - b) < bytes;
}

hipError_t hipMemcpy(void *dst, const void *src, size_t sizeBytes, hipMemcpyKind kind) {
    STANDIN_ENTER();
    if (sizeBytes == 0) {
        return hipSuccess;
    }
    struct work work;
    bool pageable = false;
    const hipError_t error = plan_copy(&work, &pageable, dst, src, sizeBytes, kind);
    if (error == hipSuccess) {
        stream_perform(NULL, &work);
    }
    return standin_result(error);
}

hipError_t hipMemcpyAsync(void *dst, const void *src, size_t sizeBytes, hipMemcpyKind kind,
                          hipStream_t stream) {
    STANDIN_ENTER();
    if (sizeBytes == 0) {
        return hipSuccess;
    }
    struct work work;
    bool pageable = false;
    const hipError_t error = plan_copy(&work, &pageable, dst, src, sizeBytes, kind);
    if (error != hipSuccess) {
        return standin_result(error);
    }
    if (overlap(dst, src, sizeBytes)) {
        standin_abort("the ends of an asynchronous copy overlap: %zu bytes to %p from %p",
                      sizeBytes, dst, src);
    }
    if (pageable && stream_is_the_librarys(stream)) {
        standin_abort("an asynchronous copy touches pageable memory: %zu bytes to %p from %p",
                      sizeBytes, dst, src);
    }
    stream_require_own_device(stream);

    if (pageable) {
        stream_perform(stream, &work);
    } else {
        work.fails = sizeBytes == standin_settings.failing_copy_bytes;
        stream_submit(stream, &work);
    }
    return hipSuccess;
}

hipError_t hipMemset(void *dst, int value, size_t sizeBytes) {
    STANDIN_ENTER();
    if (sizeBytes == 0) {
        return hipSuccess;
    }
    struct work work;
    const hipError_t error = plan_fill(&work, dst, value, sizeBytes);
    if (error == hipSuccess) {
        stream_perform(NULL, &work);
    }
    return standin_result(error);
}

hipError_t hipMemsetAsync(void *dst, int value, size_t sizeBytes, hipStream_t stream) {
    STANDIN_ENTER();
    if (sizeBytes == 0) {
        return hipSuccess;
    }
    struct work work;
    const hipError_t error = plan_fill(&work, dst, value, sizeBytes);
    if (error == hipSuccess) {
        stream_require_own_device(stream);
        stream_submit(stream, &work);
    }
    return standin_result(error);
}
