/* The suites, on the library as it is installed. Start it alone or under any launcher. */
#include "suites.h"

int main(int argc, char **argv) {
    /* Bad input comes last, since an old handle may be forgotten once anything has failed. */
    static const struct suite SUITES[] = {
        {"unordered", suite_unordered}, {"batching", suite_batching},
        {"delivery", suite_delivery},   {"aggregators", suite_aggregators},
        {"atomics", suite_atomics},     {"contention", suite_contention},
        {"ordering", suite_ordering},   {"signals", suite_signals},
        {"waits", suite_waits},         {"model", suite_model},
        {"order", suite_order},         {"prompt", suite_prompt},
        {"bad-input", suite_bad_input},
    };
    return suites_main(argc, argv, SUITES, COUNT_OF(SUITES));
}
