#include "bench_progress.h"

#include "bench_measure.h"
#include "output.h"
#include "quantity.h"

#include <stdio.h>

#define MINUTES_FROM_SECONDS 120

struct progress progress_start(size_t lines, double line_seconds, double interval_seconds) {
    const double now = measure_now();
    return (struct progress){.lines = lines,
                             .line_seconds = line_seconds,
                             .interval_seconds = interval_seconds,
                             .started = now,
                             .reported = now};
}

void progress_begin_line(struct progress *progress, const char *route, const char *operation,
                         size_t bytes) {
    const double now = measure_now();
    const size_t done = progress->lines_begun++;
    if (now - progress->reported + progress->line_seconds < progress->interval_seconds) {
        return;
    }
    progress->reported = now;
    /* Filling and verifying come on top of a line's time, and outweigh it at large sizes. */
    const double pace =
        done > 0 ? (now - progress->started) / (double)done : progress->line_seconds;
    const double left = pace * (double)(progress->lines - done);
    const bool minutes = left >= MINUTES_FROM_SECONDS;
    char size[32];
    quantity_format_bytes(size, sizeof size, bytes);
    fprintf(stderr, "%s: measuring %zu of %zu (%s %s of %s), about %.0f %s left\n", program_name,
            done + 1, progress->lines, route, operation, size, minutes ? left / 60 : left,
            minutes ? "min" : "s");
}
