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

START_TEST(the_job_starts) {
    job_start(1);
    const bool found = !options.no_gpu && test_gpu_open();
    ck_assert_msg(found || !options.require_gpu, "there is no GPU");
    if (found) {
        test_gpu_select(ends_device());
    }
    const bool gpu = job_everywhere(found);
    ends_create(gpu);
    if (comm_here() == 0) {
        printf("%d locale(s); GPU memory: %s\n", comm_num_locales(),
               gpu ? test_gpu_name() : "NOT COVERED");
    }
}
END_TEST

START_TEST(the_job_ends) {
    ends_destroy();
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--find-gpu") == 0) {
        return find_gpu();
    }
    for (int i = 1; i < argc; i++) {
        if (!parse(argv[i])) {
            return usage(argv[0]);
        }
    }
    harness_run_together(the_job_starts);
    for (size_t i = 0; i < COUNT_OF(SUITES); i++) {
        if (options.any_named ? options.named[i] : !SUITES[i].only_by_name) {
            SUITES[i].run();
        }
    }
    harness_run(the_job_ends);
    return EXIT_SUCCESS;
}
