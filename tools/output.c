#include "output.h"

#include <communication.h>

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void output_error(const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    char line[2 * sizeof message];
    snprintf(line, sizeof line, "%.100s: %s\n", program_name, message);
    fputs(line, stderr);
}

void output_option_error(int result, char *const argv[]) {
    const char *const word = argv[optind - 1];
    if (result == ':') {
        output_error("%s needs a value; see --help", word);
    } else if (optopt != 0 && strncmp(word, "--", 2) != 0) {
        output_error("unknown option -%c; see --help", optopt);
    } else {
        output_error("unknown option %s; see --help", word);
    }
}

void output_version(void) {
    printf("%s (Communication) %s\n", program_name, comm_version());
}

bool output_flush(void) {
    static bool lost;
    if (!lost && (fflush(stdout) != 0 || ferror(stdout))) {
        output_error("cannot write the output: %s", strerror(errno));
        lost = true;
    }
    return !lost;
}
