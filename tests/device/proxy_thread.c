#include "proxy_thread.h"

#include "../support/harness.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* In a thread's stat file, this many fields lie between its name and its user and system times. */
enum {
    FIELDS_BEFORE_TIMES = 11
};

static double seconds_if_proxy(const char *path) {
    static const char NAME[] = "(comm-proxy) ";
    char line[1024] = "";
    FILE *file = fopen(path, "re");
    if (!file) {
        return -1;
    }
    char *field = fgets(line, sizeof line, file) ? strstr(line, NAME) : NULL;
    (void)fclose(file);
    if (!field) {
        return -1;
    }
    for (int i = 0; i <= FIELDS_BEFORE_TIMES; i++) {
        field = strchr(field + 1, ' ');
        REQUIRE(field, "%s is too short", path);
    }
    const double user = strtod(field, &field);
    return (user + strtod(field, NULL)) / (double)sysconf(_SC_CLK_TCK);
}

double proxy_thread_seconds(void) {
    glob_t threads;
    REQUIRE(glob("/proc/self/task/*/stat", 0, NULL, &threads) == 0, "no thread is listed");
    double seconds = -1;
    for (size_t i = 0; i < threads.gl_pathc && seconds < 0; i++) {
        seconds = seconds_if_proxy(threads.gl_pathv[i]);
    }
    globfree(&threads);
    return seconds;
}
