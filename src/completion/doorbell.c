#include "completion/doorbell.h"

#include "base/util.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct doorbell private_bell;
struct doorbell *cm_doorbell = &private_bell;

void cm_doorbell_place(struct doorbell *bell) {
    cm_doorbell = bell != NULL ? bell : &private_bell;
}

void cm_doorbell_wake(struct doorbell *bell) {
    atomic_fetch_add_explicit(&bell->rings, 1, memory_order_release);
    syscall(SYS_futex, &bell->rings, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

bool cm_doorbell_sleep(bool (*done)(void *context), void *context, uint64_t ns) {
    struct doorbell *const bell = cm_doorbell;
    /* Pairs with the ringer's release: a ring that we count here is one whose news `done` sees. */
    const uint32_t rings = atomic_load_explicit(&bell->rings, memory_order_acquire);
    atomic_fetch_add_explicit(&bell->sleepers, 1, memory_order_relaxed);
    atomic_thread_fence(memory_order_seq_cst);
    if (!done(context)) {
        const struct timespec limit = timespec_of(ns);
        syscall(SYS_futex, &bell->rings, FUTEX_WAIT, rings, &limit, NULL, 0);
    }
    atomic_fetch_sub_explicit(&bell->sleepers, 1, memory_order_relaxed);
    return atomic_load_explicit(&bell->rings, memory_order_relaxed) != rings;
}
