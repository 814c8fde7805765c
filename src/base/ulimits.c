#include "base/ulimits.h"

#include "base/status.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* A call that failed has given back what it took, so a little is left even then. */
#define FEW_DESCRIPTORS 4
#define FEW_BYTES (32 * MIB)

static struct rlimit limit_on(int resource) {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit((unsigned)resource, &limit);
    return limit;
}

/* It opens nothing, and looks from the top, where the free ones are. */
static size_t descriptors_missing(size_t wanted) {
    for (int fd = (int)smaller(limit_on(RLIMIT_NOFILE).rlim_cur, INT_MAX); fd > 0 && wanted > 0;) {
        wanted -= fcntl(--fd, F_GETFD) < 0;
    }
    return wanted;
}

static bool has_addresses(size_t bytes) {
    if (bytes == 0 || limit_on(RLIMIT_AS).rlim_cur == RLIM_INFINITY) {
        return true;
    }
    void *const area = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return area != MAP_FAILED && munmap(area, bytes) == 0;
}

static size_t stack_bytes(void) {
    pthread_attr_t defaults;
    size_t bytes = 0;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(&defaults, &bytes);
    pthread_attr_destroy(&defaults);
    return bytes;
}

comm_status_t cm_ulimits_require(struct room room, const char *purpose) {
    if (descriptors_missing(room.descriptors) > 0) {
        return EXPLAIN(COMM_ERR_SYSTEM,
                       "%s needs %zu free descriptors; raise ulimit -n, which is %zu", purpose,
                       room.descriptors, (size_t)limit_on(RLIMIT_NOFILE).rlim_cur);
    }
    const size_t bytes = room.bytes + room.threads * stack_bytes();
    if (!has_addresses(bytes)) {
        return EXPLAIN(COMM_ERR_MEMORY,
                       "%s needs %zu KiB of free addresses; raise ulimit -v, which is %zu", purpose,
                       bytes / KIB, (size_t)(limit_on(RLIMIT_AS).rlim_cur / KIB));
    }
    return COMM_OK;
}

void cm_ulimits_raise_descriptors(size_t wanted) {
    struct rlimit limit = limit_on(RLIMIT_NOFILE);
    /* Descriptors above the limit may be open already. */
    for (size_t missing = 0;
         limit.rlim_cur < limit.rlim_max && (missing = descriptors_missing(wanted)) > 0;) {
        limit.rlim_cur = smaller(limit.rlim_cur + missing, limit.rlim_max);
        if (setrlimit(RLIMIT_NOFILE, &limit) != 0) {
            return;
        }
    }
}

const char *cm_ulimits_suspect(void) {
    return descriptors_missing(FEW_DESCRIPTORS) > 0
               ? "; this process is out of descriptors, so raise ulimit -n"
           : !has_addresses(FEW_BYTES) ? "; this process is out of addresses, so raise ulimit -v"
                                       : "";
}
