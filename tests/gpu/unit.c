#include "unit.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

const struct gpu_table *gpu;

static void assert_thread_undisturbed(void) {
    int device = -1;
    ASSERT_OK(hipGetDevice(&device));
    ck_assert_int_eq(device, 0);
    ASSERT_OK(hipGetLastError());
}

TCase *tidy_case(const char *name) {
    TCase *const tests = tcase_create(name);
    tcase_add_checked_fixture(tests, NULL, assert_thread_undisturbed);
    return tests;
}

int wait_for(struct gpu_queue *queue) {
    bool idle = false;
    int error = 0;
    while (error == 0 && !idle) {
        error = gpu->queue_poll(queue, &idle);
    }
    return error;
}

unsigned char *device_memory(int device, size_t bytes) {
    void *address = NULL;
    ASSERT_OK(gpu->allocate(device, bytes, &address));
    return address;
}

unsigned char *pinned_memory(size_t bytes) {
    void *address = NULL;
    ASSERT_OK(gpu->allocate_pinned(1, bytes, &address));
    return address;
}

unsigned char device_byte(const unsigned char *address) {
    unsigned char byte = 0;
    ASSERT_OK(hipMemcpy(&byte, address, 1, hipMemcpyDeviceToHost));
    return byte;
}

int main(void) {
    void *const module = dlopen("communication_hip.so", RTLD_NOW | RTLD_LOCAL);
    gpu = module != NULL ? dlsym(module, GPU_TABLE_SYMBOL) : NULL;
    if (gpu == NULL) {
        fprintf(stderr, "cannot load the HIP module: %s\n", dlerror());
        return EXIT_FAILURE;
    }

    Suite *const suite = suite_create("gpu");
    add_module_tests(suite);
    add_ipc_tests(suite);
    add_launch_tests(suite);
    add_standin_tests(suite);
    add_runtime_tests(suite);
    SRunner *const runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
