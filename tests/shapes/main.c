/* Strided copies, gathers and scatters. Start it alone or under any launcher. */
#include "suites.h"

#include "../gpu/runtime.h"

#include <stdio.h>
#include <stdlib.h>

static bool no_gpu;
static bool require_gpu;

int main(int argc, char **argv) {
    const char *const option = argc == 2 ? argv[1] : "";
    if (strcmp(option, "--find-gpu") == 0) {
        puts(test_gpu_open() ? test_gpu_name() : "skipped: there is no GPU");
        return test_gpu_open() ? EXIT_SUCCESS : HARNESS_SKIPPED;
    }
    if (strcmp(option, "--lose-peer") == 0) {
        suite_loss();
        return EXIT_SUCCESS;
    }
    no_gpu = strcmp(option, "--no-gpu") == 0;
    require_gpu = strcmp(option, "--require-gpu") == 0;
    if (argc > 1 && !no_gpu && !require_gpu) {
        (void)fprintf(stderr,
                      "usage: %s [--require-gpu | --no-gpu | --find-gpu | --lose-peer]\n"
                      "TEST_SEED seeds the random shapes.\n",
                      argv[0]);
        return EXIT_FAILURE;
    }
    ends_start_job(no_gpu, require_gpu);
    suite_pairings();
    suite_edges();
    suite_messages();
    suite_refusals();
    ends_finish_job();
    return EXIT_SUCCESS;
}
