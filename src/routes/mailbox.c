#include "routes/mailbox.h"

#include "base/settings.h"
#include "base/status.h"
#include "completion/engine.h"
#include "completion/progress.h"
#include "gpu/devices.h"
#include "gpu/helper.h"

/* A heartbeat of this age proves that a kernel is waiting. */
#define FRESH_NS (200 * MICROSECOND)
/* One of this age says nothing. It covers the turns of many other processes on the card. */
#define SILENCE_NS (250 * MILLISECOND)

/* A waiting kernel does a small job in less, which saves waking the launcher. */
#define GRACE_NS (10 * MICROSECOND)
#define SMALL_JOB_UNITS 16
/* After this the launcher watches over a helper that the waiting thread launched. */
#define UNWATCHED_NS (100 * MICROSECOND)

/* A span is cut so that no other job waits much longer than this. */
#define SLICE_NS (200 * MICROSECOND)
/* What a helper moves in that time on an H100, within the card and across the bus. */
#define SLICE_BYTES (256 * MIB)
#define BUS_SLICE_BYTES (8 * MIB)
/* Waiting threads may be few, so slices for them start here and grow. */
#define LEAST_SLICE_BYTES (128 * KIB)

struct desk {
    /* The job that is posted belongs to `current`. The task is queued while there is one. */
    struct posting *current;
    STAILQ_HEAD(, posting) line;
    struct task task;
    struct gpu_helper helper;
    uint64_t posted_at;
    /* When to hand the job to the launcher; 0 once that is done. */
    uint64_t summon_at;
    /* Why it will get no helper. */
    comm_status_t trouble;

    uint64_t heartbeat;
    uint64_t looked_at;
    /* The heartbeat last changed between these times. Both are 0 if its kernel has ended. */
    uint64_t beat_after;
    uint64_t beat_before;
    /* An empty job. If it ends without a heartbeat, a helper did it and no kernel is waiting. */
    struct posting probe;
    uint64_t heartbeat_at_probe;
    bool probing;
};

static struct desk desks[MAX_GPUS];
static int gates;

static int device_of(const struct desk *desk) {
    return (int)(desk - desks);
}

void cm_mailbox_count_gates(int change) {
    gates += change;
}

static enum gpu_mood listen_to(struct desk *desk) {
    const uint64_t now = clock_ns();
    const uint64_t heartbeat =
        __atomic_load_n(&cm_gpu_mailbox(device_of(desk))->heartbeat, __ATOMIC_RELAXED);
    if (heartbeat != desk->heartbeat) {
        desk->heartbeat = heartbeat;
        desk->beat_after = desk->looked_at;
        desk->beat_before = now;
    }
    desk->looked_at = now;
    return now - desk->beat_after < FRESH_NS      ? MOOD_WAITING
           : now - desk->beat_before < SILENCE_NS ? MOOD_UNSURE
                                                  : MOOD_QUIET;
}

enum gpu_mood cm_mailbox_mood(int device) {
    return gates > 0 ? MOOD_WAITING : listen_to(&desks[device]);
}

static struct communication_job next_job(struct posting *posting, enum gpu_mood mood) {
    struct communication_job *const rest = &posting->rest;
    if (rest->bytes == 0) {
        *rest = (struct communication_job){0};
        posting->more = posting->describe(posting, rest);
    }
    struct communication_job job = *rest;
    if (job.moves == 0) {
        const size_t most = mood != MOOD_QUIET     ? larger(posting->slice_bytes, LEAST_SLICE_BYTES)
                            : posting->crosses_bus ? BUS_SLICE_BYTES
                                                   : SLICE_BYTES;
        job.bytes = smaller(rest->bytes, most);
        job.units = larger(1, round_up(job.bytes, COMM_DETAIL_SPAN_UNIT_BYTES) /
                                  COMM_DETAIL_SPAN_UNIT_BYTES);
        posting->slice_bytes = job.bytes;
        rest->dst += job.bytes;
        rest->src += job.bytes;
        rest->bytes -= job.bytes;
    }
    return job;
}

static void publish(struct desk *desk, const struct communication_job *job) {
    struct communication_mailbox *const mailbox = cm_gpu_mailbox(device_of(desk));
    desk->helper =
        (struct gpu_helper){mailbox, cm_gpu_board(device_of(desk)), desk->helper.number + 1, *job};
    mailbox->job = *job;
    /* Pairs with the acquire of the thread that opens the job. */
    __atomic_store_n(&mailbox->posted, desk->helper.number, __ATOMIC_RELEASE);
    desk->posted_at = clock_ns();
    desk->trouble = COMM_OK;
}

static void summon(struct desk *desk) {
    desk->summon_at = 0;
    desk->trouble = cm_helper_summon(device_of(desk), &desk->helper);
}

