/* Whether the library runs, and how it ends the job when a call cannot go on.
 *
 * Throughout this folder `call` is the name of the program's call. Communication gets it as the
 * file, with line 0, so that its own messages and reports name that call too. */
#ifndef CM_SHMEM_STATE_H
#define CM_SHMEM_STATE_H

#include <communication.h>

#include <stdbool.h>

struct shmem_state {
    /* Both are -1 before shmem_init, and keep their values after shmem_finalize. */
    int my_pe;
    int n_pes;
    bool running;
    /* Exit handlers and destructors that run later may still free their blocks. */
    bool stopped_at_exit;
};

extern __attribute__((visibility("hidden"))) struct shmem_state cm_shmem;

/* Prints one line that names the call. */
void cm_shmem_complain(const char *call, const char *cause);

/* Prints such a line, and ends the job. */
__attribute__((noreturn, cold, format(printf, 2, 3))) void cm_shmem_fail(const char *call,
                                                                         const char *format, ...);

/* The same for a failure of Communication. */
__attribute__((noreturn, cold)) void cm_shmem_fail_with(comm_status_t status, const char *call);

static inline void shmem_require_ok(comm_status_t status, const char *call) {
    if (__builtin_expect(status < 0, 0)) {
        cm_shmem_fail_with(status, call);
    }
}

const char *cm_shmem_why_not_running(void);
void cm_shmem_require_running(const char *call);

/* For a pointer that the call would otherwise crash on. */
void cm_shmem_require_pointer(const void *pointer, const char *name, const char *call);

/* Zeroed memory, to be freed. It is never NULL. */
__attribute__((returns_nonnull)) void *cm_shmem_scratch(size_t count, size_t size,
                                                        const char *call);

#endif
