#include "base/status.h"

#include "base/deputy.h"
#include "base/job.h"
#include "base/settings.h"
#include "base/ulimits.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LINE_BYTES 1024

static _Thread_local char reason_text[REASON_BYTES];
static _Thread_local char last_error[LINE_BYTES];
static void (*keep_for_program)(struct site site, comm_status_t status);
static void (*ask_launcher_to_end)(int exit_code, const char *message);

static const struct {
    const char *name;
    const char *meaning;
} errors[] = {
#define ERROR(name, meaning) [-(name)] = {#name, meaning}
    ERROR(COMM_OK, "success"),
    ERROR(COMM_ERR_ARGUMENT, "invalid argument"),
    ERROR(COMM_ERR_BOUNDS, "range is outside the memory that its owner shares"),
    ERROR(COMM_ERR_LOCALE, "no such locale"),
    ERROR(COMM_ERR_STATE, "the library is not running"),
    ERROR(COMM_ERR_MEMORY, "out of memory"),
    ERROR(COMM_ERR_HANDLE, "invalid handle"),
    ERROR(COMM_ERR_PEER_LOST, "another locale is lost"),
    ERROR(COMM_ERR_TIMEOUT, "timed out"),
    ERROR(COMM_ERR_GPU, "GPU failure"),
    ERROR(COMM_ERR_SYSTEM, "system failure"),
    ERROR(COMM_ERR_UNSUPPORTED, "not supported"),
#undef ERROR
};

const char *communication_strerror(comm_status_t status) {
    if (status > 0) {
        return "operation under way";
    }
    if (status == COMM_REPORTED) {
        return "already reported";
    }
    return (uint64_t)-status < COUNT_OF(errors) ? errors[-status].meaning : "unknown status";
}

const char *communication_last_error(void) {
    return last_error;
}

void cm_set_reason(const char *format, ...) {
    char text[REASON_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(reason_text, text, strlen(text) + 1);
}

const char *cm_reason(void) {
    return reason_text;
}

static void compose(char line[LINE_BYTES], struct site site, comm_status_t status,
                    const char *text) {
    char who[32] = "";
    char where[320] = "";
    char code[32] = "";
    if (cm_job.here >= 0) {
        (void)snprintf(who, sizeof who, "locale %d: ", cm_job.here);
    }
    if (site.file != NULL) {
        /* The end of a long path says more than its start. */
        const size_t length = strlen(site.file);
        (void)snprintf(where, sizeof where, site.line != 0 ? "%s:%d: " : "%s: ",
                       site.file + length - smaller(length, 256), site.line);
    }
    if (status < 0 && status > -(comm_status_t)COUNT_OF(errors)) {
        (void)snprintf(code, sizeof code, " (%s)", errors[-status].name);
    }
    const bool of_resources =
        status == COMM_ERR_MEMORY || status == COMM_ERR_SYSTEM || status == COMM_ERR_PEER_LOST;
    const char *const limit =
        of_resources && strstr(text, "raise ulimit") == NULL ? cm_ulimits_suspect() : "";
    (void)snprintf(line, LINE_BYTES, "communication: %s%s%.*s%s%s", who, where, REASON_BYTES, text,
                   limit, code);
    /* Users' text must not break the line or reach the terminal as a command. */
    for (char *c = line; *c != '\0'; c++) {
        *c = (char)(iscntrl((unsigned char)*c) ? '?' : *c);
    }
}

static void print(struct site site, comm_status_t status, const char *text) {
    char line[LINE_BYTES + 1];
    compose(line, site, status, text);
    /* From glibc 2.37 fprintf writes 128 bytes at a time, between which other locales' lines come.
     */
    memcpy(line + strlen(line), "\n", sizeof "\n");
    (void)fputs(line, stderr);
}

void cm_flush_streams(void) {
    /* Flushing all takes the lock of stdin too, which a thread that waits for input holds. */
    (void)fflush(stdout);
    if (ftrylockfile(stdin) == 0) {
        (void)fflush(NULL);
        funlockfile(stdin);
    }
}

void cm_end_job(int exit_code) {
    /* Another thread may hold the lock of stdout for good. */
    if (ftrylockfile(stdout) == 0) {
        (void)fflush(stdout);
    }
    if (ask_launcher_to_end != NULL && job_state() != JOB_FORKED) {
        ask_launcher_to_end(exit_code, "comm_abort");
    }
    _exit(exit_code);
}

void cm_set_last_error(struct site site, comm_status_t status, const char *reason) {
    compose(last_error, site, status, reason);
}

void cm_announce(struct site site, comm_status_t status, const char *reason) {
    const enum on_error policy = cm_settings_on_error();
    if (policy != ON_ERROR_QUIET) {
        print(site, status, reason);
    }
    if (policy == ON_ERROR_ABORT) {
        cm_end_job(1);
    }
}

void cm_on_deputy_failure(void (*keep)(struct site site, comm_status_t status)) {
    keep_for_program = keep;
}

comm_status_t cm_report(struct site site, comm_status_t status) {
    if (status < 0 && cm_deputy.active) {
        keep_for_program(site, status);
    } else if (status < 0) {
        cm_set_last_error(site, status, reason_text);
        cm_announce(site, status, reason_text);
    }
    return status;
}

void cm_notice(const char *format, ...) {
    char text[REASON_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (cm_settings_on_error() != ON_ERROR_QUIET) {
        print((struct site){0}, COMM_OK, text);
    }
}

void cm_fatal(const char *reason) {
    print((struct site){0}, COMM_OK, reason);
    cm_end_job(1);
}

void cm_on_abort(void (*end)(int exit_code, const char *message)) {
    ask_launcher_to_end = end;
}

void communication_abort(int32_t exit_code, const char *file, int32_t line) {
    char text[64];
    (void)snprintf(text, sizeof text, "comm_abort(%d) ends the job", exit_code);
    print((struct site){file, line}, COMM_OK, text);
    /* Only the low byte reaches the launcher, which takes 0 for success. */
    cm_end_job((exit_code & 0xff) != 0 ? exit_code : 1);
}

void cm_site_spell(char text[SITE_TEXT_BYTES], struct site site) {
    const char *const file = site.file != NULL ? site.file : "an unknown file";
    const size_t length = strlen(file);
    (void)snprintf(text, SITE_TEXT_BYTES, "%s:%d",
                   file + length - smaller(length, SITE_TEXT_BYTES - sizeof ":-2147483648"),
                   site.line);
}
