/* The conformance suite. Start it alone or under any launcher; see usage(). */
#include "suites.h"

#include "../gpu/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Handles come before refusals, since an old handle may be forgotten once anything has failed. */
static const struct {
    const char *name;
    void (*run)(void);
    bool only_by_name;
} SUITES[] = {
    {"teams", suite_teams, false},
    {"pairings", suite_pairings, false},
    {"sizes", suite_sizes, false},
    {"overlap", suite_overlap, false},
    {"completion", suite_completion, false},
    {"handles", suite_handles, false},
    {"threads", suite_threads, false},
    {"random", suite_random, false},
    {"addresses", suite_addresses, false},
    {"allocation", suite_allocation, false},
    {"exposure", suite_exposure, false},
    {"refusals", suite_refusals, false},
    {"large", suite_large, true},
};

static struct {
    bool no_gpu;
    bool require_gpu;
    bool any_named;
    bool named[COUNT_OF(SUITES)];
} options;

static int usage(const char *program) {
    (void)fprintf(stderr,
                  "usage: %s [--require-gpu | --no-gpu] [SUITE]...\n"
                  "       %s --find-gpu\n"
                  "GPU memory is covered when every locale has a GPU. TEST_SEED seeds the random\n"
                  "suite, and TEST_TIMEOUT limits each test. The large suite runs only if named.\n"
                  "Suites:",
                  program, program);
    for (size_t i = 0; i < COUNT_OF(SUITES); i++) {
        (void)fprintf(stderr, " %s", SUITES[i].name);
    }
    (void)fputc('\n', stderr);
    return EXIT_FAILURE;
}

static bool parse(const char *argument) {
    if (strcmp(argument, "--no-gpu") == 0) {
        options.no_gpu = true;
        return !options.require_gpu;
    }
    if (strcmp(argument, "--require-gpu") == 0) {
        options.require_gpu = true;
        return !options.no_gpu;
    }
    for (size_t i = 0; i < COUNT_OF(SUITES); i++) {
        if (strcmp(argument, SUITES[i].name) == 0) {
            options.named[i] = true;
            options.any_named = true;
            return true;
        }
    }
    return false;
}

static int find_gpu(void) {
    if (!test_gpu_open()) {
        puts("skipped: there is no GPU");
        return HARNESS_SKIPPED;
    }
    puts(test_gpu_name());
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--find-gpu") == 0) {
        return find_gpu();
    }
    for (int i = 1; i < argc; i++) {
        if (!parse(argv[i])) {
            return usage(argv[0]);
        }
    }
    ends_start_job(options.no_gpu, options.require_gpu);
    for (size_t i = 0; i < COUNT_OF(SUITES); i++) {
        if (options.any_named ? options.named[i] : !SUITES[i].only_by_name) {
            SUITES[i].run();
        }
    }
    ends_finish_job();
    return EXIT_SUCCESS;
}