/* The desk's task is queued meanwhile, so the job can end while the launch blocks. */
static void launch_here(struct desk *desk) {
    const struct gpu_helper helper = desk->helper;
    desk->summon_at = desk->posted_at + UNWATCHED_NS;
    cm_engine_unlock();
    if (cm_engine_disturbed()) {
        cm_progress_hand_back();
    }
    const bool launched = cm_helper_launch(device_of(desk), &helper);
    cm_engine_lock();
    if (!launched && desk->current != NULL && desk->helper.number == helper.number) {
        summon(desk);
    }
}

static void post_next(struct desk *desk) {
    struct posting *const posting = STAILQ_FIRST(&desk->line);
    desk->current = posting;
    if (posting == NULL) {
        return;
    }
    STAILQ_REMOVE_HEAD(&desk->line, link);
    const enum gpu_mood mood = cm_mailbox_mood(device_of(desk));
    const struct communication_job job = next_job(posting, mood);
    publish(desk, &job);
    cm_engine_poll(&desk->task);
    if (mood != MOOD_QUIET && job.units <= SMALL_JOB_UNITS) {
        desk->summon_at = desk->posted_at + GRACE_NS;
    } else if (mood == MOOD_QUIET && posting->awaited &&
               pthread_equal(posting->waiter, pthread_self())) {
        launch_here(desk);
    } else {
        summon(desk);
    }
}

static void end_job(struct desk *desk, comm_status_t status) {
    struct posting *const posting = desk->current;
    cm_engine_note_event();
    if (status == COMM_OK && (posting->more || posting->rest.bytes > 0)) {
        const uint64_t took = clock_ns() - desk->posted_at;
        posting->slice_bytes = took > SLICE_NS ? posting->slice_bytes / 2
                               : took < SLICE_NS / 2
                                   ? smaller(2 * posting->slice_bytes, SLICE_BYTES)
                                   : posting->slice_bytes;
        STAILQ_INSERT_TAIL(&desk->line, posting, link);
    } else {
        posting->finished(posting, status);
    }
    post_next(desk);
}

/* Takes back a job that has no helper, and that no kernel is there to do. */
static void give_up(struct desk *desk, int error) {
    struct communication_mailbox *const mailbox = desk->helper.mailbox;
    __atomic_store_n(&mailbox->posted, __atomic_load_n(&mailbox->done, __ATOMIC_RELAXED),
                     __ATOMIC_SEQ_CST);
    end_job(desk, error != 0 ? cm_gpu_status(error, "run a helper kernel")
                             : EXPLAIN(desk->trouble, "cannot start a thread to launch kernels; "
                                                      "check ulimit -u and ulimit -v"));
}

static void end_if_stalled(const struct desk *desk) {
    const struct posting *oldest = desk->current;
    if (!oldest->is_own) {
        oldest = STAILQ_FIRST(&desk->line);
        while (oldest != NULL && !oldest->is_own) {
            oldest = STAILQ_NEXT(oldest, link);
        }
    }
    if (oldest != NULL) {
        cm_end_if_gpu_stalled(device_of(desk), larger(oldest->asked_at, desk->posted_at));
    }
}

static void watch(struct task *task) {
    struct desk *const desk = CONTAINER_OF(task, struct desk, task);
    /* Pairs with the fence of the thread that finishes the job. */
    if (__atomic_load_n(&desk->helper.mailbox->done, __ATOMIC_ACQUIRE) == desk->helper.number) {
        end_job(desk, COMM_OK);
        return;
    }
    if (desk->summon_at != 0 && clock_ns() >= desk->summon_at) {
        summon(desk);
    }
    const int error = cm_helper_error(device_of(desk), desk->helper.number);
    if ((error != 0 || desk->trouble != COMM_OK) && listen_to(desk) == MOOD_QUIET) {
        give_up(desk, error);
        return;
    }
    if (cm_settings.timeout_ns != 0) {
        end_if_stalled(desk);
    }
    cm_engine_poll(task);
}

void cm_mailbox_post(int device, struct posting *posting) {
    struct desk *const desk = &desks[device];
    posting->waiter = pthread_self();
    posting->asked_at = cm_settings.timeout_ns != 0 ? clock_ns() : 0;
    if (STAILQ_EMPTY(&desk->line)) {
        STAILQ_INIT(&desk->line);
    }
    STAILQ_INSERT_TAIL(&desk->line, posting, link);
    if (desk->current == NULL) {
        desk->task.run = watch;
        post_next(desk);
    }
}

static bool describe_probe(struct posting *posting, struct communication_job *job) {
    (void)posting;
    (void)job;
    return false;
}

static void end_probe(struct posting *posting, comm_status_t status) {
    struct desk *const desk = CONTAINER_OF(posting, struct desk, probe);
    (void)status;
    desk->probing = false;
    listen_to(desk);
    if (desk->heartbeat == desk->heartbeat_at_probe) {
        desk->beat_after = 0;
        desk->beat_before = 0;
    }
}

void cm_mailbox_probe(int device) {
    struct desk *const desk = &desks[device];
    if (!desk->probing) {
        desk->probing = true;
        desk->heartbeat_at_probe = desk->heartbeat;
        desk->probe = (struct posting){.describe = describe_probe, .finished = end_probe};
        cm_mailbox_post(device, &desk->probe);
    }
}
