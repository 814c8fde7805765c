#include "capture.h"

#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Compilers differ on which line of a call that spans several is its __LINE__. */
enum {
    LINE_TOLERANCE = 2
};

static FILE *sink;
static int real_stderr = -1;
static char captured[64 * 1024];

void capture_begin(void) {
    REQUIRE(!sink, "captures do not nest");
    real_stderr = dup(STDERR_FILENO);
    sink = tmpfile();
    REQUIRE(real_stderr >= 0 && sink && dup2(fileno(sink), STDERR_FILENO) >= 0,
            "stderr cannot be redirected");
}

const char *capture_end(void) {
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    const ssize_t length = pread(fileno(sink), captured, sizeof captured - 1, 0);
    captured[length > 0 ? length : 0] = '\0';
    (void)fclose(sink);
    sink = NULL;
    return captured;
}

void capture_abandon(void) {
    if (sink) {
        (void)fputs(capture_end(), stderr);
    }
}

int capture_count(const char *text, const char *part) {
    int count = 0;
    for (const char *at = strstr(text, part); at; at = strstr(at + 1, part)) {
        count++;
    }
    return count;
}

static bool names_caller(const char *message, const char *file, int line) {
    const char *name = strstr(message, file);
    return name && name[strlen(file)] == ':' &&
           labs(strtol(name + strlen(file) + 1, NULL, 10) - line) <= LINE_TOLERANCE;
}

static const char *fault_in(const char *message, const char *file, int line) {
    if (capture_count(message, "\n") != 1) {
        return "is not one line";
    }
    if (strncmp(message, "communication: ", strlen("communication: ")) != 0) {
        return "does not name the library";
    }
    if (!names_caller(message, file, line)) {
        return "does not name the caller";
    }
    if (!comm_last_error()[0] || !strstr(message, comm_last_error())) {
        return "differs from comm_last_error()";
    }
    return NULL;
}

void capture_expect_error(comm_status_t status, comm_status_t expected, const char *file,
                          int line) {
    const char *message = capture_end();
    if (expected == ANY_ERROR ? status >= 0 : status != expected) {
        harness_fail(file, line, "expected \"%s\" but got %" PRId64 " (%s), with the message: %s",
                     expected == ANY_ERROR ? "a failure" : comm_strerror(expected), status,
                     comm_strerror(status), message);
    }
    const char *fault = fault_in(message, file, line);
    if (fault) {
        harness_fail(file, line, "the message %s: %s", fault, message);
    }
}
