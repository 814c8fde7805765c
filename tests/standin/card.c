#include "card.h"

#include "ranges.h"
#include "standin.h"
#include "streams.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

struct running_grid {
    STAILQ_ENTRY(running_grid) link;
    const struct standin_grid *grid;
    uint64_t started;
    uint64_t finished;
};

struct card {
    /* The grids of which some block has not started. */
    STAILQ_HEAD(, running_grid) waiting;
    pthread_cond_t offered;
    uint64_t threads;
    _Atomic(uint64_t) unfinished_blocks;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ended = PTHREAD_COND_INITIALIZER;
static struct card cards[STANDIN_DEVICES];

static uint64_t unfinished_blocks(int device) {
    return atomic_load_explicit(&cards[device].unfinished_blocks, memory_order_relaxed);
}

bool card_is_busy(int device) {
    return unfinished_blocks(device) > 0;
}

bool card_is_full(int device) {
    return unfinished_blocks(device) >= standin_settings.resident_blocks;
}

static void *run_multiprocessor(void *argument) {
    struct card *const card = argument;
    pthread_mutex_lock(&lock);
    for (;;) {
        struct running_grid *const running = STAILQ_FIRST(&card->waiting);
        if (running == NULL) {
            pthread_cond_wait(&card->offered, &lock);
            continue;
        }
        const uint64_t block = running->started++;
        if (running->started == running->grid->blocks) {
            STAILQ_REMOVE_HEAD(&card->waiting, link);
        }
        pthread_mutex_unlock(&lock);
        running->grid->run_block(running->grid, (int)(card - cards), block);
        if (atomic_fetch_sub_explicit(&card->unfinished_blocks, 1, memory_order_relaxed) ==
            standin_settings.resident_blocks) {
            streams_notice_room();
        }
        pthread_mutex_lock(&lock);
        if (++running->finished == running->grid->blocks) {
            pthread_cond_broadcast(&ended);
        }
    }
    return NULL;
}

void card_run(int device, struct standin_grid *grid) {
    struct card *const card = &cards[device];
    struct running_grid running = {.grid = grid};
    ranges_admit_kernel();
    pthread_mutex_lock(&lock);
    if (card->threads == 0) {
        STAILQ_INIT(&card->waiting);
        pthread_cond_init(&card->offered, NULL);
    }
    atomic_fetch_add_explicit(&card->unfinished_blocks, grid->blocks, memory_order_relaxed);
    STAILQ_INSERT_TAIL(&card->waiting, &running, link);
    for (uint64_t i = 0; i < grid->blocks && i < standin_settings.resident_blocks; i++) {
        if (card->threads < standin_settings.resident_blocks &&
            card->threads < unfinished_blocks(device)) {
            pthread_detach(standin_start_thread(run_multiprocessor, card));
            card->threads++;
        }
        pthread_cond_signal(&card->offered);
    }
    while (running.finished < grid->blocks) {
        pthread_cond_wait(&ended, &lock);
    }
    pthread_mutex_unlock(&lock);
    ranges_dismiss_kernel();
    grid->release(grid);
}

void standin_launch(struct standin_grid *grid, hipStream_t stream) {
    STANDIN_ENTER();
    if (grid->blocks == 0) {
        grid->release(grid);
        (void)standin_result(hipErrorInvalidConfiguration);
        return;
    }
    stream_submit(stream, &(struct work){.grid = grid});
}

int standin_wave_width(void) {
    STANDIN_ENTER();
    return standin_settings.wave_width;
}

uint64_t standin_hang_spins(void) {
    STANDIN_ENTER();
    return standin_settings.hang_spins;
}

bool standin_find_reachable(int device, const void *address, uintptr_t *first, uintptr_t *end) {
    struct range range;
    if (!ranges_find(address, &range) ||
        (range_is_on_device(&range) && !standin_reaches(device, range.device))) {
        return false;
    }
    *first = (uintptr_t)range.base;
    *end = *first + range.bytes;
    return true;
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, const void *f,
                                                        int blockSize, size_t dynSharedMemPerBlk) {
    STANDIN_ENTER();
    (void)f;
    *numBlocks = blockSize <= STANDIN_BLOCK_THREADS && dynSharedMemPerBlk <= STANDIN_SHARED_BYTES;
    return standin_result(blockSize > 0 ? hipSuccess : hipErrorInvalidValue);
}
