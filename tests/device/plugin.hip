#include "plugin.h"

#include <communication/device.h>

static __global__ void put(uint64_t *dst, uint64_t value, comm_status_t *status) {
    value += static_cast<uint64_t>(comm_here());
    *status = comm_copy(dst, &value, 1, 0);
}

void plugin_put(hipStream_t stream, uint64_t *dst, uint64_t value, comm_status_t *status) {
    hipLaunchKernelGGL(put, dim3(1), dim3(1), 0, stream, dst, value, status);
}
