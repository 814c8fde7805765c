/* comm-bench's command line. */
#ifndef TOOLS_BENCH_OPTIONS_H
#define TOOLS_BENCH_OPTIONS_H

#include "routes.h"

#include <stdbool.h>
#include <stddef.h>

#define OPTIONS_MAX_SIZES 256

enum operation {
    OPERATION_PUT,
    OPERATION_GET,
    OPERATION_COUNT
};

extern const char *const operation_names[OPERATION_COUNT];

struct options {
    bool routes[ROUTE_COUNT];
    bool operations[OPERATION_COUNT];
    size_t sizes[OPTIONS_MAX_SIZES];
    size_t num_sizes;
    double seconds;
    /* Between reports of progress; infinite for none. */
    double progress_seconds;
    bool csv;
};

enum options_outcome {
    OPTIONS_RUN,
    /* --help or --version has been printed. */
    OPTIONS_ANSWERED,
    /* The reason has been printed. */
    OPTIONS_REFUSED
};

enum options_outcome options_parse(struct options *options, int argc, char *argv[]);

#endif
