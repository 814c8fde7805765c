/* Teams and collectives. Start it alone or under any launcher. */
#include "suites.h"

#include "../gpu/runtime.h"

#include <stdio.h>

static const struct {
    const char *name;
    void (*run)(void);
} suites[] = {{"sizes", suite_sizes},       {"types", suite_types},
              {"teams", suite_teams},       {"pending", suite_pending},
              {"refusals", suite_refusals}, {"mixed", suite_mixed},
              {"streams", suite_streams},   {"checked-streams", suite_checked_streams},
              {"large", suite_large}};

static comm_team_t all_but_the_second(int key) {
    comm_team_t team = COMM_TEAM_NONE;
    const bool left_out = comm_here() == 1 && comm_num_locales() > 2;
    REQUIRE_OK(comm_team_split(COMM_TEAM_ALL, left_out ? -1 : 0, key, &team));
    return team;
}

comm_team_t team_scrambled(void) {
    return all_but_the_second(comm_here() % 2 == 0 ? -comm_here() : comm_here());
}

comm_team_t team_uneven(void) {
    return all_but_the_second(0);
}

static bool run_suite(const char *name) {
    for (size_t i = 0; i < COUNT_OF(suites); i++) {
        if (strcmp(name, suites[i].name) == 0) {
            suites[i].run();
            return true;
        }
    }
    return false;
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--find-gpu") == 0) {
        puts(test_gpu_open() ? test_gpu_name() : "skipped: there is no GPU");
        return test_gpu_open() ? EXIT_SUCCESS : HARNESS_SKIPPED;
    }
    const bool with_gpu = argc > 1 && strcmp(argv[1], "--gpu") == 0;
    bool understood = argc > 1 + with_gpu;
    trials_start_job(with_gpu);
    for (int i = 1 + with_gpu; understood && i < argc; i++) {
        understood = run_suite(argv[i]);
    }
    if (!understood) {
        (void)fprintf(stderr,
                      "usage: %s --find-gpu | [--gpu] SUITE...\n"
                      "The suites are sizes, types, teams, pending, refusals, mixed, streams,\n"
                      "checked-streams and large.\n"
                      "TEST_MOST_BYTES limits a buffer, and TEST_CALLS the mixed calls.\n",
                      argv[0]);
    }
    REQUIRE_OK(comm_finalize());
    return understood ? EXIT_SUCCESS : EXIT_FAILURE;
}
