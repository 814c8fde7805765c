#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Positions in /proc/PID/stat. The name before them may hold any character. */
#define STATE_FIELD 3
#define THREADS_FIELD 20

bool cm_process_has_ended(int32_t pid) {
    char text[512];
    (void)snprintf(text, sizeof text, "/proc/%d/stat", pid);
    const int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        /* /proc may be mounted to hide some processes. */
        return errno == ENOENT && kill(pid, 0) != 0 && errno == ESRCH;
    }
    const ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    const char *field = strstr(text, ") Z ");
    if (field == NULL || field != strrchr(text, ')')) {
        return false;
    }
    /* The first thread is a zombie from its own end on, and others may still be writing. */
    for (int position = STATE_FIELD; field != NULL && position <= THREADS_FIELD; position++) {
        field = strchr(field + 1, ' ');
    }
    return field != NULL && strtol(field, NULL, 10) <= 1;
}

bool cm_process_has_mapped(uintptr_t start, size_t bytes) {
    const uintptr_t lead = start % (uintptr_t)getpagesize();
    return msync((void *)(start - lead), bytes + lead, MS_ASYNC) == 0;
}
