#include "gpu/devices.h"

#include "base/settings.h"
#include "base/status.h"
#include "gpu/helper.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#define BOUNCE_BYTES (64 * KIB)
#define ZEROS_BYTES MIB

/* The queues that are never lent. */
enum {
    QUEUE_FOR_ZEROING = QUEUES_PER_GPU,
    QUEUE_FOR_WRITING,
    QUEUE_FOR_HELPERS,
    QUEUE_COUNT,
};

struct pinned_part {
    struct communication_mailbox mailbox;
    struct communication_move moves[MAILBOX_MOVES];
    struct gpu_gate_cell cells[GATE_CELLS];
    char bounce[BOUNCE_BYTES];
};

struct device {
    atomic_bool prepared;
    /* A bit for each peer: whether access has been asked for, and whether it was given. */
    _Atomic(uint64_t) connected;
    _Atomic(uint64_t) reached;
    struct gpu_queue *queues[QUEUE_COUNT];
    struct pinned_part *pinned;
    struct communication_board *board;
    /* For the bounce buffer. */
    pthread_mutex_t writing;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct device devices[MAX_GPUS];
static atomic_int home = -1;
static atomic_bool guarded;
/* ZEROS_BYTES of zeros follow it. */
static char *staging;

static comm_status_t make_staging(int device) {
    void *pinned = NULL;
    const int error = cm_gpu()->allocate_pinned(device, STAGING_BYTES + ZEROS_BYTES, &pinned);
    if (error == 0) {
        staging = pinned;
        memset(staging + STAGING_BYTES, 0, ZEROS_BYTES);
        atomic_store_explicit(&home, device, memory_order_relaxed);
    }
    return cm_gpu_status(error, "pin staging memory");
}

static comm_status_t make_queues(int device) {
    struct gpu_queue **const queues = devices[device].queues;
    int error = 0;
    for (size_t i = 0; i < QUEUE_COUNT && error == 0; i++) {
        error = queues[i] == NULL ? cm_gpu()->queue_create(device, &queues[i]) : 0;
    }
    return cm_gpu_status(error, "create a stream");
}

/* Unlike a fill, this needs no kernel. */
static int copy_zeros(struct gpu_queue *queue, char *address, size_t bytes) {
    int error = 0;
    for (size_t at = 0; at < bytes && error == 0; at += ZEROS_BYTES) {
        error = cm_gpu()->queue_copy(queue, address + at, staging + STAGING_BYTES,
                                     smaller(bytes - at, ZEROS_BYTES));
    }
    const int later = cm_gpu()->queue_wait(queue);
    return error != 0 ? error : later;
}

static comm_status_t make_mailbox(int device) {
    struct device *const own = &devices[device];
    void *address = NULL;
    int error = 0;
    if (own->pinned == NULL) {
        error = cm_gpu()->allocate_pinned(device, sizeof *own->pinned, &address);
        own->pinned = address;
        pthread_mutex_init(&own->writing, NULL);
    }
    if (error == 0 && own->board == NULL) {
        error = cm_gpu()->allocate(device, sizeof *own->board, &address);
        own->board = address;
    }
    if (error == 0) {
        memset(own->pinned, 0, sizeof *own->pinned);
        error = copy_zeros(own->queues[QUEUE_FOR_WRITING], (char *)own->board, sizeof *own->board);
    }
    return cm_gpu_status(error, cm_gpu_runtime() == GPU_RUNTIME_HIP
                                    ? "set up a mailbox in fine-grained memory (a PCIe card may "
                                      "need HSA_FORCE_FINE_GRAIN_PCIE=1)"
                                    : "set up a mailbox");
}

static comm_status_t make_resources(int device) {
    comm_status_t status = staging == NULL ? make_staging(device) : COMM_OK;
    if (status == COMM_OK) {
        status = make_queues(device);
    }
    return status == COMM_OK ? make_mailbox(device) : status;
}

bool cm_gpu_is_prepared(int device) {
    /* Pairs with the release in cm_gpu_prepare, which follows the making of the resources. */
    return atomic_load_explicit(&devices[device].prepared, memory_order_acquire);
}

comm_status_t cm_gpu_prepare(int device) {
    if (cm_gpu_is_prepared(device)) {
        return COMM_OK;
    }
    pthread_mutex_lock(&lock);
    const comm_status_t status = cm_gpu_is_prepared(device) ? COMM_OK : make_resources(device);
    atomic_store_explicit(&devices[device].prepared, status == COMM_OK, memory_order_release);
    pthread_mutex_unlock(&lock);
    return status;
}

void cm_gpu_guard(void) {
    atomic_store_explicit(&guarded, true, memory_order_relaxed);
}

bool cm_gpu_is_guarded(void) {
    return atomic_load_explicit(&guarded, memory_order_relaxed);
}

static void connect_one_way(int device, int peer) {
    const uint64_t bit = UINT64_C(1) << peer;
    bool access = false;
    bool atomics = false;
    if ((atomic_load_explicit(&devices[device].connected, memory_order_relaxed) & bit) != 0) {
        return;
    }
    if (cm_gpu()->enable_peer(device, peer) == 0 &&
        cm_gpu()->peer_abilities(device, peer, &access, &atomics) == 0 && access) {
        atomic_fetch_or_explicit(&devices[device].reached, bit, memory_order_relaxed);
    }
    atomic_fetch_or_explicit(&devices[device].connected, bit, memory_order_relaxed);
}

void cm_gpu_connect(int device, int peer) {
    if (device != peer) {
        connect_one_way(device, peer);
        connect_one_way(peer, device);
    }
}

bool cm_gpu_reaches(int device, int peer) {
    return (atomic_load_explicit(&devices[device].reached, memory_order_relaxed) >> peer & 1) != 0;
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

bool cm_gpu_is_staging(const void *address) {
    return (uintptr_t)address - (uintptr_t)staging < STAGING_BYTES;
}

struct gpu_queue *cm_gpu_helper_queue(int device) {
    return devices[device].queues[QUEUE_FOR_HELPERS];
}

struct communication_move *cm_gpu_moves(int device) {
    return devices[device].pinned->moves;
}

struct gpu_gate_cell *cm_gpu_gate_cells(int device) {
    return devices[device].pinned->cells;
}

struct communication_mailbox *cm_gpu_mailbox(int device) {
    return &devices[device].pinned->mailbox;
}

struct communication_board *cm_gpu_board(int device) {
    return devices[device].board;
}

comm_status_t cm_gpu_zero(int device, void *address, size_t bytes) {
    struct gpu_queue *const queue = devices[device].queues[QUEUE_FOR_ZEROING];
    if (cm_gpu_is_guarded()) {
        return cm_gpu_status(copy_zeros(queue, address, bytes), "clear new memory");
    }
    const int error = cm_gpu()->queue_zero(queue, address, bytes);
    return cm_gpu_status(error != 0 ? error : cm_gpu()->queue_wait(queue), "clear new memory");
}

comm_status_t cm_gpu_write(int device, void *dst, const void *src, size_t bytes) {
    struct device *const own = &devices[device];
    struct gpu_queue *const queue = own->queues[QUEUE_FOR_WRITING];
    int error = 0;
    pthread_mutex_lock(&own->writing);
    for (size_t at = 0; at < bytes && error == 0; at += BOUNCE_BYTES) {
        const size_t part = smaller(bytes - at, BOUNCE_BYTES);
        memcpy(own->pinned->bounce, (const char *)src + at, part);
        error = cm_gpu()->queue_copy(queue, (char *)dst + at, own->pinned->bounce, part);
        if (error == 0) {
            error = cm_gpu()->queue_wait(queue);
        }
    }
    pthread_mutex_unlock(&own->writing);
    return cm_gpu_status(error, "write to GPU memory");
}

void *cm_gpu_writing_stream(int device) {
    return cm_gpu()->queue_stream(devices[device].queues[QUEUE_FOR_WRITING]);
}

static void close_device(int device) {
    const struct device *const own = &devices[device];
    for (size_t i = 0; i < QUEUE_COUNT; i++) {
        if (own->queues[i] != NULL) {
            cm_gpu()->queue_destroy(own->queues[i]);
        }
    }
    if (own->board != NULL) {
        cm_gpu()->release(device, own->board);
    }
    if (own->pinned != NULL) {
        cm_gpu()->release_pinned(device, own->pinned);
    }
}

void cm_gpu_close_devices(void) {
    cm_helpers_close();
    for (int device = 0; device < MAX_GPUS; device++) {
        close_device(device);
    }
    if (staging != NULL) {
        cm_gpu()->release_pinned(cm_gpu_home(), staging);
    }
}

void cm_end_if_gpu_stalled(int device, uint64_t since) {
    const uint64_t limit_ns = 2 * cm_settings.timeout_ns + 2 * SECOND;
    if (cm_settings.timeout_ns != 0 && clock_ns() - since > limit_ns) {
        cm_set_reason(
            "GPU %d has run none of the library's work for %.1f s, as when a kernel fills it "
            "and does not wait in the library; raise COMM_TIMEOUT if it is only busy; ending "
            "the job",
            device, (double)limit_ns / SECOND);
        cm_fatal(cm_reason());
    }
}
