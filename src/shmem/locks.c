/* Locks, as queues. A PE joins with one atomic, and then watches only its own memory.
 *
 * The lock's long is two words. The first, on the lock's home PE, names the last PE in the queue.
 * The second, on each PE, is its place in it. PEs are stored plus one, so that 0 is nobody. */
#include "shmem/motion.h"

#include <shmem.h>

#define QUEUED UINT32_C(0x80000000)
#define GRANTED UINT32_C(0x40000000)
#define SUCCESSOR (GRANTED - 1)

struct lock {
    uint32_t last;
    uint32_t place;
};

_Static_assert(sizeof(struct lock) <= sizeof(long), "a lock fits in the program's variable");

struct awaited {
    const uint32_t *place;
    uint32_t bits;
};

static int has_bits(void *context) {
    const struct awaited *const awaited = context;
    /* Pairs with the release of the neighbour's atomic. */
    return (__atomic_load_n(awaited->place, __ATOMIC_ACQUIRE) & awaited->bits) != 0;
}

static void await(const struct lock *lock, uint32_t bits, const char *call) {
    shmem_require_ok(
        communication_wait_for(has_bits, &(struct awaited){&lock->place, bits}, call, 0), call);
}

static uint32_t this_pe(void) {
    return (uint32_t)cm_shmem.my_pe + 1;
}

/* Homes are spread by the global pointer, which is the same on all PEs. */
static int home_of(const struct lock *lock, const char *call) {
    return (int)((uintptr_t)motion_twin(lock, 0, call) / sizeof(long) % (unsigned)cm_shmem.n_pes);
}

static uint32_t replace_last(struct lock *lock, int home, uint32_t expected, uint32_t desired,
                             const char *call) {
    return (uint32_t)cm_shmem_fetch(COMM_ATOMIC_COMPARE_EXCHANGE, sizeof lock->last, &lock->last,
                                    desired, expected, home, call);
}

static void tell(struct lock *lock, uint32_t neighbour, uint32_t bits, const char *call) {
    cm_shmem_fetch(COMM_ATOMIC_OR, sizeof lock->place, &lock->place, bits, 0, (int)neighbour - 1,
                   call);
}

static bool take_place(struct lock *lock) {
    uint32_t vacant = 0;
    return __atomic_compare_exchange_n(&lock->place, &vacant, QUEUED, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}

static void leave_place(struct lock *lock) {
    __atomic_store_n(&lock->place, 0, __ATOMIC_SEQ_CST);
}

void shmem_set_lock(volatile long *lock) {
    struct lock *const queue = (struct lock *)(uintptr_t)lock;
    const int home = home_of(queue, __func__);
    if (!take_place(queue)) {
        cm_shmem_fail(__func__, "this PE already holds or awaits the lock, or the lock did not "
                                "start as zero");
    }
    const uint32_t predecessor = (uint32_t)cm_shmem_fetch(
        COMM_ATOMIC_EXCHANGE, sizeof queue->last, &queue->last, this_pe(), 0, home, __func__);
    if (predecessor > (uint32_t)cm_shmem.n_pes) {
        cm_shmem_fail(__func__, "the lock did not start as zero");
    }
    if (predecessor != 0) {
        tell(queue, predecessor, this_pe(), __func__);
        await(queue, GRANTED, __func__);
    }
}

int shmem_test_lock(volatile long *lock) {
    struct lock *const queue = (struct lock *)(uintptr_t)lock;
    const int home = home_of(queue, __func__);
    if (take_place(queue)) {
        if (replace_last(queue, home, 0, this_pe(), __func__) == 0) {
            return 0;
        }
        leave_place(queue);
    }
    shmem_require_ok(communication_poll(__func__, 0), __func__);
    return 1;
}

void shmem_clear_lock(volatile long *lock) {
    struct lock *const queue = (struct lock *)(uintptr_t)lock;
    const int home = home_of(queue, __func__);
    cm_shmem_quiet(__func__);
    const uint32_t place = __atomic_load_n(&queue->place, __ATOMIC_ACQUIRE);
    if ((place & QUEUED) == 0) {
        cm_shmem_fail(__func__, "this PE does not hold the lock");
    }
    if ((place & SUCCESSOR) != 0 ||
        replace_last(queue, home, this_pe(), 0, __func__) != this_pe()) {
        await(queue, SUCCESSOR, __func__);
        tell(queue, __atomic_load_n(&queue->place, __ATOMIC_RELAXED) & SUCCESSOR, GRANTED,
             __func__);
    }
    leave_place(queue);
}
