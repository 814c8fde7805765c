#include "bench_options.h"

#include "output.h"
#include "quantity.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define DEFAULT_SIZES "8,64,512,4K,32K,256K,1M,16M"
#define DEFAULT_TIME "100ms"
#define DEFAULT_PROGRESS "5s"
#define MAX_SECONDS 3600
#define MAX_ITEM 64
/* A run holds this many host buffers of the largest size. */
#define BUFFERS 4

const char *const operation_names[OPERATION_COUNT] = {
    [OPERATION_PUT] = "put",
    [OPERATION_GET] = "get",
};

static const char usage[] =
    "Usage: comm-bench [OPTION]...\n"
    "Measure copies from locale 0, by route and size, and verify the bytes. Routes to other\n"
    "locales need a launcher: mpirun -n 2 comm-bench\n"
    "\n"
    "  -r, --routes=LIST      of memcpy, shared-memory, gpu-local, gpu-ipc, network (default: "
    "all)\n"
    "  -o, --operations=LIST  of put, get (default: both)\n"
    "  -s, --sizes=LIST       of sizes, or ranges FIRST:LAST that go up by doubling\n"
    "                         (default: " DEFAULT_SIZES ")\n"
    "  -t, --time=TIME        to spend on each line, such as 2 or 50ms (default: " DEFAULT_TIME
    ")\n"
    "  -p, --progress=TIME    between reports of progress on stderr, or never\n"
    "                         (default: " DEFAULT_PROGRESS ")\n"
    "  -c, --csv              write CSV instead of a table\n"
    "  -h, --help             show this text\n"
    "  -V, --version          show only the version\n"
    "\n"
    "Lists are separated by commas. In sizes K and KiB mean 1024 and KB means 1000; likewise\n"
    "M, G and T. Latency is the mean time of a blocking copy. Bandwidth and rate are those of\n"
    "up to 64 nonblocking copies followed by a fence.\n"
    "\n"
    "Exit status: 0 on success, 1 on a failure or if no route could be measured, 2 for a bad "
    "option.\n";

/* Moves the next item, without the blanks around it, out of `*list`, which is NULL after the last.
 */
static bool take_item(const char *option, const char **list, char item[MAX_ITEM]) {
    const char *const start = *list + strspn(*list, " \t");
    size_t length = strcspn(start, ",");
    *list = start[length] == ',' ? start + length + 1 : NULL;
    while (length > 0 && (start[length - 1] == ' ' || start[length - 1] == '\t')) {
        length--;
    }
    if (length == 0 || length >= MAX_ITEM) {
        output_error("%s: an item is %s", option, length == 0 ? "empty" : "too long");
        return false;
    }
    memcpy(item, start, length);
    item[length] = '\0';
    return true;
}

static void refuse_name(const char *option, const char *item, const char *const names[],
                        size_t count) {
    char known[128] = "";
    for (size_t index = 0; index < count; index++) {
        const size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", index > 0 ? ", " : "", names[index]);
    }
    output_error("%s: '%s' is not one of %s", option, item, known);
}

static bool parse_names(const char *option, const char *list, const char *const names[],
                        size_t count, bool chosen[]) {
    memset(chosen, 0, count * sizeof chosen[0]);
    while (list) {
        char item[MAX_ITEM];
        if (!take_item(option, &list, item)) {
            return false;
        }
        size_t index = 0;
        while (index < count && strcasecmp(item, names[index]) != 0) {
            index++;
        }
        if (index == count) {
            refuse_name(option, item, names, count);
            return false;
        }
        chosen[index] = true;
    }
    return true;
}

static bool parse_size(const char *text, size_t *bytes) {
    const size_t limit = (size_t)sysconf(_SC_PHYS_PAGES) / BUFFERS * (size_t)sysconf(_SC_PAGESIZE);
    if (!quantity_parse_bytes(text, bytes) || *bytes == 0) {
        output_error("--sizes: '%s' is not a size of 1 byte or more, such as 8, 64K or 1.5 GB",
                     text);
        return false;
    }
    if (*bytes > limit) {
        output_error("--sizes: '%s' is too large: this machine's memory allows at most %zu MiB",
                     text, limit >> 20);
        return false;
    }
    return true;
}

