#include "gpu/devices.h"

#include <pthread.h>
#include <stdatomic.h>

struct device {
    atomic_bool prepared;
    _Atomic(uint64_t) connected;
    /* The last one is for zeroing. */
    struct gpu_queue *queues[QUEUES_PER_GPU + 1];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct device devices[MAX_GPUS];
static atomic_int home = -1;
static void *staging;

static comm_status_t make_resources(int device) {
    if (staging == NULL) {
        void *pinned = NULL;
        const int error = cm_gpu()->allocate_pinned(device, STAGING_BYTES, &pinned);
        if (error != 0) {
            return cm_gpu_status(error, "pin staging memory");
        }
        staging = pinned;
        atomic_store_explicit(&home, device, memory_order_relaxed);
    }
    struct gpu_queue **const queues = devices[device].queues;
    for (size_t i = 0; i <= QUEUES_PER_GPU; i++) {
        struct gpu_queue *queue = queues[i];
        const int error = queue == NULL ? cm_gpu()->queue_create(device, &queue) : 0;
        if (error != 0) {
            return cm_gpu_status(error, "create a stream");
        }
        queues[i] = queue;
    }
    return COMM_OK;
}

comm_status_t cm_gpu_prepare(int device) {
    /* Pairs with the release below, which follows the making of the queues. */
    if (atomic_load_explicit(&devices[device].prepared, memory_order_acquire)) {
        return COMM_OK;
    }
    pthread_mutex_lock(&lock);
    const comm_status_t status = make_resources(device);
    atomic_store_explicit(&devices[device].prepared, status == COMM_OK, memory_order_release);
    pthread_mutex_unlock(&lock);
    return status;
}

void cm_gpu_connect(int device, int peer) {
    const uint64_t bit = UINT64_C(1) << peer;
    if ((atomic_load_explicit(&devices[device].connected, memory_order_relaxed) & bit) == 0 &&
        device != peer) {
        cm_gpu()->enable_peer(device, peer);
        cm_gpu()->enable_peer(peer, device);
        atomic_fetch_or_explicit(&devices[device].connected, bit, memory_order_relaxed);
    }
}

int cm_gpu_home(void) {
    return atomic_load_explicit(&home, memory_order_relaxed);
}

struct gpu_queue *cm_gpu_queue(int device, unsigned index) {
    return devices[device].queues[index];
}

char *cm_gpu_staging(void) {
    return staging;
}

comm_status_t cm_gpu_zero(int device, void *address, size_t bytes) {
    struct gpu_queue *const queue = devices[device].queues[QUEUES_PER_GPU];
    const int error = cm_gpu()->queue_zero(queue, address, bytes);
    return cm_gpu_status(error != 0 ? error : cm_gpu()->queue_wait(queue), "clear new memory");
}

void cm_gpu_close_devices(void) {
    for (size_t device = 0; device < MAX_GPUS; device++) {
        for (size_t i = 0; i <= QUEUES_PER_GPU; i++) {
            if (devices[device].queues[i] != NULL) {
                cm_gpu()->queue_destroy(devices[device].queues[i]);
            }
        }
    }
    if (staging != NULL) {
        cm_gpu()->release_pinned(cm_gpu_home(), staging);
    }
}
