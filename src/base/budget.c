#include "base/budget.h"

#include "base/settings.h"
#include "base/util.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

static atomic_size_t used[BUDGETS];

size_t cm_budget_share(enum budget budget) {
    /* The last sixteenth is for the records that keep track of the buffers. */
    static const size_t sixteenths[BUDGETS] = {
        [BUDGET_LANES] = 6, [BUDGET_BATCHES] = 3, [BUDGET_CACHE] = 4, [BUDGET_SERVING] = 2};
    return cm_settings.buffer_limit / 16 * sixteenths[budget];
}

bool cm_budget_has(enum budget budget, size_t bytes) {
    return atomic_load_explicit(&used[budget], memory_order_relaxed) + bytes <=
           cm_budget_share(budget);
}

bool cm_budget_take(enum budget budget, size_t bytes) {
    size_t before = atomic_load_explicit(&used[budget], memory_order_relaxed);
    do {
        if (before + bytes > cm_budget_share(budget)) {
            return false;
        }
    } while (!atomic_compare_exchange_weak_explicit(&used[budget], &before, before + bytes,
                                                    memory_order_relaxed, memory_order_relaxed));
    return true;
}

void cm_budget_give(enum budget budget, size_t bytes) {
    atomic_fetch_sub_explicit(&used[budget], bytes, memory_order_relaxed);
}

/* ---- Buffers ---- */

/* Fewer sizes mean more reuse. */
#define SIZE_UNIT (4 * KIB)

struct spare {
    struct spare *next;
    size_t bytes;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct spare *spares[BUDGETS];
/* Spares included. */
static size_t mapped[BUDGETS];

static void unmap_spare(enum budget budget) {
    struct spare *const spare = spares[budget];
    spares[budget] = spare->next;
    mapped[budget] -= spare->bytes;
    munmap(spare, spare->bytes);
}

void *cm_buffer_get(enum budget budget, size_t bytes) {
    bytes = round_up(bytes, SIZE_UNIT);
    pthread_mutex_lock(&lock);
    struct spare **place = &spares[budget];
    while (*place != NULL && (*place)->bytes != bytes) {
        place = &(*place)->next;
    }
    void *buffer = *place;
    if (buffer != NULL) {
        *place = (*place)->next;
    } else {
        while (spares[budget] != NULL && mapped[budget] + bytes > cm_budget_share(budget)) {
            unmap_spare(budget);
        }
        buffer = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mapped[budget] += buffer != MAP_FAILED ? bytes : 0;
    }
    pthread_mutex_unlock(&lock);
    return buffer != MAP_FAILED ? buffer : NULL;
}

void cm_buffer_put(enum budget budget, void *buffer, size_t bytes) {
    struct spare *const spare = buffer;
    pthread_mutex_lock(&lock);
    *spare = (struct spare){spares[budget], round_up(bytes, SIZE_UNIT)};
    spares[budget] = spare;
    pthread_mutex_unlock(&lock);
}

void cm_buffers_close(void) {
    pthread_mutex_lock(&lock);
    for (enum budget budget = 0; budget < BUDGETS; budget++) {
        while (spares[budget] != NULL) {
            unmap_spare(budget);
        }
    }
    pthread_mutex_unlock(&lock);
}
