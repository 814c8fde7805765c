// A program with a kernel, which shows that the public headers survive both passes of hipcc and
// nvcc, and that either can link the library.
#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#endif

#include <communication.h>

__global__ void fill(int *words) {
    words[threadIdx.x] = 1;
}

int main() {
    if (comm_init() != COMM_OK)
        return 1;
    int *words = static_cast<int *>(comm_alloc(2, sizeof(int), COMM_GPU));
    fill<<<1, 1>>>(words);
    comm_copy(comm_on(words + 1, comm_here()), words, 1, 0);
    return comm_finalize() != COMM_OK;
}
