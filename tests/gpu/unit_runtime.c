/* The calls of runtime.h, on which every test of a GPU route relies. */
#include "runtime.h"
#include "unit.h"

#include <stdlib.h>

START_TEST(bytes_travel_through_both_devices) {
    ck_assert(test_gpu_open());
    ck_assert_int_eq(test_gpu_count(), 2);
    ck_assert_str_eq(test_gpu_name(), "HIP: stand-in");

    static const char text[] = "there and back";
    char *const pinned = test_gpu_pinned_malloc(sizeof text);
    for (int device = 1; device >= 0; device--) {
        test_gpu_select(device);
        void *const on_device = test_gpu_malloc(sizeof text);
        hipPointerAttribute_t attributes;
        ASSERT_OK(hipPointerGetAttributes(&attributes, on_device));
        ck_assert_int_eq(attributes.device, device);

        char plain[sizeof text] = {0};
        pinned[0] = '\0';
        test_gpu_copy(on_device, text, sizeof text);
        test_gpu_copy_async_wait(pinned, on_device, sizeof text);
        ck_assert_mem_eq(pinned, text, sizeof text);
        test_gpu_copy_async_wait(plain, on_device, sizeof text);
        ck_assert_mem_eq(plain, text, sizeof text);
        test_gpu_free(on_device);
    }
    test_gpu_pinned_free(pinned);
}
END_TEST

START_TEST(no_runtime_is_touched_when_none_is_wanted) {
    setenv("COMM_GPU_RUNTIME", "none", 1);
    setenv("STANDIN_FORBID_START", "1", 1);
    ck_assert(!test_gpu_open());
}
END_TEST

void add_runtime_tests(Suite *suite) {
    TCase *const tests = tcase_create("runtime");
    tcase_add_test(tests, bytes_travel_through_both_devices);
    tcase_add_test(tests, no_runtime_is_touched_when_none_is_wanted);
    suite_add_tcase(suite, tests);
}
