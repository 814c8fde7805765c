#include "memory/segment.h"

#include "base/status.h"
#include "base/ulimits.h"
#include "memory/headroom.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* The largest ordinary page size in use. */
#define PAGE_BYTES (64 * KIB)
#define HUGE_PAGE_BYTES SEGMENT_PART_BYTES
#define LIST_POSITION round_up(sizeof(struct control), PAGE_BYTES)
#define UNREACHABLE ((struct control *)MAP_FAILED)

/* Since Linux 6.1, which C libraries may not know of yet. */
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

_Static_assert(COMM_DETAIL_LOCAL_HALF / GRANULE_BYTES * sizeof(struct descriptor) <= 15 * MIB,
               "the list of symmetric regions fits before the heap");

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int own_fd = -1;
static uint64_t file_bytes;
static struct extents taken;
/* NULL until tried. Stored with release and loaded with acquire. */
static _Atomic(struct control *) *controls;

static comm_status_t grow(uint64_t bytes) {
    /* Passing this limit raises a signal that kills. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur) {
        return EXPLAIN(COMM_ERR_MEMORY, "shared memory needs a file of %zu MiB; raise ulimit -f",
                       (size_t)(bytes / MIB));
    }
    if (bytes > file_bytes && ftruncate(own_fd, (off_t)bytes) != 0) {
        return EXPLAIN(COMM_ERR_MEMORY, "cannot grow shared memory to %zu MiB: %s",
                       (size_t)(bytes / MIB), strerror(errno));
    }
    file_bytes = larger(file_bytes, bytes);
    return COMM_OK;
}

static char *map_file(int fd, void *place, uint64_t position, size_t bytes) {
    char *const address = mmap(place, bytes, PROT_READ | PROT_WRITE,
                               MAP_SHARED | (place != NULL ? MAP_FIXED : 0), fd, (off_t)position);
    if (address == MAP_FAILED) {
        cm_set_reason("cannot map %zu bytes: %s; check ulimit -v and vm.max_map_count", bytes,
                      strerror(errno));
        return NULL;
    }
    return address;
}

/* On a granule boundary where there is room, so that huge pages fit and no two share an entry of
 * the inline table. */
static char *map_aligned(int fd, uint64_t position, size_t bytes) {
    if (cm_ulimits_require((struct room){.bytes = bytes + SPARE_ADDRESS_BYTES},
                           "mapping shared memory") != COMM_OK) {
        return NULL;
    }
    char *const area = mmap(NULL, bytes + GRANULE_BYTES, PROT_NONE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (area == MAP_FAILED) {
        return map_file(fd, NULL, position, bytes);
    }
    const size_t lead = round_up((uintptr_t)area, GRANULE_BYTES) - (uintptr_t)area;
    char *const address = map_file(fd, area + lead, position, bytes);
    if (address == NULL) {
        munmap(area, bytes + GRANULE_BYTES);
        return NULL;
    }
    if (lead > 0) {
        munmap(area, lead);
    }
    munmap(address + round_up(bytes, (uint64_t)getpagesize()), GRANULE_BYTES - lead);
    return address;
}

static comm_status_t commit(uint64_t position, size_t bytes) {
    /* An interrupted call undoes its work, so under a profiler's signals only a short one ends. */
    for (size_t done = 0, step = 64 * MIB; done < bytes;) {
        const size_t length = smaller(step, bytes - done);
        if (fallocate(own_fd, 0, (off_t)(position + done), (off_t)length) == 0) {
            done += length;
        } else if (errno == EINTR) {
            step = larger(step / 4, PAGE_BYTES);
        } else {
            return EXPLAIN(COMM_ERR_MEMORY, "the system cannot back %zu bytes: %s; ask for less",
                           bytes, strerror(errno));
        }
    }
    return COMM_OK;
}

comm_status_t cm_segment_open(struct member *self) {
    struct stat identity;
    own_fd = memfd_create("communication", MFD_CLOEXEC);
    if (own_fd < 0 || fchmod(own_fd, S_IRUSR | S_IWUSR) != 0 || fstat(own_fd, &identity) != 0) {
        return EXPLAIN(COMM_ERR_SYSTEM, "cannot create shared memory: %s; check ulimit -n",
                       strerror(errno));
    }
    controls = calloc((size_t)cm_job.size, sizeof *controls);
    if (controls == NULL) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory for %d locales", cm_job.size);
    }
    if (grow(SEGMENT_FIRST_POSITION) != COMM_OK || commit(0, sizeof(struct control)) != COMM_OK) {
        return COMM_ERR_MEMORY;
    }
    struct control *const control = (void *)map_file(own_fd, NULL, 0, sizeof *control);
    if (control == NULL) {
        return COMM_ERR_MEMORY;
    }
    atomic_store_explicit(&controls[cm_job.here], control, memory_order_release);
    cm_doorbell_place(&control->doorbell);
    self->pid = getpid();
    self->segment_fd = own_fd;
    self->segment_inode = identity.st_ino;
    return COMM_OK;
}

void cm_segment_close(void) {
    cm_doorbell_place(NULL);
    for (int32_t locale = 0; controls != NULL && locale < cm_job.size; locale++) {
        struct control *const control =
            atomic_load_explicit(&controls[locale], memory_order_relaxed);
        if (control != NULL && control != UNREACHABLE) {
            munmap(control, sizeof *control);
        }
    }
    free((void *)controls);
    controls = NULL;
    cm_extents_clear(&taken);
    if (own_fd >= 0) {
        close(own_fd);
    }
    own_fd = -1;
    file_bytes = 0;
}

/* In another container the same process id is somebody else, so the file is identified before it
 * is opened. All memfds are on one device. */
static int open_peer(int32_t locale) {
    const struct member *const member = &cm_job.members[locale];
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", member->pid, member->segment_fd);
    struct stat ours;
    struct stat theirs;
    if (fstat(own_fd, &ours) == 0 && stat(path, &theirs) == 0) {
        if (theirs.st_dev != ours.st_dev || theirs.st_ino != member->segment_inode ||
            theirs.st_ino == ours.st_ino) {
            cm_set_reason("%s is another process's file", path);
            return -1;
        }
        const int fd = open(path, O_RDWR | O_CLOEXEC);
        if (fd >= 0) {
            return fd;
        }
    }
    cm_set_reason("%s: %s", path, strerror(errno));
    return -1;
}

char *cm_segment_map(int32_t locale, uint64_t position, size_t bytes) {
    const int fd = open_peer(locale);
    if (fd < 0) {
        return NULL;
    }
    char *const address =
        position == 0 ? map_file(fd, NULL, 0, bytes) : map_aligned(fd, position, bytes);
    close(fd);
    return address;
}

struct control *cm_segment_control(int32_t locale) {
    struct control *control = atomic_load_explicit(&controls[locale], memory_order_acquire);
    if (control == NULL && job_may_map(locale)) {
        pthread_mutex_lock(&lock);
        control = atomic_load_explicit(&controls[locale], memory_order_relaxed);
        if (control == NULL) {
            control = (void *)cm_segment_map(locale, 0, sizeof *control);
        }
        if (control == NULL) {
            control = UNREACHABLE;
            NOTICE_ONCE("cannot share memory with locale %d (%s); falling back to the network",
                        locale, cm_reason());
        }
        atomic_store_explicit(&controls[locale], control, memory_order_release);
        pthread_mutex_unlock(&lock);
    }
    return control == UNREACHABLE ? NULL : control;
}

static void release_position(uint64_t position) {
    pthread_mutex_lock(&lock);
    cm_extents_remove(&taken, position);
    pthread_mutex_unlock(&lock);
}

comm_status_t cm_segment_take(size_t bytes, uint64_t *position, char **address) {
    const size_t length = round_up(bytes, HUGE_PAGE_BYTES);
    pthread_mutex_lock(&lock);
    cm_extents_fit(&taken, SEGMENT_FIRST_POSITION, INT64_MAX, length, position);
    comm_status_t status = grow(*position + length);
    if (status == COMM_OK && !cm_extents_add(&taken, *position, length, NULL)) {
        status = EXPLAIN(COMM_ERR_MEMORY, "no memory to record an allocation");
    }
    pthread_mutex_unlock(&lock);
    if (status != COMM_OK) {
        return status;
    }
    *address = map_aligned(own_fd, *position, length);
    if (*address == NULL) {
        release_position(*position);
        return COMM_ERR_MEMORY;
    }
    return COMM_OK;
}

/* Huge pages make random access two to three times as fast. Systems rarely give them to shared
 * memory unasked, but they will collapse a range that has a page in it. Failing does no harm. */
static void try_huge_pages(uint64_t position, char *address, size_t bytes) {
    for (size_t at = round_up(position, HUGE_PAGE_BYTES) - position; at + HUGE_PAGE_BYTES <= bytes;
         at += HUGE_PAGE_BYTES) {
        if (fallocate(own_fd, 0, (off_t)(position + at), 1) != 0 ||
            madvise(address + at, HUGE_PAGE_BYTES, MADV_COLLAPSE) != 0) {
            return;
        }
    }
}

comm_status_t cm_segment_back(uint64_t position, char *address, size_t bytes) {
    for (size_t done = 0, step = 0; done < bytes; done += step) {
        if (cm_headroom_next_step(bytes - done, &step) != COMM_OK) {
            return COMM_ERR_MEMORY;
        }
        try_huge_pages(position + done, address + done, step);
        if (commit(position + done, step) != COMM_OK) {
            return COMM_ERR_MEMORY;
        }
    }
    return COMM_OK;
}

void cm_segment_return(uint64_t position, char *address, size_t bytes) {
    const size_t length = round_up(bytes, HUGE_PAGE_BYTES);
    munmap(address, length);
    /* A part that could not be emptied is not zero, and is never used again. */
    if (fallocate(own_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)position,
                  (off_t)length) == 0) {
        release_position(position);
    }
}

static off_t place_in_list(uint64_t offset) {
    return (off_t)(LIST_POSITION + offset / GRANULE_BYTES * sizeof(struct descriptor));
}

comm_status_t cm_segment_list(const struct descriptor *descriptor) {
    if (pwrite(own_fd, descriptor, sizeof *descriptor, place_in_list(descriptor->offset)) !=
        (ssize_t)sizeof *descriptor) {
        return EXPLAIN(COMM_ERR_MEMORY, "cannot write to shared memory: %s", strerror(errno));
    }
    return COMM_OK;
}

bool cm_segment_look_up(int32_t locale, uint64_t offset, struct descriptor *descriptor) {
    const int fd = cm_segment_control(locale) != NULL ? open_peer(locale) : -1;
    if (fd < 0) {
        return false;
    }
    const ssize_t got = pread(fd, descriptor, sizeof *descriptor, place_in_list(offset));
    close(fd);
    return got == (ssize_t)sizeof *descriptor;
}
