/* The GPU module's table. */
#include "wrap.h"

#include "gpu/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* hipErrorOutOfMemory, and its twin in CUDA. */
#define FAILURE 2

static const struct gpu_table *real;

#define STRIKES() fault_strikes(__func__, FAULT_GPU)

/* clang-format off */
#define PLAIN_ENTRIES(X)                                                                           \
    X(device_count, (int *count), (count))                                                         \
    X(current_device, (int *device), (device))                                                     \
    X(enable_peer, (int device, int peer), (device, peer))                                         \
    X(peer_abilities, (int device, int peer, bool *access, bool *atomics),                         \
      (device, peer, access, atomics))                                                             \
    X(card_of, (int device, uint32_t *card), (device, card))                                       \
    X(with_device, (int device, int (*call)(void *), void *context), (device, call, context))      \
    X(preload, (int device, void *function), (device, function))                                   \
    X(classify, (const void *address, enum gpu_memory *memory, int *device),                       \
      (address, memory, device))                                                                   \
    X(host_alias, (int device, void *address, void **alias), (device, address, alias))             \
    X(ipc_export, (int device, const void *address, struct gpu_ipc_handle *handle, size_t *offset, \
                   size_t *bytes), (device, address, handle, offset, bytes))                       \
    X(queue_copy, (struct gpu_queue *queue, void *dst, const void *src, size_t bytes),             \
      (queue, dst, src, bytes))                                                                    \
    X(queue_zero, (struct gpu_queue *queue, void *dst, size_t bytes), (queue, dst, bytes))         \
    X(queue_moves, (struct gpu_queue *queue, const struct communication_move *moves, size_t count),\
      (queue, moves, count))                                                                       \
    X(queue_shape, (struct gpu_queue *queue, const struct gpu_shape *shape), (queue, shape))       \
    X(queue_reduction, (struct gpu_queue *queue, const struct gpu_reduction *reduction),           \
      (queue, reduction))                                                                          \
    X(queue_helper, (struct gpu_queue *queue, const struct gpu_helper *helper), (queue, helper))   \
    X(stream_describe, (void *handle, struct gpu_stream *stream), (handle, stream))                \
    X(stream_copy, (const struct gpu_stream *stream, void *dst, const void *src, size_t bytes),    \
      (stream, dst, src, bytes))                                                                   \
    X(stream_shape, (const struct gpu_stream *stream, const struct gpu_shape *shape),              \
      (stream, shape))                                                                             \
    X(stream_gate, (const struct gpu_stream *stream, const struct gpu_gate *gate), (stream, gate))
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE(name, parameters, arguments)                                                        \
    static int name parameters {                                                                   \
        return STRIKES() ? FAILURE : real->name arguments;                                         \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
PLAIN_ENTRIES(DEFINE)

/* ---- A runtime tells of failed work once it has ended ---- */

static int device_wait(int device) {
    const int error = real->device_wait(device);
    return STRIKES() ? FAILURE : error;
}

static int queue_wait(struct gpu_queue *queue) {
    const int error = real->queue_wait(queue);
    return STRIKES() ? FAILURE : error;
}

static int queue_poll(struct gpu_queue *queue, bool *idle) {
    const int error = real->queue_poll(queue, idle);
    if (*idle && STRIKES()) {
        *idle = false;
        return FAILURE;
    }
    return error;
}

/* ---- What must be given back ---- */

#define RETURN_MADE(made, bytes, call)                                                             \
    const int error = STRIKES() ? FAILURE : (call);                                                \
    HOLD(HOLDING_GPU, error == 0 ? (made) : NULL, (bytes));                                        \
    return error

#define RETURN_RELEASED(made, call)                                                                \
    holdings_remove(HOLDING_GPU, (uintptr_t)(made));                                               \
    const int error = (call);                                                                      \
    return STRIKES() ? FAILURE : error

static int allocate(int device, size_t bytes, void **address) {
    *address = NULL;
    RETURN_MADE(*address, bytes, real->allocate(device, bytes, address));
}

static int release(int device, void *address) {
    RETURN_RELEASED(address, real->release(device, address));
}

static int allocate_pinned(int device, size_t bytes, void **address) {
    *address = NULL;
    RETURN_MADE(*address, bytes, real->allocate_pinned(device, bytes, address));
}

static int release_pinned(int device, void *address) {
    RETURN_RELEASED(address, real->release_pinned(device, address));
}

static int register_host(int device, void *address, size_t bytes, void **alias) {
    RETURN_MADE(address, bytes, real->register_host(device, address, bytes, alias));
}

static int unregister_host(int device, void *address) {
    RETURN_RELEASED(address, real->unregister_host(device, address));
}

static int ipc_open(int device, const struct gpu_ipc_handle *handle, void **base) {
    RETURN_MADE(*base, 0, real->ipc_open(device, handle, base));
}

static int ipc_close(int device, void *base) {
    RETURN_RELEASED(base, real->ipc_close(device, base));
}

static int queue_create(int device, struct gpu_queue **queue) {
    *queue = NULL;
    RETURN_MADE(*queue, 0, real->queue_create(device, queue));
}

static int queue_destroy(struct gpu_queue *queue) {
    RETURN_RELEASED(queue, real->queue_destroy(queue));
}

static void require_complete(const struct gpu_table *table) {
    for (size_t at = offsetof(struct gpu_table, error_text); at < sizeof *table;
         at += sizeof(void *)) {
        uintptr_t entry = 0;
        memcpy(&entry, (const char *)table + at, sizeof entry);
        if (entry == 0) {
            (void)fprintf(stderr, "the GPU table's entry at byte %zu needs a wrapper in %s\n", at,
                          __FILE__);
            abort();
        }
    }
}

void *wrap_gpu_table(const void *table) {
    static struct gpu_table wrapped;
    real = table;
#define ENTRY(name, parameters, arguments) .name = (name),
    wrapped = (struct gpu_table){.version = real->version,
                                 .error_text = real->error_text,
                                 .is_out_of_memory = real->is_out_of_memory,
                                 .queue_stream = real->queue_stream,
                                 .device_wait = device_wait,
                                 .queue_wait = queue_wait,
                                 .queue_poll = queue_poll,
                                 .allocate = allocate,
                                 .release = release,
                                 .allocate_pinned = allocate_pinned,
                                 .release_pinned = release_pinned,
                                 .register_host = register_host,
                                 .unregister_host = unregister_host,
                                 .ipc_open = ipc_open,
                                 .ipc_close = ipc_close,
                                 .queue_create = queue_create,
                                 .queue_destroy = queue_destroy,
                                 PLAIN_ENTRIES(ENTRY)};
    require_complete(&wrapped);
    return &wrapped;
}
