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

START_TEST(the_job_starts) {
    job_start(1);
    const bool found = !no_gpu && test_gpu_open();
    ck_assert_msg(found || !require_gpu, "there is no GPU");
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
    harness_run_together(the_job_starts);
    for (size_t i = 0; i < count; i++) {
        if (named == 0 || is_given(suites[i].name, argc, argv)) {
            suites[i].run();
        }
    }
    harness_run(the_job_ends);
    return EXIT_SUCCESS;
}
