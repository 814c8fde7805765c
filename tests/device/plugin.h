/* A shared library with a kernel of its own, for opening after init. */
#ifndef TESTS_DEVICE_PLUGIN_H
#define TESTS_DEVICE_PLUGIN_H

#include <hip/hip_runtime.h>

#include <communication/abi.h>

/* Queues a kernel that puts `value` plus its locale's number, and stores the status. */
extern "C" void plugin_put(hipStream_t stream, uint64_t *dst, uint64_t value,
                           comm_status_t *status);

#endif
