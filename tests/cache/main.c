/* Tests of the cache. Host memory needs a job whose locales reach each other by the network. */
#include "words.h"

#include "../gpu/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    void (*run)(void);
    bool only_by_name;
} SUITES[] = {
    {"messages", suite_messages, false},
    {"edges", suite_edges, false},
    {"freshness", suite_freshness, false},
    {"tearing", suite_tearing, false},
    {"on", suite_on, true},
    {"never", suite_never, true},
    {"small", suite_small, true},
    {"crowded", suite_crowded, true},
    {"mapped", suite_mapped, true},
};

static int usage(const char *program) {
    (void)fprintf(stderr, "usage: %s host|gpu [SUITE]\n       %s --find-gpu\nSuites:", program,
                  program);
    for (size_t i = 0; i < COUNT_OF(SUITES); i++) {
        (void)fprintf(stderr, " %s", SUITES[i].name);
    }
    (void)fputc('\n', stderr);
    return EXIT_FAILURE;
}

static bool is_chosen(size_t suite, const char *name) {
    return name ? strcmp(name, SUITES[suite].name) == 0 : !SUITES[suite].only_by_name;
}

START_TEST(the_job_starts) {
    job_start(2);
    ck_assert_msg(words_memory == COMM_HOST || test_gpu_open(), "there is no GPU");
}
END_TEST

START_TEST(the_job_ends_with_fetches_under_way) {
    const struct words words = words_create(512 * PAGE_WORDS);
    ck_assert_int_eq(comm_prefetch(words.far, words.count), COMM_OK);
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--find-gpu") == 0) {
        const bool found = test_gpu_open();
        puts(found ? test_gpu_name() : "skipped: there is no GPU");
        return found ? EXIT_SUCCESS : HARNESS_SKIPPED;
    }
    bool any = false;
    for (size_t i = 0; i < COUNT_OF(SUITES) && (argc == 2 || argc == 3); i++) {
        any |= is_chosen(i, argv[2]);
    }
    if (!any || (strcmp(argv[1], "host") != 0 && strcmp(argv[1], "gpu") != 0)) {
        return usage(argv[0]);
    }
    words_memory = strcmp(argv[1], "gpu") == 0 ? COMM_GPU : COMM_HOST;
    harness_run_together(the_job_starts);
    for (size_t i = 0; i < COUNT_OF(SUITES); i++) {
        if (is_chosen(i, argv[2])) {
            SUITES[i].run();
        }
    }
    harness_run(the_job_ends_with_fetches_under_way);
    return EXIT_SUCCESS;
}
