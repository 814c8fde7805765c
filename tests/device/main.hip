/* Start it alone or under any launcher; see usage(). */
#include "model.h"

#include <cstdio>
#include <cstdlib>

namespace {

struct named {
    const char *name;
    void (*run)();
};

/* Errors come last, since an old handle may be forgotten once anything has failed. */
const named SUITES[] = {
    {"addresses", suite_addresses},
    {"copies", suite_copies},
    {"words", suite_words},
    {"shapes", suite_shapes},
    {"atomics", suite_atomics},
    {"ordering", suite_ordering},
    {"signals", suite_signals},
    {"fences", suite_fences},
    {"queue", suite_queue},
    {"full-card", suite_full_card},
    {"first-launch", suite_first_launch},
    {"loading", suite_loading},
    {"errors", suite_errors},
    {"mishaps", suite_mishaps},
};
const named JOBS[] = {{"states", job_states},
                      {"timeouts", job_timeouts},
                      {"loss", job_loss},
                      {"starved-atomic", job_starved_atomic},
                      {"starved-gather", job_starved_gather},
                      {"starved-peer", job_starved_peer}};

int usage(const char *program) {
    fprintf(stderr,
            "usage: %s [SUITE]...\n"
            "       %s states | timeouts | loss | starved-atomic | starved-gather | starved-peer\n"
            "TEST_TIMEOUT limits each test. The last five need COMM_TIMEOUT.\n"
            "Suites:",
            program, program);
    for (const named &suite : SUITES) {
        fprintf(stderr, " %s", suite.name);
    }
    fputc('\n', stderr);
    return EXIT_FAILURE;
}

bool is_given(const char *word, int argc, char **argv) {
    return std::any_of(argv + 1, argv + argc,
                       [word](const char *argument) { return strcmp(argument, word) == 0; });
}

} // namespace

int main(int argc, char **argv) {
    for (const named &job : JOBS) {
        if (argc == 2 && is_given(job.name, argc, argv)) {
            job.run();
            return EXIT_SUCCESS;
        }
    }
    std::vector<named> chosen;
    for (const named &suite : SUITES) {
        if (argc == 1 || is_given(suite.name, argc, argv)) {
            chosen.push_back(suite);
        }
    }
    if (argc > 1 && chosen.size() + 1 != static_cast<size_t>(argc)) {
        return usage(argv[0]);
    }
    job_start(1);
    card_open();
    spaces_create();
    for (const named &suite : chosen) {
        suite.run();
    }
    spaces_destroy();
    card_close();
    REQUIRE_OK(comm_finalize());
    return EXIT_SUCCESS;
}
