#include "suites.h"

#include "../gpu/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool no_gpu;
static bool require_gpu;

static int usage(const char *program, const struct suite suites[], size_t count) {
    (void)fprintf(stderr,
                  "usage: %s [--require-gpu | --no-gpu] [SUITE]...\n"
                  "GPU memory is covered when every locale has a GPU. TEST_SEED seeds the model\n"
                  "suite, and TEST_TIMEOUT limits each test.\n"
                  "Suites:",
                  program);
    for (size_t i = 0; i < count; i++) {
        (void)fprintf(stderr, " %s", suites[i].name);
    }
    (void)fputc('\n', stderr);
    return EXIT_FAILURE;
}

static bool is_given(const char *word, int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], word) == 0) {
            return true;
        }
    }
    return false;
}

int suites_main(int argc, char **argv, const struct suite suites[], size_t count) {
    no_gpu = is_given("--no-gpu", argc, argv);
    require_gpu = is_given("--require-gpu", argc, argv);
    int named = 0;
    for (size_t i = 0; i < count; i++) {
        named += is_given(suites[i].name, argc, argv);
    }
    if (1 + (no_gpu || require_gpu) + named != argc) {
        return usage(argv[0], suites, count);
    }
    ends_start_job(no_gpu, require_gpu);
    for (size_t i = 0; i < count; i++) {
        if (named == 0 || is_given(suites[i].name, argc, argv)) {
            suites[i].run();
        }
    }
    ends_finish_job();
    return EXIT_SUCCESS;
}
