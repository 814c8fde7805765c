/* Runs a fuzz target without a fuzzer: on each seed, each start of it, and it with each byte in
 * turn set to values at the edges. An argument of N takes only every N-th of those changes. */
#include "target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned long stride = 1;
static unsigned long changes;
static unsigned long runs;

static void run_if_due(const uint8_t *input, size_t bytes) {
    if (changes++ % stride == 0) {
        target_run(input, bytes);
        runs++;
    }
}

static void sweep(const uint8_t *seed, size_t bytes) {
    uint8_t *const input = malloc(bytes);
    if (input == NULL) {
        abort();
    }
    target_run(memcpy(input, seed, bytes), bytes);
    for (size_t at = 0; at < bytes; at++) {
        const uint8_t kept = input[at];
        const uint8_t values[] = {
            0, 0x80, 0xff, (uint8_t)(kept + 1), (uint8_t)(kept - 1), (uint8_t)(kept + 8)};
        for (size_t i = 0; i < sizeof values; i++) {
            input[at] = values[i];
            run_if_due(input, bytes);
        }
        input[at] = kept;
        run_if_due(input, at);
    }
    free(input);
}

int main(int argc, char **argv) {
    stride = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
    target_open();
    target_seeds(sweep);
    target_close();
    printf("%lu inputs\n", runs);
    return runs > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
