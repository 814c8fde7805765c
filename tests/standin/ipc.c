/* Sharing device memory between processes. */
#include "ranges.h"
#include "standin.h"
#include "store.h"
#include "streams.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#define HANDLE_MAGIC 0x48495053U

struct handle {
    uint32_t magic;
    int device;
    size_t bytes;
    struct store_name name;
};

_Static_assert(sizeof(struct handle) <= sizeof(hipIpcMemHandle_t), "a handle fits HIP's");

struct import {
    LIST_ENTRY(import) link;
    struct store_name name;
    int file;
    const void *base;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, import) imports;

hipError_t hipIpcGetMemHandle(hipIpcMemHandle_t *handle, void *devPtr) {
    STANDIN_ENTER();
    if (standin_settings.refuse_export) {
        return standin_result(hipErrorNotSupported);
    }
    struct range range;
    if (!ranges_find(devPtr, &range) || range.kind != RANGE_DEVICE || range.base != devPtr) {
        return standin_result(hipErrorInvalidValue);
    }
    const struct handle exported = {.magic = HANDLE_MAGIC,
                                    .device = range.device,
                                    .bytes = range.bytes,
                                    .name = store_publish(&range)};
    memcpy(handle, &exported, sizeof exported);
    return hipSuccess;
}

static bool is_open(const struct store_name *name) {
    const struct import *import = NULL;
    LIST_FOREACH (import, &imports, link) {
        if (import->name.inode == name->inode && import->name.offset == name->offset) {
            return true;
        }
    }
    return false;
}

static hipError_t open_import(void **base, const struct handle *handle) {
    if (is_open(&handle->name)) {
        return hipErrorAlreadyMapped;
    }
    const int file = store_open(&handle->name);
    if (file < 0) {
        return hipErrorInvalidHandle;
    }
    struct range range = {.kind = RANGE_IMPORTED,
                          .device = standin_current_device(),
                          .bytes = handle->bytes,
                          .file_offset = handle->name.offset};
    struct import *const import = malloc(sizeof *import);
    if (import == NULL || !range_map(&range, file)) {
        free(import);
        close(file);
        return hipErrorOutOfMemory;
    }
    if (!ranges_add(&range)) {
        standin_abort("memory near %p was unmapped while registered", (void *)range.base);
    }
    *import = (struct import){.name = handle->name, .file = file, .base = range.base};
    LIST_INSERT_HEAD(&imports, import, link);
    *base = range.base;
    return hipSuccess;
}

hipError_t hipIpcOpenMemHandle(void **devPtr, hipIpcMemHandle_t handle, unsigned int flags) {
    STANDIN_ENTER();
    struct handle exported;
    memcpy(&exported, &handle, sizeof exported);
    if (standin_settings.refuse_open) {
        return standin_result(hipErrorNotSupported);
    }
    if (flags != hipIpcMemLazyEnablePeerAccess || exported.magic != HANDLE_MAGIC) {
        return standin_result(hipErrorInvalidValue);
    }
    if (exported.name.process == getpid()) {
        return standin_result(hipErrorInvalidContext);
    }
    if (exported.device != standin_current_device() && !standin_settings.peer_access) {
        return standin_result(hipErrorPeerAccessUnsupported);
    }
    pthread_mutex_lock(&lock);
    const hipError_t error = open_import(devPtr, &exported);
    pthread_mutex_unlock(&lock);
    return standin_result(error);
}

static hipError_t close_import(const void *base) {
    struct import *import = NULL;
    LIST_FOREACH (import, &imports, link) {
        struct range range;
        if (import->base == base && ranges_take(base, RANGE_IMPORTED, &range)) {
            range_unmap(&range);
            close(import->file);
            LIST_REMOVE(import, link);
            free(import);
            return hipSuccess;
        }
    }
    return hipErrorInvalidValue;
}

hipError_t hipIpcCloseMemHandle(void *devPtr) {
    STANDIN_ENTER();
    streams_finish_all();
    pthread_mutex_lock(&lock);
    const hipError_t error = close_import(devPtr);
    pthread_mutex_unlock(&lock);
    return standin_result(error);
}
