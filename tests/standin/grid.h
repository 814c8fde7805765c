/* What the stand-in exports to the emulator, which gives it a program's own kernels. */
#ifndef CM_TESTS_STANDIN_GRID_H
#define CM_TESTS_STANDIN_GRID_H

#include <hip/hip_runtime_api.h>

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STANDIN_BLOCK_THREADS 1024
#define STANDIN_SHARED_BYTES 65536

struct standin_grid {
    uint64_t blocks;
    /* Runs on a thread of the card, which has one for each resident block. */
    void (*run_block)(const struct standin_grid *grid, int device, uint64_t block);
    void (*release)(struct standin_grid *grid);
};

/* Queues the grid, which belongs to the stream from then on. With no blocks it is an error. */
void standin_launch(struct standin_grid *grid, hipStream_t stream);

int standin_wave_width(void);
uint64_t standin_hang_spins(void);

/* The bounds of the allocation or registration around `address`, if `device` can use it. */
bool standin_find_reachable(int device, const void *address, uintptr_t *first, uintptr_t *end);

/* To ThreadSanitizer, a word's address is the key for what is published through it to the whole
 * system. What only the GPU may rely on is published under this one. */
static inline void *standin_gpu_key(const volatile void *word) {
    return (char *)word + 1;
}

#ifdef __cplusplus
}
#endif

#endif
