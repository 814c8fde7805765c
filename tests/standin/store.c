#include "store.h"

#include "standin.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEVICE_CAPACITY_BYTES ((size_t)16 << 30)

/* The byte of an allocation that is locked to say so. */
enum mark {
    MARK_PUBLISHED,
    MARK_OPENED,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int own_file = -1;
static off_t file_end;
static size_t used_bytes[STANDIN_DEVICES];

static struct flock mark_lock(off_t offset, enum mark mark, short type) {
    return (struct flock){
        .l_type = type, .l_whence = SEEK_SET, .l_start = offset + (off_t)mark, .l_len = 1};
}

static void set_mark(int file, off_t offset, enum mark mark, bool on) {
    struct flock request = mark_lock(offset, mark, on ? F_RDLCK : F_UNLCK);
    if (fcntl(file, F_OFD_SETLK, &request) != 0) {
        standin_abort("cannot lock the file of device memory");
    }
}

static bool is_marked_by_another(int file, off_t offset, enum mark mark) {
    struct flock request = mark_lock(offset, mark, F_WRLCK);
    if (fcntl(file, F_OFD_GETLK, &request) != 0) {
        standin_abort("cannot test a lock on the file of device memory");
    }
    return request.l_type != F_UNLCK;
}

static off_t whole_pages(size_t bytes) {
    const off_t page_bytes = sysconf(_SC_PAGESIZE);
    return ((off_t)bytes + page_bytes - 1) / page_bytes * page_bytes;
}

static bool reserve(struct range *range) {
    pthread_mutex_lock(&lock);
    if (own_file < 0) {
        own_file = memfd_create("hip-stand-in", MFD_CLOEXEC);
    }
    const bool reserved = range->bytes <= DEVICE_CAPACITY_BYTES - used_bytes[range->device] &&
                          ftruncate(own_file, file_end + whole_pages(range->bytes)) == 0;
    if (reserved) {
        range->file_offset = file_end;
        file_end += whole_pages(range->bytes);
        used_bytes[range->device] += range->bytes;
    }
    pthread_mutex_unlock(&lock);
    return reserved;
}

static void unreserve(const struct range *range) {
    (void)fallocate(own_file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, range->file_offset,
                    whole_pages(range->bytes));
    pthread_mutex_lock(&lock);
    used_bytes[range->device] -= range->bytes;
    pthread_mutex_unlock(&lock);
}

bool store_allocate(struct range *range) {
    if (!reserve(range)) {
        return false;
    }
    const bool mapped = range_map(range, own_file);
    if (!mapped) {
        unreserve(range);
    }
    return mapped;
}

/* This and store_open each change their own mark before they test the other's, so that in a race
 * at least one of them notices. */
void store_release(const struct range *range) {
    set_mark(own_file, range->file_offset, MARK_PUBLISHED, false);
    if (is_marked_by_another(own_file, range->file_offset, MARK_OPENED)) {
        standin_abort("hipFree of %zu bytes at %p, which another process still has open",
                      range->bytes, (void *)range->base);
    }
    range_unmap(range);
    unreserve(range);
}

static ino_t inode_of(int file) {
    struct stat status;
    return fstat(file, &status) == 0 ? status.st_ino : 0;
}

struct store_name store_publish(const struct range *range) {
    set_mark(own_file, range->file_offset, MARK_PUBLISHED, true);
    return (struct store_name){.process = getpid(),
                               .file = own_file,
                               .inode = inode_of(own_file),
                               .offset = range->file_offset};
}

int store_open(const struct store_name *name) {
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)name->process, name->file);
    const int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0) {
        return -1;
    }
    if (inode_of(file) == name->inode) {
        set_mark(file, name->offset, MARK_OPENED, true);
        if (is_marked_by_another(file, name->offset, MARK_PUBLISHED)) {
            return file;
        }
    }
    close(file);
    return -1;
}