static bool add_sizes(struct options *options, char *item) {
    char *const colon = strchr(item, ':');
    if (colon) {
        *colon = '\0';
    }
    size_t first = 0;
    size_t last = 0;
    if (!parse_size(item, &first) || !parse_size(colon ? colon + 1 : item, &last)) {
        return false;
    }
    if (first > last) {
        output_error("--sizes: the range from %zu to %zu bytes goes down", first, last);
        return false;
    }
    for (size_t bytes = first; bytes <= last; bytes *= 2) {
        if (options->num_sizes == OPTIONS_MAX_SIZES) {
            output_error("--sizes: more than %d sizes", OPTIONS_MAX_SIZES);
            return false;
        }
        options->sizes[options->num_sizes++] = bytes;
    }
    return true;
}

static bool parse_sizes(struct options *options, const char *list) {
    options->num_sizes = 0;
    while (list) {
        char item[MAX_ITEM];
        if (!take_item("--sizes", &list, item) || !add_sizes(options, item)) {
            return false;
        }
    }
    return true;
}

static bool parse_time(const char *option, const char *text, double *seconds) {
    if (!quantity_parse_seconds(text, seconds) || *seconds <= 0 || *seconds > MAX_SECONDS) {
        output_error("%s: '%s' is not a time above 0 and up to %d s, such as 2 or 50ms", option,
                     text, MAX_SECONDS);
        return false;
    }
    return true;
}

static bool parse_progress(struct options *options, const char *text) {
    options->progress_seconds = INFINITY;
    return strcasecmp(text, "never") == 0 ||
           parse_time("--progress", text, &options->progress_seconds);
}

static bool apply(struct options *options, int option, char *const argv[]) {
    switch (option) {
    case 'r':
        return parse_names("--routes", optarg, route_names, ROUTE_COUNT, options->routes);
    case 'o':
        return parse_names("--operations", optarg, operation_names, OPERATION_COUNT,
                           options->operations);
    case 's':
        return parse_sizes(options, optarg);
    case 't':
        return parse_time("--time", optarg, &options->seconds);
    case 'p':
        return parse_progress(options, optarg);
    case 'c':
        options->csv = true;
        return true;
    default:
        output_option_error(option, argv);
        return false;
    }
}

static bool set_defaults(struct options *options) {
    *options = (struct options){.operations = {[OPERATION_PUT] = true, [OPERATION_GET] = true}};
    for (int route = 0; route < ROUTE_COUNT; route++) {
        options->routes[route] = true;
    }
    return parse_sizes(options, DEFAULT_SIZES) &&
           parse_time("--time", DEFAULT_TIME, &options->seconds) &&
           parse_progress(options, DEFAULT_PROGRESS);
}

enum options_outcome options_parse(struct options *options, int argc, char *argv[]) {
    static const struct option known[] = {
        {"routes", required_argument, NULL, 'r'},
        {"operations", required_argument, NULL, 'o'},
        {"sizes", required_argument, NULL, 's'},
        {"time", required_argument, NULL, 't'},
        {"progress", required_argument, NULL, 'p'},
        {"csv", no_argument, NULL, 'c'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    if (!set_defaults(options)) {
        return OPTIONS_REFUSED;
    }
    int option = 0;
    while ((option = getopt_long(argc, argv, ":r:o:s:t:p:chV", known, NULL)) != -1) {
        if (option == 'h') {
            fputs(usage, stdout);
            return OPTIONS_ANSWERED;
        }
        if (option == 'V') {
            output_version();
            return OPTIONS_ANSWERED;
        }
        if (!apply(options, option, argv)) {
            return OPTIONS_REFUSED;
        }
    }
    if (optind < argc) {
        output_error("unexpected argument '%s'; see --help", argv[optind]);
        return OPTIONS_REFUSED;
    }
    return OPTIONS_RUN;
}
