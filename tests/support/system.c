#include "system.h"

#include "harness.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const double POLL_SECONDS = 100e-6;

double system_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void system_sleep(double seconds) {
    struct timespec left = {.tv_sec = (time_t)seconds};
    left.tv_nsec = (long)((seconds - (double)left.tv_sec) * 1e9);
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}

long system_number(const char *variable, long if_unset) {
    const char *text = getenv(variable);
    return text && text[0] ? strtol(text, NULL, 0) : if_unset;
}

void *system_allocate(size_t bytes) {
    void *memory = calloc(1, bytes);
    REQUIRE(memory, "the test itself cannot allocate %zu bytes", bytes);
    return memory;
}

pthread_t system_start_thread(void *(*body)(void *), void *argument) {
    pthread_t thread;
    const int error = pthread_create(&thread, NULL, body, argument);
    REQUIRE(error == 0, "pthread_create gave %d", error);
    return thread;
}

void system_join_thread(pthread_t thread) {
    const int error = pthread_join(thread, NULL);
    REQUIRE(error == 0, "pthread_join gave %d", error);
}

int system_run_in_child(int (*body)(void *), void *argument) {
    const pid_t child = fork();
    REQUIRE(child >= 0, "fork gave %d", errno);
    if (child == 0) {
        _exit(body(argument));
    }
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child, "waitpid gave %d", errno);
    return status;
}

void system_await(const uint64_t *word, uint64_t value) {
    while (__atomic_load_n(word, __ATOMIC_ACQUIRE) < value) {
        system_sleep(POLL_SECONDS);
    }
}

/* Stores what follows "field:" in a status file. Fails if its thread has gone. */
static bool read_status(char value[], size_t capacity, const char *path, const char *field) {
    FILE *file = fopen(path, "re");
    if (!file) {
        return false;
    }
    const size_t length = strlen(field);
    char line[256];
    bool found = false;
    while (!found && fgets(line, sizeof line, file)) {
        found = strncmp(line, field, length) == 0 && line[length] == ':';
    }
    (void)fclose(file);
    return found && snprintf(value, capacity, "%s", line + length + 1) > 0;
}

static bool is_stopped(pid_t process) {
    char text[256];
    (void)snprintf(text, sizeof text, "/proc/%ld/task/*/status", (long)process);
    glob_t threads;
    REQUIRE(glob(text, 0, NULL, &threads) == 0, "nothing matches %s", text);
    bool stopped = true;
    for (size_t i = 0; i < threads.gl_pathc && stopped; i++) {
        stopped =
            read_status(text, sizeof text, threads.gl_pathv[i], "State") && strstr(text, "stopped");
    }
    globfree(&threads);
    return stopped;
}

void system_await_stopped(pid_t process) {
    while (!is_stopped(process)) {
        system_sleep(POLL_SECONDS);
    }
}

size_t system_memory(const char *field) {
    char value[256];
    REQUIRE(read_status(value, sizeof value, "/proc/self/status", field), "no field %s", field);
    return strtoul(value, NULL, 10) * KIB;
}

size_t system_installed_memory(void) {
    return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}

/* In a thread's stat file, this many fields lie between its name and its user and system times. */
enum {
    FIELDS_BEFORE_TIMES = 11
};

static double seconds_if_named(const char *path, const char *name) {
    char field_of_name[32];
    (void)snprintf(field_of_name, sizeof field_of_name, "(%s) ", name);
    char line[1024] = "";
    FILE *file = fopen(path, "re");
    if (!file) {
        return -1;
    }
    char *field = fgets(line, sizeof line, file) ? strstr(line, field_of_name) : NULL;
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

long system_threads_named(const char *name, double *seconds) {
    glob_t threads;
    REQUIRE(glob("/proc/self/task/*/stat", 0, NULL, &threads) == 0, "no thread is listed");
    long count = 0;
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        const double used = seconds_if_named(threads.gl_pathv[i], name);
        if (used >= 0 && count++ == 0 && seconds) {
            *seconds = used;
        }
    }
    globfree(&threads);
    return count;
}
