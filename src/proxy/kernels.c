#include "proxy/kernels.h"

#include "base/job.h"
#include "base/status.h"
#include "completion/failures.h"
#include "completion/fence.h"
#include "completion/handles.h"
#include "gpu/devices.h"
#include "proxy/catalogue.h"
#include "proxy/constants.h"
#include "proxy/proxy.h"

#include <pthread.h>

struct gpu {
    /* Stored last, with release. Fences read it without the lock. */
    _Atomic(struct proxy *) proxy;
    struct communication_state *state;
    atomic_bool is_used;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gpu gpus[MAX_GPUS];
/* One more than the highest device that has been attached. */
static atomic_int extent;
static bool is_detached;

static struct proxy *proxy_of(int device) {
    return atomic_load_explicit(&gpus[device].proxy, memory_order_acquire);
}

#define FOR_EACH_ATTACHED(device)                                                                  \
    for (int(device) = 0; (device) < atomic_load_explicit(&extent, memory_order_relaxed);          \
         (device)++)                                                                               \
        if (proxy_of(device) != NULL)

static void set_constants(int device, void *state, const struct ring *ring) {
    cm_constants_set(device, &(const struct communication_constants){
                                 .state = (uintptr_t)state,
                                 .here = (uint32_t)cm_job.here,
                                 .num_locales = (uint32_t)cm_job.size,
                                 .ring = (uintptr_t)ring->slots,
                                 .slots = ring->slot_count,
                                 .replies = (uintptr_t)ring->replies,
                                 .small_desks = ring->small_desks,
                                 .news = (uintptr_t)ring->news,
                                 .staging = (uintptr_t)ring->staging,
                                 .mailbox = (uintptr_t)cm_gpu_mailbox(device),
                                 .board = (uintptr_t)cm_gpu_board(device),
                                 .timeout_ns = cm_settings.timeout_ns,
                             });
}

static comm_status_t attach(int device) {
    if (proxy_of(device) != NULL || !cm_constants_have_files() || is_detached) {
        return COMM_OK;
    }
    void *state = NULL;
    struct proxy *proxy = NULL;
    comm_status_t status =
        cm_gpu_status(cm_gpu()->allocate(device, sizeof(struct communication_state), &state),
                      "allocate the tables for kernels");
    if (status != COMM_OK) {
        return status;
    }
    if ((status = cm_gpu_zero(device, state, sizeof(struct communication_state))) != COMM_OK ||
        (status = cm_proxy_start(device, &proxy)) != COMM_OK) {
        goto release_state;
    }
    set_constants(device, state, cm_proxy_ring(proxy));
    if ((status = cm_catalogue_attach(device, state)) != COMM_OK) {
        goto stop_proxy;
    }
    gpus[device].state = state;
    if (device >= extent) {
        extent = device + 1;
    }
    atomic_store_explicit(&gpus[device].proxy, proxy, memory_order_release);
    return COMM_OK;

stop_proxy:
    cm_constants_set(device, NULL);
    cm_proxy_stop(proxy, true);
    cm_proxy_free(proxy);
release_state:
    cm_gpu()->release(device, state);
    return status;
}

comm_status_t cm_kernels_use(int device) {
    /* Pairs with the release below. */
    if (atomic_load_explicit(&gpus[device].is_used, memory_order_acquire)) {
        return COMM_OK;
    }
    pthread_mutex_lock(&lock);
    const comm_status_t status = attach(device);
    atomic_store_explicit(&gpus[device].is_used, status == COMM_OK, memory_order_release);
    pthread_mutex_unlock(&lock);
    return status;
}

comm_status_t cm_kernels_use_current(int *device) {
    comm_status_t status = cm_gpu_current_device(device);
    if (status == COMM_OK && (status = cm_gpu_prepare(*device)) == COMM_OK) {
        status = cm_kernels_use(*device);
    }
    return status;
}

comm_status_t communication_attach_gpu(const char *file, int32_t line) {
    int device = -1;
    const comm_status_t status = job_check_running();
    return cm_report((struct site){file, line},
                     status != COMM_OK ? status : cm_kernels_use_current(&device));
}

void communication_kernels_add_v1(communication_setter_t setter) {
    cm_gpu_guard();
    cm_constants_add_file(setter);
    pthread_mutex_lock(&lock);
    for (int device = 0; device < MAX_GPUS && job_state() == JOB_RUNNING; device++) {
        gpus[device].is_used =
            gpus[device].is_used && cm_report((struct site){0}, attach(device)) == COMM_OK;
    }
    pthread_mutex_unlock(&lock);
}

void communication_kernels_remove_v1(communication_setter_t setter) {
    /* Another thread may have held the lock at the fork. */
    if (job_state() != JOB_FORKED) {
        cm_constants_remove_file(setter);
    }
}

static void catch_up(void) {
    FOR_EACH_ATTACHED(device) {
        cm_proxy_catch_up(proxy_of(device));
    }
}

static void keep_failure(struct site site, comm_status_t status) {
    cm_keep_failure(site, status, cm_failures_thread());
}

void cm_kernels_open(void) {
    cm_on_deputy_failure(keep_failure);
    cm_catalogue_open();
    cm_fence_on_start(catch_up);
}

void cm_kernels_wait(void) {
    FOR_EACH_ATTACHED(device) {
        cm_gpu()->device_wait(device);
    }
}

void cm_kernels_detach(void) {
    pthread_mutex_lock(&lock);
    is_detached = true;
    FOR_EACH_ATTACHED(device) {
        cm_constants_set(device, NULL);
        cm_proxy_stop(proxy_of(device), false);
    }
    cm_catalogue_detach_all();
    pthread_mutex_unlock(&lock);
}

void cm_kernels_close(void) {
    FOR_EACH_ATTACHED(device) {
        cm_proxy_free(atomic_exchange(&gpus[device].proxy, NULL));
        cm_gpu()->release(device, gpus[device].state);
    }
}

void cm_kernels_abandon(void) {
    FOR_EACH_ATTACHED(device) {
        cm_proxy_stop(proxy_of(device), true);
    }
}
