#include "shmem/state.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct shmem_state cm_shmem = {.my_pe = -1, .n_pes = -1};

void cm_shmem_complain(const char *call, const char *cause) {
    char who[32] = "";
    if (cm_shmem.my_pe >= 0) {
        (void)snprintf(who, sizeof who, "PE %d: ", cm_shmem.my_pe);
    }
    /* In one write, or PEs' lines could mix. */
    char line[1024];
    (void)snprintf(line, sizeof line, "communication: %s%.100s: %.800s\n", who, call, cause);
    (void)fputs(line, stderr);
}

void cm_shmem_fail(const char *call, const char *format, ...) {
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    cm_shmem_complain(call, cause);
    communication_abort(EXIT_FAILURE, call, 0);
}

void cm_shmem_fail_with(comm_status_t status, const char *call) {
    cm_shmem_require_running(call);
    cm_shmem_fail(call, "%s", comm_strerror(status));
}

const char *cm_shmem_why_not_running(void) {
    return cm_shmem.my_pe < 0 ? "the library has not been started; call shmem_init first"
                              : "called after shmem_finalize, or in a forked child, which is no PE";
}

void cm_shmem_require_running(const char *call) {
    if (!cm_shmem.running) {
        cm_shmem_fail(call, "%s", cm_shmem_why_not_running());
    }
}

void cm_shmem_require_pointer(const void *pointer, const char *name, const char *call) {
    if (pointer == NULL) {
        cm_shmem_fail(call, "%s is NULL", name);
    }
}

void *cm_shmem_scratch(size_t count, size_t size, const char *call) {
    void *const memory = calloc(count > 0 ? count : 1, size);
    if (memory == NULL) {
        cm_shmem_fail(call, "no memory for %zu items of %zu bytes", count, size);
    }
    return memory;
}
