/* What amd_fences.sh reads the instructions of. */
#include <hip/hip_runtime.h>

#include <communication/device.h>

__global__ void produce(long *dst, const long *src, size_t count, uint64_t *signal,
                        comm_signal_t how) {
    comm_copy_signal(dst, src, count, signal, 1, how, 0);
}

__global__ void consume(const uint64_t *signal) {
    comm_wait_until(signal, COMM_GE, 1);
}
