/* What registers.sh measures. */
#include <hip/hip_runtime.h>

#include <communication/device.h>

extern "C" __global__ void one_copy(long *dst, long *src) {
    comm_copy(dst, src, 1, 0);
}
