/* With other.hip, a program that has kernels in two files. */
#include <hip/hip_runtime.h>

#include <communication/device.h>

#include <stdio.h>

void start_receiver(long *dst, const long *src, const uint64_t *signal);

static __global__ void send(long *dst, uint64_t *signal) {
    const long value = 42;
    comm_copy_signal(comm_on(dst, comm_here()), &value, 1, signal, 1, COMM_SIGNAL_SET, 0);
}

static bool copy_through_kernels() {
    long *const words = static_cast<long *>(comm_alloc(2, sizeof(long), COMM_GPU));
    uint64_t *const signal = static_cast<uint64_t *>(comm_alloc(1, sizeof(uint64_t), COMM_GPU));
    long result = 0;
    if (words == nullptr || signal == nullptr) {
        return false;
    }
    hipLaunchKernelGGL(send, 1, 1, 0, nullptr, words, signal);
    start_receiver(words + 1, words, signal);
    if (hipDeviceSynchronize() != hipSuccess || comm_copy(&result, words + 1, 1, 0) != COMM_OK) {
        return false;
    }
    printf("copied %ld\n", result);
    return true;
}

int main() {
    int devices = 0;
    if (comm_init() != COMM_OK) {
        return 1;
    }
    if (hipGetDeviceCount(&devices) != hipSuccess || devices == 0) {
        puts("there is no GPU");
    } else if (!copy_through_kernels()) {
        return 1;
    }
    return comm_finalize() == COMM_OK ? 0 : 1;
}
