/* usage: kernels MODULE */
#include "kernels.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXIT_SKIPPED 77

const struct gpu_table *gpu;
struct gpu_queue *queue;

uint64_t random_bits(void) {
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return state ^ state >> 32;
}

uint64_t random_below(uint64_t limit) {
    return random_bits() % limit;
}

void *pinned_create(size_t bytes) {
    void *address = NULL;
    ASSERT_OK(gpu->allocate_pinned(0, bytes, &address));
    return address;
}

void pinned_destroy(void *address) {
    ASSERT_OK(gpu->release_pinned(0, address));
}

struct arena arena_create(size_t bytes, bool pinned) {
    void *address = NULL;
    ASSERT_OK((pinned ? gpu->allocate_pinned : gpu->allocate)(0, bytes, &address));
    const struct arena arena = {(uintptr_t)address, bytes, pinned_create(bytes)};
    for (size_t i = 0; i < bytes; i++) {
        arena.model[i] = (unsigned char)random_bits();
    }
    arena_upload(&arena);
    return arena;
}

void arena_upload(const struct arena *arena) {
    ASSERT_OK(gpu->queue_copy(queue, (void *)arena->address, arena->model, arena->bytes));
    ASSERT_OK(gpu->queue_wait(queue));
}

static void arena_download(const struct arena *arena) {
    /* A runtime may do a copy within the host's memory at once. */
    ASSERT_OK(gpu->queue_wait(queue));
    ASSERT_OK(gpu->queue_copy(queue, arena->model, (void *)arena->address, arena->bytes));
    ASSERT_OK(gpu->queue_wait(queue));
}

void arena_finish(const struct arena *arena) {
    const struct arena actual = {arena->address, arena->bytes, pinned_create(arena->bytes)};
    arena_download(&actual);
    for (size_t i = 0; i < arena->bytes; i++) {
        if (actual.model[i] != arena->model[i]) {
            ck_abort_msg("byte %zu is %#x, not %#x", i, actual.model[i], arena->model[i]);
        }
    }
    pinned_destroy(actual.model);
    pinned_destroy(arena->model);

    enum gpu_memory memory = GPU_MEMORY_PAGEABLE;
    int device = 0;
    void *const address = (void *)arena->address;
    ASSERT_OK(gpu->classify(address, &memory, &device));
    ASSERT_OK((memory == GPU_MEMORY_PINNED ? gpu->release_pinned : gpu->release)(0, address));
}

START_TEST(a_wait_ends_only_when_all_is_done) {
    const size_t bytes = (size_t)4 << 20;
    const struct arena arena = arena_create(bytes, false);
    unsigned char *const received = pinned_create(bytes);
    memset(received, 0, bytes);
    ASSERT_OK(gpu->queue_copy(queue, received, (void *)arena.address, bytes));
    ASSERT_OK(gpu->queue_wait(queue));
    ck_assert(memcmp(received, arena.model, bytes) == 0);

    bool idle = false;
    ASSERT_OK(gpu->queue_poll(queue, &idle));
    ck_assert(idle);
    pinned_destroy(received);
    arena_finish(&arena);
}
END_TEST

static void create_queue(void) {
    ASSERT_OK(gpu->queue_create(0, &queue));
}

static void destroy_queue(void) {
    ASSERT_OK(gpu->queue_destroy(queue));
}

int main(int argc, char **argv) {
    void *const module = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    gpu = module != NULL ? dlsym(module, GPU_TABLE_SYMBOL) : NULL;
    if (gpu == NULL) {
        fprintf(stderr, "%s\n", argc == 2 ? dlerror() : "usage: kernels MODULE");
        return EXIT_FAILURE;
    }
    int devices = 0;
    const int error = gpu->device_count(&devices);
    if (error != 0) {
        printf("skipped: %s\n", gpu->error_text(error));
        return EXIT_SKIPPED;
    }

    TCase *const tests = tcase_create("kernels");
    tcase_add_checked_fixture(tests, create_queue, destroy_queue);
    tcase_add_test(tests, a_wait_ends_only_when_all_is_done);
    add_move_tests(tests);
    add_shape_tests(tests);
    Suite *const suite = suite_create(argv[1]);
    suite_add_tcase(suite, tests);
    SRunner *const runner = srunner_create(suite);
    /* A runtime that has started does not survive a fork. */
    srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run_all(runner, CK_ENV);
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
