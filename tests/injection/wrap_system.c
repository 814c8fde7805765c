/* The system calls, and the rest of the C library. */
#include "wrap.h"

#include "gpu/table.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <iconv.h>
#include <limits.h>
#include <locale.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>

#define WRAP_SYSTEM(name, error, type, parameters, arguments)                                      \
    WRAP_PLAIN(name, FAULT_SYSTEM, WITH_ERRNO(error, (type)-1), type, parameters, arguments)
#define WRAP_NULL(name, error, type, parameters, arguments)                                        \
    WRAP_PLAIN(name, FAULT_SYSTEM, WITH_ERRNO(error, (type)0), type, parameters, arguments)

/* clang-format off */
WRAP_SYSTEM(access, EIO, int, (const char *path, int mode), (path, mode))
WRAP_SYSTEM(atexit, ENOMEM, int, (void (*handler)(void)), (handler))
WRAP_SYSTEM(eventfd, EMFILE, int, (unsigned count, int flags), (count, flags))
WRAP_SYSTEM(eventfd_read, EINTR, int, (int fd, eventfd_t *count), (fd, count))
WRAP_SYSTEM(fallocate, ENOSPC, int, (int fd, int mode, off_t at, off_t bytes), (fd, mode, at, bytes))
WRAP_SYSTEM(fchmod, EPERM, int, (int fd, mode_t mode), (fd, mode))
WRAP_SYSTEM(fstat, ENOMEM, int, (int fd, struct stat *facts), (fd, facts))
WRAP_SYSTEM(ftruncate, EFBIG, int, (int fd, off_t bytes), (fd, bytes))
WRAP_SYSTEM(getentropy, ENOSYS, int, (void *to, size_t bytes), (to, bytes))
WRAP_SYSTEM(getline, ENOMEM, ssize_t, (char **line, size_t *room, FILE *file), (line, room, file))
WRAP_SYSTEM(__getdelim, ENOMEM, ssize_t, (char **line, size_t *room, int end, FILE *file),
            (line, room, end, file))
WRAP_SYSTEM(getrlimit, EPERM, int, (int resource, struct rlimit *limit), (resource, limit))
WRAP_SYSTEM(iconv_open, ENOMEM, iconv_t, (const char *to, const char *from), (to, from))
WRAP_SYSTEM(madvise, EAGAIN, int, (void *at, size_t bytes, int advice), (at, bytes, advice))
WRAP_SYSTEM(memfd_create, EMFILE, int, (const char *name, unsigned flags), (name, flags))
WRAP_SYSTEM(mkostemp, EMFILE, int, (char *pattern, int flags), (pattern, flags))
WRAP_SYSTEM(msync, ENOMEM, int, (void *at, size_t bytes, int flags), (at, bytes, flags))
WRAP_SYSTEM(ppoll, ENOMEM, int,
            (struct pollfd *fds, nfds_t count, const struct timespec *limit, const sigset_t *mask),
            (fds, count, limit, mask))
WRAP_SYSTEM(pread, EIO, ssize_t, (int fd, void *to, size_t bytes, off_t at), (fd, to, bytes, at))
WRAP_SYSTEM(process_vm_readv, EPERM, ssize_t,
            (pid_t pid, const struct iovec *ours, unsigned long our_count,
             const struct iovec *theirs, unsigned long their_count, unsigned long flags),
            (pid, ours, our_count, theirs, their_count, flags))
WRAP_SYSTEM(process_vm_writev, EPERM, ssize_t,
            (pid_t pid, const struct iovec *ours, unsigned long our_count,
             const struct iovec *theirs, unsigned long their_count, unsigned long flags),
            (pid, ours, our_count, theirs, their_count, flags))
WRAP_SYSTEM(pwrite, ENOSPC, ssize_t, (int fd, const void *from, size_t bytes, off_t at),
            (fd, from, bytes, at))
WRAP_SYSTEM(read, EIO, ssize_t, (int fd, void *to, size_t bytes), (fd, to, bytes))
WRAP_SYSTEM(rename, EIO, int, (const char *from, const char *to), (from, to))
WRAP_SYSTEM(sched_getaffinity, EINVAL, int, (pid_t pid, size_t bytes, cpu_set_t *cpus),
            (pid, bytes, cpus))
WRAP_SYSTEM(sched_setaffinity, EINVAL, int, (pid_t pid, size_t bytes, const cpu_set_t *cpus),
            (pid, bytes, cpus))
