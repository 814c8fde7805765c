/* How the tools report. */
#ifndef TOOLS_OUTPUT_H
#define TOOLS_OUTPUT_H

#include <stdbool.h>

/* The exit status for a bad command line. */
#define EXIT_USAGE 2

/* Defined by each tool. */
extern const char program_name[];

/* One line on stderr, in one write, so that the lines of several locales do not mix. */
__attribute__((format(printf, 1, 2))) void output_error(const char *format, ...);

/* Explains a ':' or '?' that getopt_long has just returned. */
void output_option_error(int result, char *const argv[]);

void output_version(void);

/* Flushes stdout. If anything written to it was lost, says so once and returns false. */
bool output_flush(void);

#endif
