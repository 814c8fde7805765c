/* Tells on stderr how far a long run of comm-bench has come.
 *
 * Reports are whole lines, since under a launcher stderr is a pipe even if it ends at a terminal.
 */
#ifndef TOOLS_BENCH_PROGRESS_H
#define TOOLS_BENCH_PROGRESS_H

#include <stddef.h>

struct progress {
    size_t lines;
    size_t lines_begun;
    /* The least that a line takes. */
    double line_seconds;
    double interval_seconds;
    /* On the clock of measure_now. */
    double started;
    double reported;
};

/* An infinite interval keeps it silent. */
struct progress progress_start(size_t lines, double line_seconds, double interval_seconds);

/* Reports the line that is about to be measured, unless that should end within the interval since
 * the last report, or since the start. */
void progress_begin_line(struct progress *progress, const char *route, const char *operation,
                         size_t bytes);

#endif
