/* A kernel in a library that the program loads while it runs. */
#include "selftest.h"

static __global__ void mark(uint64_t *word) {
    __shared__ uint64_t cell;
    *word = machine::is_shared(&cell) && machine::constants().state == 0 ? 1 : 2;
}

extern "C" void run_late_kernel(uint64_t *word) {
    run(mark, 1, 1, word);
}
