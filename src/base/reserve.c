#include "base/reserve.h"

#include "base/util.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>

/* Room for all the pieces of peers' copies that may be served at once, and for their replies. */
#define RESERVE_BYTES (8 * MIB)
#define STEP_BYTES (128 * KIB)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *area;
/* Written under the lock, and read without it as a hint. */
static atomic_size_t held_bytes;
static unsigned borrowers;
static bool is_open;

static void unmap(void) {
    const size_t bytes = atomic_exchange_explicit(&held_bytes, 0, memory_order_relaxed);
    if (bytes > 0) {
        munmap(area, bytes);
    }
}

/* It is writable, so that it counts under ulimit -d and strict overcommit as well as ulimit -v. */
static bool replace_with(size_t bytes) {
    void *const fresh =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fresh == MAP_FAILED) {
        return false;
    }
    unmap();
    area = fresh;
    atomic_store_explicit(&held_bytes, bytes, memory_order_relaxed);
    return true;
}

static bool is_wanted(void) {
    return is_open && borrowers == 0;
}

static void take_what_there_is(void) {
    size_t bytes = is_wanted() ? RESERVE_BYTES : 0;
    while (bytes > 0 && !replace_with(bytes)) {
        bytes -= STEP_BYTES;
    }
}

void cm_reserve_open(void) {
    pthread_mutex_lock(&lock);
    is_open = true;
    take_what_there_is();
    pthread_mutex_unlock(&lock);
}

void cm_reserve_top_up(void) {
    if (atomic_load_explicit(&held_bytes, memory_order_relaxed) < RESERVE_BYTES) {
        pthread_mutex_lock(&lock);
        if (is_wanted()) {
            replace_with(RESERVE_BYTES);
        }
        pthread_mutex_unlock(&lock);
    }
}

void cm_reserve_close(void) {
    pthread_mutex_lock(&lock);
    is_open = false;
    unmap();
    pthread_mutex_unlock(&lock);
}

void cm_reserve_release(void) {
    pthread_mutex_lock(&lock);
    borrowers++;
    unmap();
    pthread_mutex_unlock(&lock);
}

void cm_reserve_regain(void) {
    pthread_mutex_lock(&lock);
    borrowers--;
    take_what_there_is();
    pthread_mutex_unlock(&lock);
}
