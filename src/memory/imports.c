#include "memory/imports.h"

#include "base/status.h"
#include "gpu/devices.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

struct import {
    LIST_ENTRY(import) link;
    int32_t locale;
    /* The allocation's address in its owner identifies it; a handle's bytes need not. */
    uint64_t owner_base;
    void *base;
    int device;
    /* With none, it is being closed. */
    size_t users;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, import) imports = LIST_HEAD_INITIALIZER(imports);

static struct import *find(int32_t locale, const struct descriptor *descriptor) {
    struct import *import = NULL;
    LIST_FOREACH (import, &imports, link) {
        if (import->locale == locale &&
            import->owner_base == descriptor->address - descriptor->position) {
            break;
        }
    }
    return import;
}

static comm_status_t open_new(int32_t locale, const struct descriptor *descriptor,
                              struct import **result) {
    /* A device that we use anyway: each further one costs a context, of hundreds of megabytes. */
    int device = cm_gpu_home();
    comm_status_t status = device >= 0 ? COMM_OK : cm_gpu_current_device(&device);
    if (status == COMM_OK) {
        status = cm_gpu_prepare(device);
    }
    if (status != COMM_OK) {
        return status;
    }
    struct import *const import = calloc(1, sizeof *import);
    if (import == NULL) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory to record it");
    }
    status = cm_gpu_status(cm_gpu()->ipc_open(device, &descriptor->ipc, &import->base),
                           "open an IPC handle");
    if (status != COMM_OK) {
        free(import);
        return status;
    }
    import->locale = locale;
    import->owner_base = descriptor->address - descriptor->position;
    import->device = device;
    LIST_INSERT_HEAD(&imports, import, link);
    *result = import;
    return COMM_OK;
}

comm_status_t cm_import_open(int32_t locale, const struct descriptor *descriptor, char **address,
                             int *device) {
    pthread_mutex_lock(&lock);
    struct import *import = find(locale, descriptor);
    comm_status_t status = COMM_OK;
    if (import == NULL) {
        status = open_new(locale, descriptor, &import);
    } else if (import->users == 0) {
        status = IMPORT_BUSY;
    }
    if (status == COMM_OK && import != NULL) {
        import->users++;
        *address = (char *)import->base + descriptor->position;
        *device = import->device;
    }
    pthread_mutex_unlock(&lock);
    return status;
}

void cm_import_close(int32_t locale, const struct descriptor *descriptor) {
    pthread_mutex_lock(&lock);
    struct import *const import = find(locale, descriptor);
    if (import != NULL && --import->users == 0) {
        /* This waits for the program's kernels, which may be waiting for another import. */
        pthread_mutex_unlock(&lock);
        cm_gpu()->ipc_close(import->device, import->base);
        pthread_mutex_lock(&lock);
        LIST_REMOVE(import, link);
        free(import);
    }
    pthread_mutex_unlock(&lock);
}
