#include "shmem/active_sets.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* An eighth of the teams that a PE can be in. */
#define MOST_KEPT 128

struct triplet {
    int32_t start;
    int32_t stride;
    int32_t size;
};

/* What a member sends to the first one, in an exchange. */
struct letter {
    struct triplet set;
    char data[COMM_TEAM_EXCHANGE_BYTES];
};

/* The members' all-gather. The first member has a place for a letter from each PE, and answers only
 * those that have written. So a place is never written twice before it has been read. */
struct mailbox {
    uint64_t is_full;
    struct letter letter;
};

struct meeting {
    struct triplet set;
    const char *call;
};

/* Symmetric: one for each PE. This PE's own says when the answer has come. */
static struct mailbox *mailboxes;
static char *answer;

/* Held while a team is made, since there is one answer. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    struct triplet set;
    comm_team_t members;
} kept[MOST_KEPT];
/* Stored with release once its entry is filled, and loaded with acquire. */
static _Atomic(size_t) kept_count;

const void *cm_shmem_active_sets_open(const char *call) {
    const size_t count = (size_t)cm_shmem.n_pes;
    mailboxes = communication_alloc(count, sizeof *mailboxes + COMM_TEAM_EXCHANGE_BYTES, COMM_HOST,
                                    call, 0);
    if (mailboxes == NULL) {
        cm_shmem_fail(call, "cannot allocate symmetric memory");
    }
    answer = (char *)(mailboxes + count);
    return mailboxes;
}

void cm_shmem_active_sets_close(void) {
    while (kept_count > 0) {
        comm_team_free(kept[--kept_count].members);
    }
}

static bool is_same(struct triplet a, struct triplet b) {
    return a.start == b.start && a.stride == b.stride && a.size == b.size;
}

static void send(void *place, const void *data, size_t bytes, struct mailbox *mailbox, int pe,
                 const char *call) {
    shmem_require_ok(communication_copy_signal(communication_on(place, pe), data, bytes, 1,
                                               communication_on(&mailbox->is_full, pe), 1,
                                               COMM_SIGNAL_SET, COMM_UNCACHED, call, 0),
                     call);
}

static void receive(struct mailbox *mailbox, const char *call) {
    shmem_require_ok(
        communication_wait_until(&mailbox->is_full, COMM_TYPE_UINT64, COMM_NE, 0, call, 0), call);
    __atomic_store_n(&mailbox->is_full, 0, __ATOMIC_SEQ_CST);
}

static void gather_and_answer(const struct meeting *meeting, char *all, size_t bytes_each) {
    const struct triplet set = meeting->set;
    for (int32_t rank = 1; rank < set.size; rank++) {
        const int pe = set.start + rank * set.stride;
        receive(&mailboxes[pe], meeting->call);
        if (!is_same(mailboxes[pe].letter.set, set)) {
            cm_shmem_fail(meeting->call,
                          "PE %d is in a collective over another active set; pass the same "
                          "PE_start, logPE_stride and PE_size on all members",
                          pe);
        }
        memcpy(all + (size_t)rank * bytes_each, mailboxes[pe].letter.data, bytes_each);
    }
    for (int32_t rank = 1; rank < set.size; rank++) {
        const int pe = set.start + rank * set.stride;
        send(answer, all, (size_t)set.size * bytes_each, &mailboxes[pe], pe, meeting->call);
    }
}

static int exchange(const void *mine, void *all, size_t bytes_each, void *context) {
    const struct meeting *const meeting = context;
    if (cm_shmem.my_pe == meeting->set.start) {
        memcpy(all, mine, bytes_each);
        gather_and_answer(meeting, all, bytes_each);
    } else {
        struct mailbox *const own = &mailboxes[cm_shmem.my_pe];
        struct letter letter = {.set = meeting->set};
        memcpy(letter.data, mine, bytes_each);
        send(&own->letter, &letter, sizeof letter, own, meeting->set.start, meeting->call);
        receive(own, meeting->call);
        memcpy(all, answer, (size_t)meeting->set.size * bytes_each);
    }
    return 0;
}

/* A team is kept by all its members or by none. */
static struct active_set form(struct triplet set, int32_t rank, const char *call) {
    comm_team_t members = COMM_TEAM_NONE;
    pthread_mutex_lock(&lock);
    shmem_require_ok(communication_team_form(rank, set.size, exchange, &(struct meeting){set, call},
                                             &members, call, 0),
                     call);
    const size_t count = atomic_load_explicit(&kept_count, memory_order_relaxed);
    int32_t has_room = count < MOST_KEPT;
    shmem_require_ok(communication_all_reduce(members, &has_room, &has_room, 1, COMM_TYPE_INT32,
                                              COMM_MIN, 0, call, 0),
                     call);
    if (has_room) {
        kept[count].set = set;
        kept[count].members = members;
        atomic_store_explicit(&kept_count, count + 1, memory_order_release);
    }
    pthread_mutex_unlock(&lock);
    return (struct active_set){members, has_room != 0};
}

static struct triplet checked(int start, int log_stride, int size, const char *call) {
    cm_shmem_require_running(call);
    const int shift = size == 1 ? 0 : log_stride;
    if (start < 0 || size < 1 || shift < 0 || shift > 30 ||
        start + (((int64_t)size - 1) << shift) >= cm_shmem.n_pes) {
        cm_shmem_fail(call,
                      "PE_start %d, logPE_stride %d and PE_size %d are no active set among %d PEs",
                      start, log_stride, size, cm_shmem.n_pes);
    }
    return (struct triplet){start, 1 << shift, size};
}

struct active_set cm_shmem_active_set_enter(int start, int log_stride, int size, const char *call) {
    const struct triplet set = checked(start, log_stride, size, call);
    const int distance = cm_shmem.my_pe - start;
    if (distance < 0 || distance % set.stride != 0 || distance / set.stride >= size) {
        cm_shmem_fail(call,
                      "this PE is not in the active set of PE_start %d, logPE_stride %d and "
                      "PE_size %d; only its members make the call",
                      start, log_stride, size);
    }
    const size_t count = atomic_load_explicit(&kept_count, memory_order_acquire);
    for (size_t i = 0; i < count; i++) {
        if (is_same(kept[i].set, set)) {
            return (struct active_set){kept[i].members, true};
        }
    }
    return form(set, distance / set.stride, call);
}

void cm_shmem_active_set_leave(struct active_set set, const char *call) {
    if (!set.is_kept) {
        shmem_require_ok(communication_team_free(set.members, call, 0), call);
    }
}
