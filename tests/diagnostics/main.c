/* Run it with COMM_CHECK=on and two locales or more. */
#include "suites.h"

#include "../gpu/runtime.h"

#include <stdlib.h>

comm_memory_t memory_kind = COMM_HOST;

void require_message(const char *text, const char *file, int line) {
    if (strstr(comm_last_error(), text) == NULL) {
        harness_fail(file, line, "\"%s\" lacks \"%s\"", comm_last_error(), text);
    }
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--gpu") == 0) {
        REQUIRE(test_gpu_open(), "there is no GPU");
        memory_kind = COMM_GPU;
    }
    job_start(2);
    suite_bounds();
    suite_frees();
    suite_mismatches();
    suite_sources();
    suite_staleness();
    REQUIRE_OK(comm_finalize());
    return EXIT_SUCCESS;
}
