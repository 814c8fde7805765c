/* usage: tile SUITE...      alone, or under any launcher */
#include "suite.h"

#include <map>
#include <string>

int main(int argc, char **argv) {
    const std::map<std::string, void (*)()> suites = {
        {"views", suite_views},       {"moves", suite_moves},
        {"exact", suite_exact},       {"collectives", suite_collectives},
        {"reuse", suite_reuse},       {"bytes", suite_bytes},
        {"refusals", suite_refusals}, {"large", suite_large},
        {"timeouts", suite_timeouts}, {"failed-adds", suite_failed_adds},
    };
    const std::vector<std::string> chosen(argv + 1, argv + argc);
    const auto is_known = [&](const std::string &name) { return suites.count(name) != 0; };
    if (chosen.empty() || !std::all_of(chosen.begin(), chosen.end(), is_known)) {
        fprintf(stderr, "usage: %s SUITE...\nSuites:", argv[0]);
        for (const auto &suite : suites) {
            fprintf(stderr, " %s", suite.first.c_str());
        }
        fputc('\n', stderr);
        return EXIT_FAILURE;
    }
    job_start(1);
    card_open();
    REQUIRE_OK(comm_attach_gpu());
    for (const std::string &name : chosen) {
        suites.at(name)();
    }
    card_close();
    REQUIRE_OK(comm_finalize());
    return EXIT_SUCCESS;
}
