/* The other half of app.hip. */
#include <hip/hip_runtime.h>

#include <communication/device.h>

static __global__ void receive(long *dst, const long *src, const uint64_t *signal) {
    if (comm_wait_until(signal, COMM_EQ, 1) == COMM_OK) {
        comm_copy(dst, src, 1, 0);
    }
}

void start_receiver(long *dst, const long *src, const uint64_t *signal) {
    hipLaunchKernelGGL(receive, 1, 1, 0, nullptr, dst, src, signal);
}
