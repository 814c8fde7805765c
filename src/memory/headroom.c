#include "memory/headroom.h"

#include "base/job.h"
#include "base/status.h"
#include "base/ulimits.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Looking takes some 100 us, so this much may be taken between looks. */
#define STEP_BYTES MIB
/* Left for the program's next few pages, and for the message that says memory is short. */
#define SPARE_BYTES (8 * MIB)
#define UNLIMITED (UINT64_C(1) << 62)

/* The files of one version of the cgroup interface. */
struct hierarchy {
    const char *controller;
    const char *mount;
    const char *limit;
    const char *usage;
    /* Page cache, which the kernel gives up before it kills. */
    const char *reclaimable[2];
};

static const struct hierarchy hierarchies[] = {
    {"::/", "/sys/fs/cgroup", "memory.max", "memory.current", {"inactive_file ", "active_file "}},
    {":memory:/",
     "/sys/fs/cgroup/memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"total_inactive_file ", "total_active_file "}},
};

struct headroom {
    uint64_t bytes;
    const char *bound_by;
};

/* The number after `key` on the first line that starts with it, else `otherwise`. */
static uint64_t read_number(const char *folder, const char *name, const char *key,
                            uint64_t otherwise) {
    char text[PATH_MAX + 64];
    (void)snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *const file = fopen(text, "re");
    if (file == NULL) {
        return otherwise;
    }
    uint64_t number = otherwise;
    while (fgets(text, sizeof text, file) != NULL) {
        if (strncmp(text, key, strlen(key)) == 0) {
            char *end = NULL;
            const uint64_t found = strtoull(text + strlen(key), &end, 10);
            number = end != text + strlen(key) ? found : otherwise;
            break;
        }
    }
    (void)fclose(file);
    return number;
}

static uint64_t machine_headroom(void) {
    return read_number("/proc", "meminfo", "MemAvailable:", UNLIMITED / KIB) * KIB;
}

/* The least headroom of a cgroup and its ancestors. A container sees only the upper ones. */
static uint64_t cgroup_headroom(const struct hierarchy *hierarchy, const char *path) {
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%s/%.*s", hierarchy->mount, (int)strcspn(path, "\n"),
                   path);
    uint64_t least = UNLIMITED;
    for (; strlen(folder) >= strlen(hierarchy->mount); *strrchr(folder, '/') = '\0') {
        const uint64_t limit = read_number(folder, hierarchy->limit, "", UNLIMITED);
        if (limit < UNLIMITED) {
            const uint64_t room = limit +
                                  read_number(folder, "memory.stat", hierarchy->reclaimable[0], 0) +
                                  read_number(folder, "memory.stat", hierarchy->reclaimable[1], 0);
            least =
                smaller(least, room - smaller(room, read_number(folder, hierarchy->usage, "", 0)));
        }
    }
    return least;
}

static struct headroom measure(void) {
    struct headroom headroom = {machine_headroom(), "the machine's free memory"};
    FILE *const file = fopen("/proc/self/cgroup", "re");
    if (file == NULL) {
        return headroom;
    }
    char line[PATH_MAX / 2];
    while (fgets(line, sizeof line, file) != NULL) {
        for (size_t i = 0; i < COUNT_OF(hierarchies); i++) {
            const char *const match = strstr(line, hierarchies[i].controller);
            const uint64_t bytes =
                match != NULL
                    ? cgroup_headroom(&hierarchies[i], match + strlen(hierarchies[i].controller))
                    : UNLIMITED;
            if (bytes < headroom.bytes) {
                headroom = (struct headroom){bytes, "the cgroup's memory limit"};
            }
        }
    }
    (void)fclose(file);
    return headroom;
}

comm_status_t cm_headroom_check_node(size_t bytes) {
    const uint64_t available = bytes > STEP_BYTES ? machine_headroom() : UNLIMITED;
    if (bytes > available / (uint64_t)cm_job.node_size) {
        return EXPLAIN(COMM_ERR_MEMORY,
                       "%zu MiB for each of %d locales on this node is more than the machine's "
                       "free memory of %zu MiB; ask for less",
                       bytes / MIB, cm_job.node_size, (size_t)(available / MIB));
    }
    return COMM_OK;
}

comm_status_t cm_headroom_next_step(size_t remaining, size_t *step) {
    static atomic_size_t taken_unchecked;
    *step = remaining;
    if (atomic_fetch_add_explicit(&taken_unchecked, remaining, memory_order_relaxed) + remaining <=
        STEP_BYTES) {
        return COMM_OK;
    }
    /* A file that cannot be opened would read as no limit. */
    if (cm_ulimits_require((struct room){.descriptors = 2}, "checking for free memory") !=
        COMM_OK) {
        return COMM_ERR_MEMORY;
    }
    const struct headroom headroom = measure();
    const uint64_t locales = (uint64_t)cm_job.node_size;
    /* Page tables and the kernel's index of the pages count too. */
    const uint64_t needed = remaining + remaining / 128 + SPARE_BYTES + locales * STEP_BYTES;
    if (needed > headroom.bytes) {
        return EXPLAIN(COMM_ERR_MEMORY,
                       "%zu more bytes do not fit in the %zu MiB left under %s; ask for less",
                       remaining, (size_t)(headroom.bytes / MIB), headroom.bound_by);
    }
    atomic_store_explicit(&taken_unchecked, 0, memory_order_relaxed);
    *step = smaller(remaining, larger(STEP_BYTES, (headroom.bytes - needed) / (2 * locales)));
    return COMM_OK;
}
