/* comm-info: what the library is, how it is set, and what it can use here. */
#include "output.h"
#include "routes.h"

#include <communication.h>

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

const char program_name[] = "comm-info";

static const char usage[] =
    "Usage: comm-info [OPTION]\n"
    "Show the library's version, build and settings, the job's shape, and which routes work.\n"
    "Run it alone, or under a launcher (mpirun -n 4 comm-info), where locale 0 reports.\n"
    "\n"
    "  -h, --help     show this text\n"
    "  -V, --version  show only the version\n";

static void print_library(void) {
    printf("Communication %s\nBuild: %s\n\nSettings:\n", comm_version(), comm_build());
    const char *name = NULL;
    const char *default_value = NULL;
    const char *help = NULL;
    for (int index = 0; comm_setting(index, &name, &default_value, &help); index++) {
        const char *const value = getenv(name);
        printf("  %s%s%s (%sdefault: %s)\n      %s\n", name, value ? "=" : "", value ? value : "",
               value ? "" : "not set; ", default_value[0] ? default_value : "none", help);
    }
}

static const char *plural(int count) {
    return count == 1 ? "" : "s";
}

static void print_job(void) {
    const int locales = comm_num_locales();
    int nodes = 0;
    for (int locale = 0; locale < locales; locale++) {
        const int node = comm_node_of(locale);
        nodes = node < nodes ? nodes : node + 1;
    }
    printf("\nJob: %d locale%s on %d node%s, %d on this one\n", locales, plural(locales), nodes,
           plural(nodes), comm_team_size(COMM_TEAM_NODE));
}

static void print_routes(void) {
    printf("\nRoutes:\n");
    for (int route = 0; route < ROUTE_COUNT; route++) {
        const char *const problem = comm_route_problem(route_names[route]);
        printf("  %-14s %s%s\n", route_names[route], problem ? "unavailable: " : "available",
               problem ? problem : "");
    }
}

static bool describe(void) {
    if (comm_init() != COMM_OK) {
        print_library();
        printf("\nJob: cannot start: %s\n", comm_last_error());
        return false;
    }
    if (comm_here() == 0) {
        print_library();
        print_job();
        print_routes();
    }
    const bool written = output_flush();
    return comm_finalize() == COMM_OK && written;
}

int main(int argc, char *argv[]) {
    static const struct option options[] = {
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    bool ok = true;
    const int option = getopt_long(argc, argv, ":hV", options, NULL);
    if (option == 'h') {
        fputs(usage, stdout);
    } else if (option == 'V') {
        output_version();
    } else if (option != -1) {
        output_option_error(option, argv);
        return EXIT_USAGE;
    } else if (optind < argc) {
        output_error("unexpected argument '%s'; see --help", argv[optind]);
        return EXIT_USAGE;
    } else {
        ok = describe();
    }
    return output_flush() && ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
