/* comm-bench: latency, bandwidth and rate, by route and size. */
#include "bench_measure.h"
#include "bench_options.h"
#include "bench_paths.h"
#include "bench_progress.h"
#include "output.h"
#include "quantity.h"

#include <communication.h>

#include <stdio.h>
#include <stdlib.h>

const char program_name[] = "comm-bench";

static void print_heading(bool csv) {
    if (csv) {
        puts("route,local,remote,peer,operation,bytes,latency_us,bandwidth_mb_per_s,copies_per_s");
    } else {
        printf("%-13s  %-5s  %-7s  %4s  %-9s  %10s  %12s  %10s  %12s\n", "route", "local", "remote",
               "peer", "operation", "size", "latency/us", "MB/s", "copies/s");
    }
}

static void print_line(bool csv, enum route route, const struct path *path, int operation,
                       size_t bytes, const struct timing *timing) {
    const int peer = comm_locale_of(path->remote);
    const double microseconds = timing->latency_seconds * 1e6;
    const double megabytes = timing->copies_per_second * (double)bytes / 1e6;
    if (csv) {
        printf("%s,%s,%s,%d,%s,%zu,%.6g,%.6g,%.6g\n", route_names[route], path->local_name,
               path->remote_name, peer, operation_names[operation], bytes, microseconds, megabytes,
               timing->copies_per_second);
    } else {
        char size[32];
        quantity_format_bytes(size, sizeof size, bytes);
        printf("%-13s  %-5s  %-7s  %4d  %-9s  %10s  %12.4f  %10.1f  %12.0f\n", route_names[route],
               path->local_name, path->remote_name, peer, operation_names[operation], size,
               microseconds, megabytes, timing->copies_per_second);
    }
}

static bool measure_sizes(const struct options *options, const struct buffers *buffers,
                          enum route route, const struct path *path, int operation,
                          struct progress *progress) {
    for (size_t index = 0; index < options->num_sizes; index++) {
        const struct point point = {
            .dst = operation == OPERATION_PUT ? path->remote : path->local,
            .src = operation == OPERATION_PUT ? path->local : path->remote,
            .scratch = buffers->scratch,
            .bytes = options->sizes[index],
            .seconds = options->seconds,
        };
        progress_begin_line(progress, route_names[route], operation_names[operation], point.bytes);
        struct timing timing;
        if (!measure_point(&point, &timing)) {
            output_error("the %s of %zu bytes by %s failed", operation_names[operation],
                         point.bytes, route_names[route]);
            return false;
        }
        print_line(options->csv, route, path, operation, point.bytes, &timing);
        if (!output_flush()) {
            return false;
        }
    }
    return true;
}

/* CSV stays pure: its notes go to stderr. */
static void print_omissions(const struct options *options, const struct buffers *buffers) {
    FILE *const stream = options->csv ? stderr : stdout;
    for (const struct path_kind *kind = path_kinds; kind < path_kinds + num_path_kinds; kind++) {
        struct path path;
        const char *const problem =
            options->routes[kind->route] ? path_find(&path, buffers, kind) : NULL;
        if (problem) {
            fprintf(stream, "Left out %s (%s and %s): %s\n", route_names[kind->route],
                    path_memory_name(kind->local), path_memory_name(kind->remote), problem);
        }
    }
}

static bool find_chosen_path(struct path *path, const struct options *options,
                             const struct buffers *buffers, const struct path_kind *kind) {
    return options->routes[kind->route] && path_find(path, buffers, kind) == NULL;
}

static size_t count_lines(const struct options *options, const struct buffers *buffers) {
    size_t paths = 0;
    for (const struct path_kind *kind = path_kinds; kind < path_kinds + num_path_kinds; kind++) {
        struct path path;
        paths += find_chosen_path(&path, options, buffers, kind);
    }
    size_t operations = 0;
    for (int operation = 0; operation < OPERATION_COUNT; operation++) {
        operations += options->operations[operation];
    }
    return paths * operations * options->num_sizes;
}

static bool measure_routes(const struct options *options, const struct buffers *buffers) {
    const size_t lines = count_lines(options, buffers);
    struct progress progress = progress_start(lines, options->seconds, options->progress_seconds);
    print_heading(options->csv);
    for (const struct path_kind *kind = path_kinds; kind < path_kinds + num_path_kinds; kind++) {
        struct path path;
        if (!find_chosen_path(&path, options, buffers, kind)) {
            continue;
        }
        for (int operation = 0; operation < OPERATION_COUNT; operation++) {
            if (options->operations[operation] &&
                !measure_sizes(options, buffers, kind->route, &path, operation, &progress)) {
                return false;
            }
        }
    }
    print_omissions(options, buffers);
    if (output_flush() && lines == 0) {
        output_error("none of the chosen routes is available");
    }
    return lines > 0;
}

static bool run(const struct options *options) {
    size_t room = 0;
    for (size_t index = 0; index < options->num_sizes; index++) {
        const size_t span = measure_span(options->sizes[index]);
        room = span > room ? span : room;
    }
    if (comm_init() != COMM_OK) {
        return false;
    }
    struct buffers buffers;
    bool ok = buffers_create(&buffers, options->routes, room);
    if (ok && comm_here() == 0) {
        ok = measure_routes(options, &buffers);
    }
    ok &= buffers_destroy(&buffers);
    return comm_finalize() == COMM_OK && ok;
}

int main(int argc, char *argv[]) {
    struct options options;
    const enum options_outcome outcome = options_parse(&options, argc, argv);
    if (outcome == OPTIONS_REFUSED) {
        return EXIT_USAGE;
    }
    const bool ok = outcome == OPTIONS_ANSWERED || run(&options);
    return output_flush() && ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