WRAP_SYSTEM(setenv, ENOMEM, int, (const char *name, const char *value, int force), (name, value, force))
WRAP_SYSTEM(setrlimit, EPERM, int, (int resource, const struct rlimit *limit), (resource, limit))
WRAP_SYSTEM(statvfs, EIO, int, (const char *path, struct statvfs *facts), (path, facts))
WRAP_SYSTEM(stat, ENOMEM, int, (const char *path, struct stat *facts), (path, facts))
WRAP_SYSTEM(write, ENOSPC, ssize_t, (int fd, const void *from, size_t bytes), (fd, from, bytes))

WRAP_NULL(dladdr, 0, int, (const void *address, Dl_info *info), (address, info))
WRAP_NULL(fgets, EIO, char *, (char *line, int room, FILE *file), (line, room, file))
WRAP_NULL(fopen, EMFILE, FILE *, (const char *path, const char *mode), (path, mode))
WRAP_NULL(fread, EIO, size_t, (void *to, size_t size, size_t count, FILE *file),
          (to, size, count, file))
WRAP_NULL(getcwd, ENOMEM, char *, (char *path, size_t room), (path, room))
WRAP_NULL(newlocale, ENOMEM, locale_t, (int mask, const char *name, locale_t base),
          (mask, name, base))
WRAP_NULL(open_memstream, ENOMEM, FILE *, (char **text, size_t *length), (text, length))
WRAP_NULL(realpath, ENOMEM, char *, (const char *path, char *full), (path, full))

WRAP_PLAIN(pthread_atfork, FAULT_SYSTEM, ENOMEM, int,
           (void (*before)(void), void (*parent)(void), void (*child)(void)),
           (before, parent, child))
/* clang-format on */

WRAP(open, int, const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return fault_strikes("open", FAULT_SYSTEM) ? WITH_ERRNO(EMFILE, -1)
                                               : REAL(open)(path, flags, mode);
}

WRAP(prctl, int, int option, ...) {
    va_list arguments;
    va_start(arguments, option);
    const unsigned long value = option != PR_GET_DUMPABLE ? va_arg(arguments, unsigned long) : 0;
    va_end(arguments);
    return fault_strikes("prctl", FAULT_SYSTEM) ? WITH_ERRNO(EPERM, -1)
                                                : REAL(prctl)(option, value, 0UL, 0UL, 0UL);
}

/* As on Linux, the descriptor is closed all the same. */
WRAP(close, int, int fd) {
    const int result = REAL(close)(fd);
    return fault_strikes("close", FAULT_SYSTEM) ? WITH_ERRNO(EIO, -1) : result;
}

WRAP(fclose, int, FILE *file) {
    const int result = REAL(fclose)(file);
    return fault_strikes("fclose", FAULT_SYSTEM) ? WITH_ERRNO(EIO, EOF) : result;
}

WRAP(gethostname, int, char *name, size_t room) {
    if (fault_strikes("gethostname", FAULT_SYSTEM)) {
        return WITH_ERRNO(EPERM, -1);
    }
    (void)snprintf(name, room, "node%d", faults_node());
    return 0;
}

WRAP(pthread_create, int, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
     void *context) {
    const int error = fault_strikes("pthread_create", FAULT_SYSTEM)
                          ? EAGAIN
                          : REAL(pthread_create)(thread, attributes, run, context);
    HOLD(HOLDING_THREAD, error == 0, 0);
    return error;
}

WRAP(pthread_join, int, pthread_t thread, void **result) {
    const int error = REAL(pthread_join)(thread, result);
    holdings_remove(HOLDING_THREAD, error == 0);
    return error;
}

static atomic_bool is_own_key[PTHREAD_KEYS_MAX];

WRAP(pthread_key_create, int, pthread_key_t *key, void (*at_exit)(void *)) {
    const int error = fault_strikes("pthread_key_create", FAULT_SYSTEM)
                          ? EAGAIN
                          : REAL(pthread_key_create)(key, at_exit);
    if (error == 0) {
        atomic_store(&is_own_key[*key], true);
    }
    return error;
}

WRAP(pthread_setspecific, int, pthread_key_t key, const void *value) {
    if (!atomic_load(&is_own_key[key])) {
        (void)fprintf(stderr, "the library writes to a thread key that it does not own\n");
        abort();
    }
    return fault_strikes("pthread_setspecific", FAULT_SYSTEM)
               ? ENOMEM
               : REAL(pthread_setspecific)(key, value);
}

/* These two fail for real, so that dlerror has something to say. */
WRAP(dlopen, void *, const char *path, int flags) {
    return REAL(dlopen)(fault_strikes("dlopen", FAULT_SYSTEM) ? "/dev/null" : path, flags);
}

WRAP(dlsym, void *, void *library, const char *name) {
    void *const found = REAL(dlsym)(library, fault_strikes("dlsym", FAULT_SYSTEM) ? "-" : name);
    return found != NULL && strcmp(name, GPU_TABLE_SYMBOL) == 0 ? wrap_gpu_table(found) : found;
}
