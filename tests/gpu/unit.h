/* Shared by the unit tests of the HIP module and the stand-in. Each runs in a fresh process, where
 * the stand-in reads its settings at the first call. */
#ifndef CM_TESTS_GPU_UNIT_H
#define CM_TESTS_GPU_UNIT_H

#include "../../src/gpu/table.h"

#include <check.h>
#include <hip/hip_runtime_api.h>

#define ASSERT_OK(call) ck_assert_int_eq(call, 0)

/* The table of the real HIP module. */
extern const struct gpu_table *gpu;

/* A case whose tests must end on device 0, with no error left in the runtime. */
TCase *tidy_case(const char *name);

/* The result of the poll that ends the wait. */
int wait_for(struct gpu_queue *queue);
unsigned char *device_memory(int device, size_t bytes);
unsigned char *pinned_memory(size_t bytes);
unsigned char device_byte(const unsigned char *address);

void add_ipc_tests(Suite *suite);
void add_launch_tests(Suite *suite);
void add_module_tests(Suite *suite);
void add_runtime_tests(Suite *suite);
void add_standin_tests(Suite *suite);

#endif
