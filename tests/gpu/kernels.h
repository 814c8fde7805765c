/* Shared by the tests of the module's kernels, which use only its table and so run on any card.
 *
 * A test changes a copy of an arena on the CPU as the kernel should, and then compares every byte.
 */
#ifndef CM_TESTS_GPU_KERNELS_H
#define CM_TESTS_GPU_KERNELS_H

#include "../../src/gpu/table.h"

#include <check.h>

#define ASSERT_OK(call) ck_assert_int_eq(call, 0)

extern const struct gpu_table *gpu;
/* On device 0. */
extern struct gpu_queue *queue;

struct arena {
    uint64_t address;
    size_t bytes;
    /* What it should hold. */
    unsigned char *model;
};

/* Device or pinned memory, filled at random. */
struct arena arena_create(size_t bytes, bool pinned);
/* Gives the arena its model's contents. */
void arena_upload(const struct arena *arena);
/* Waits for the queue, asserts that the contents equal the model, and frees both. */
void arena_finish(const struct arena *arena);

void *pinned_create(size_t bytes);
void pinned_destroy(void *address);

/* The same sequence in every run. */
uint64_t random_bits(void);
uint64_t random_below(uint64_t limit);

void add_move_tests(TCase *tests);
void add_shape_tests(TCase *tests);

#endif
