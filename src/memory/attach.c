#include "memory/attach.h"

#include "base/deputy.h"
#include "base/reserve.h"
#include "base/spawn.h"
#include "base/status.h"
#include "completion/progress.h"
#include "completion/wait.h"
#include "memory/holding.h"
#include "memory/imports.h"
#include "memory/segment.h"
#include "network/network.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

/* A question to an owner about the region at one granule. */
struct inquiry {
    LIST_ENTRY(inquiry) link;
    uint64_t granule;
    /* The owner dropped a region meanwhile, so the answer may describe what is gone. */
    bool doubtful;
    STAILQ_HEAD(, attaching) waiting;
    struct task answered;
    struct request request;
    struct {
        struct descriptor descriptor;
        char key[MAX_KEY_BYTES];
    } answer;
};

/* A region that is no longer listed, on its way out. */
struct departure {
    struct task task;
    struct region *region;
    /* Copied from the record, which is reused once nothing pins it. */
    struct descriptor descriptor;
    int32_t locale;
    char *address;
    pthread_t unmapper;
    /* The owner's request, if it waits for a reply. */
    bool requested;
    struct message_header request;
};

static LIST_HEAD(, inquiry) inquiries = LIST_HEAD_INITIALIZER(inquiries);
static atomic_size_t departures;
/* Those that the caller who dismissed them is to unmap. */
static struct task_queue unpinned = STAILQ_HEAD_INITIALIZER(unpinned);
static atomic_bool any_unpinned;

static bool is_plausible(const struct descriptor *descriptor, uint64_t global) {
    const uint64_t offset = communication_address_offset(global);
    const uint64_t half = offset & COMM_DETAIL_LOCAL_HALF;
    return descriptor->offset % GRANULE_BYTES == 0 && descriptor->offset <= offset &&
           descriptor->offset >= half && descriptor->bytes < COMM_DETAIL_LOCAL_HALF &&
           offset - descriptor->offset < region_span(descriptor->bytes) &&
           descriptor->offset + region_span(descriptor->bytes) <= half + COMM_DETAIL_LOCAL_HALF;
}

static bool offsets_are_free(int32_t locale, const struct descriptor *descriptor) {
    for (uint64_t skip = 0; skip < region_span(descriptor->bytes); skip += GRANULE_BYTES) {
        if (cm_region_find(
                communication_address_make((uint64_t)locale, descriptor->offset + skip)) != NULL) {
            return false;
        }
    }
    return true;
}

static comm_status_t take_answer(struct inquiry *inquiry) {
    const struct request *const request = &inquiry->request;
    const struct descriptor *const descriptor = &inquiry->answer.descriptor;
    if (request->status != COMM_OK) {
        return request->status;
    }
    if (request->reply_bytes < sizeof *descriptor || !is_plausible(descriptor, inquiry->granule)) {
        return COMM_ERR_SYSTEM;
    }
    /* An inquiry about another of its granules may have been answered first. */
    if (inquiry->doubtful || cm_region_find(inquiry->granule) != NULL) {
        return COMM_OK;
    }
    if (!offsets_are_free(request->locale, descriptor)) {
        return COMM_ERR_SYSTEM;
    }
    struct region *const region = cm_region_add(request->locale, descriptor);
    if (region == NULL) {
        return COMM_ERR_MEMORY;
    }
    if (request->reply_bytes > sizeof *descriptor &&
        cm_network_unpack_key(request->locale, inquiry->answer.key, &region->key) != COMM_OK) {
        NOTICE_ONCE("%s; falling back to active messages", cm_reason());
    }
    return COMM_OK;
}

static void answered(struct task *task) {
    struct inquiry *const inquiry = CONTAINER_OF(task, struct inquiry, answered);
    const comm_status_t status = take_answer(inquiry);
    struct attaching *attaching = NULL;
    STAILQ_FOREACH (attaching, &inquiry->waiting, link) {
        attaching->status = status;
        cm_engine_schedule(attaching->then);
    }
    LIST_REMOVE(inquiry, link);
    free(inquiry);
}

static comm_status_t ask_owner(struct attaching *attaching, int32_t locale, uint64_t global) {
    const uint64_t granule = global & ~(GRANULE_BYTES - 1);
    struct inquiry *inquiry = NULL;
    LIST_FOREACH (inquiry, &inquiries, link) {
        if (inquiry->granule == granule) {
            STAILQ_INSERT_TAIL(&inquiry->waiting, attaching, link);
            return ATTACH_PENDING;
        }
    }
    inquiry = calloc(1, sizeof *inquiry);
    if (inquiry == NULL) {
        return EXPLAIN(COMM_ERR_MEMORY, "no memory to ask locale %d about its memory", locale);
    }
    inquiry->granule = granule;
    inquiry->answered.run = answered;
    inquiry->request = (struct request){
        .message.header = {.type = MESSAGE_ATTACH,
                           .arguments = {granule, cm_network_uses_rma(locale)}},
        .locale = locale,
        .reply = {.address = &inquiry->answer, .bytes = sizeof inquiry->answer},
        .then = &inquiry->answered,
    };
    STAILQ_INIT(&inquiry->waiting);
    STAILQ_INSERT_TAIL(&inquiry->waiting, attaching, link);
    LIST_INSERT_HEAD(&inquiries, inquiry, link);
    cm_network_request(&inquiry->request);
    return ATTACH_PENDING;
}

/* A symmetric region is in its owner's list, and a part of the heap is just like our own. Only a
 * key, or the size of another node's exposure, has to be asked for. */
static bool describe_twin(const struct region *own, int32_t locale, struct descriptor *descriptor) {
    const bool wants_key = cm_network_uses_rma(locale);
    if (cm_segment_look_up(locale, own->descriptor.offset, descriptor)) {
        return !wants_key || descriptor->sharing != SHARING_NONE;
    }
    *descriptor = (struct descriptor){.offset = own->descriptor.offset,
                                      .bytes = own->descriptor.bytes,
                                      .on_gpu = own->descriptor.on_gpu};
    return !wants_key && !own->descriptor.exposed;
}

static comm_status_t discover(struct attaching *attaching, uint64_t global) {
    const int32_t locale = (int32_t)communication_address_locale(global);
    const uint64_t offset = communication_address_offset(global);
    /* Its regions have been unlisted, and their records may still be in use. */
    if (job_has_lost(locale)) {
        return cm_network_explain_loss(locale);
    }
    /* Nobody would tell us to drop a symmetric region that we have released our own twin of. */
    if (locale == cm_job.here ||
        (offset < COMM_DETAIL_LOCAL_HALF && cm_holding_at_offset(offset) == NULL)) {
        return cm_region_explain_absence(global);
    }
    /* Shares of an exposure differ in size, so our own may end before this offset. */
    const struct region *const own =
        offset < COMM_DETAIL_LOCAL_HALF
            ? cm_region_find(communication_address_make((uint64_t)cm_job.here, offset))
            : NULL;
    struct descriptor descriptor;
    if (own == NULL || !describe_twin(own, locale, &descriptor) ||
        !is_plausible(&descriptor, global)) {
        return attaching != NULL ? ask_owner(attaching, locale, global) : ATTACH_PENDING;
    }
    return cm_region_add(locale, &descriptor) != NULL
               ? COMM_OK
               : EXPLAIN(COMM_ERR_MEMORY, "no memory to record a region of locale %d", locale);
}

bool cm_attach_without_asking(uint64_t global) {
    return cm_region_find(global) != NULL || discover(NULL, global) != ATTACH_PENDING;
}

static void map(struct region *region) {
    const struct descriptor descriptor = region->descriptor;
    const int32_t locale = region->locale;
    char *address = NULL;
    int device = -1;
    comm_status_t status = COMM_OK;
    if (descriptor.sharing != SHARING_NONE && job_may_map(locale)) {
        region->mapping = MAPPING_UNDER_WAY;
        cm_engine_unlock();
        if (descriptor.on_gpu) {
            status = cm_import_open(locale, &descriptor, &address, &device);
            if (status != COMM_OK && status != IMPORT_BUSY) {
                NOTICE_ONCE("cannot map GPU memory of locale %d (%s); falling back to the network",
                            locale, cm_reason());
            }
        } else if (cm_segment_control(locale) != NULL) {
            address = cm_segment_map(locale, descriptor.position, descriptor.bytes);
            if (address == NULL) {
                NOTICE_ONCE("cannot map memory of locale %d (%s); falling back to the network",
                            locale, cm_reason());
            }
        }
        cm_engine_lock();
    }
    if (status == IMPORT_BUSY) {
        /* This copy takes the network, and the next one tries again. */
        region->mapping = MAPPING_UNTRIED;
        return;
    }
    cm_region_settle(region, address, device);
    if (address != NULL && cm_mapping_watcher != NULL) {
        cm_engine_unlock();
        cm_mapping_watcher->mapped(region);
        cm_engine_lock();
    }
}

static comm_status_t explain_refusal(comm_status_t status, uint64_t global) {
    if (status == COMM_ERR_BOUNDS) {
        return cm_region_explain_absence(global);
    }
    const struct request request = {.locale = (int32_t)communication_address_locale(global),
                                    .status = status};
    return cm_network_result(&request);
}

comm_status_t cm_attach(struct attaching *attaching, uint64_t global, size_t bytes) {
    attaching->leaves_unmapped |= cm_deputy.active;
    if (attaching->status != COMM_OK) {
        return explain_refusal(attaching->status, global);
    }
    comm_status_t status = cm_region_find(global) != NULL ? COMM_OK : discover(attaching, global);
    if (status != COMM_OK) {
        return status;
    }
    struct region *const region = cm_region_find(global);
    status = cm_region_check(region, global, bytes);
    if (status != COMM_OK) {
        return status;
    }
    if (region->mapping == MAPPING_UNDER_WAY && !attaching->leaves_unmapped) {
        cm_engine_poll(attaching->then);
        return ATTACH_PENDING;
    }
    region->pins++;
    attaching->region = region;
    if (region->mapping == MAPPING_UNTRIED && !attaching->leaves_unmapped) {
        map(region);
    }
    return COMM_OK;
}

static void departed(struct departure *departure) {
    if (departure->requested) {
        cm_network_reply(&departure->request, COMM_OK, NULL, 0);
    }
    free(departure);
    atomic_fetch_sub_explicit(&departures, 1, memory_order_release);
    cm_engine_note_event();
}

/* Called without the lock. */
static void unmap(const struct departure *departure) {
    if (cm_mapping_watcher != NULL) {
        cm_mapping_watcher->going(
            communication_address_make((uint64_t)departure->locale, departure->descriptor.offset));
    }
    if (departure->descriptor.on_gpu) {
        cm_import_close(departure->locale, &departure->descriptor);
    } else {
        munmap(departure->address, departure->descriptor.bytes);
    }
}

static void unmap_here(struct departure *departure) {
    cm_engine_unlock();
    unmap(departure);
    cm_engine_lock();
    departed(departure);
}

static void join_unmapper(struct task *task) {
    struct departure *const departure = CONTAINER_OF(task, struct departure, task);
    pthread_join(departure->unmapper, NULL);
    departed(departure);
}

static void *run_unmapper(void *context) {
    struct departure *const departure = context;
    unmap(departure);
    cm_engine_lock();
    departure->task.run = join_unmapper;
    cm_engine_schedule(&departure->task);
    cm_engine_unlock();
    cm_progress_hand_back();
    return NULL;
}

static void depart(struct task *task) {
    struct departure *const departure = CONTAINER_OF(task, struct departure, task);
    struct region *const region = departure->region;
    if (region->pins > 0) {
        cm_engine_poll(task);
        return;
    }
    if (region->key != NULL) {
        cm_transport->release_key(region->key);
        region->key = NULL;
    }
    departure->descriptor = region->descriptor;
    departure->locale = region->locale;
    departure->address = region->address;
    /* Closing an import, or a symmetric chunk that kernels reach, waits for the program's kernels.
     * They may be waiting for whichever thread runs this task. */
    if (departure->address == NULL) {
        departed(departure);
    } else if (!departure->requested) {
        STAILQ_INSERT_TAIL(&unpinned, task, link);
        atomic_store_explicit(&any_unpinned, true, memory_order_relaxed);
        cm_engine_note_event();
    } else if (!departure->descriptor.on_gpu) {
        unmap_here(departure);
    } else if (cm_spawn(&departure->unmapper, run_unmapper, departure) != COMM_OK) {
        NOTICE_ONCE("cannot start a thread to unmap GPU memory, so serving waits for this locale's "
                    "kernels; check ulimit -u and ulimit -v");
        unmap_here(departure);
    }
}

static struct departure *dismiss(struct region *region) {
    struct departure *const departure = VITAL(calloc(1, sizeof *departure));
    if (departure == NULL) {
        cm_fatal("no memory to release another locale's region; ending the job");
    }
    cm_region_unlist(region);
    departure->task.run = depart;
    departure->region = region;
    atomic_fetch_add_explicit(&departures, 1, memory_order_relaxed);
    cm_engine_schedule(&departure->task);
    return departure;
}

static void handle_drop(struct incoming *message) {
    const struct message_header *const request = &message->header;
    /* A symmetric region goes only between two barriers, when no thread is using it. */
    if (communication_address_offset(request->arguments[0]) < COMM_DETAIL_LOCAL_HALF) {
        cm_network_reply(request, COMM_ERR_BOUNDS, NULL, 0);
        return;
    }
    struct inquiry *inquiry = NULL;
    LIST_FOREACH (inquiry, &inquiries, link) {
        inquiry->doubtful |= inquiry->request.locale == request->source;
    }
    struct region *const region = cm_region_find(communication_address_make(
        (uint64_t)request->source, communication_address_offset(request->arguments[0])));
    if (region == NULL) {
        cm_network_reply(request, COMM_OK, NULL, 0);
        return;
    }
    struct departure *const departure = dismiss(region);
    departure->requested = true;
    departure->request = *request;
}

void cm_attach_open(void) {
    cm_network_on(MESSAGE_DROP, handle_drop);
}

static void dismiss_unasked(struct region *region) {
    dismiss(region);
}

static bool all_departed(void) {
    /* Pairs with the release in departed. */
    return atomic_load_explicit(&departures, memory_order_acquire) == 0;
}

static bool has_news(void *unused) {
    (void)unused;
    return all_departed() || atomic_load_explicit(&any_unpinned, memory_order_relaxed);
}

/* Gives up the lock. */
static void finish_departures(void) {
    cm_engine_run();
    while (!all_departed()) {
        struct task *const task = STAILQ_FIRST(&unpinned);
        atomic_store_explicit(&any_unpinned, task != NULL, memory_order_relaxed);
        if (task != NULL) {
            STAILQ_REMOVE_HEAD(&unpinned, link);
            unmap_here(CONTAINER_OF(task, struct departure, task));
        } else {
            cm_engine_unlock();
            cm_wait(&(const struct wait){.done = has_news});
            cm_engine_lock();
        }
    }
    cm_engine_unlock();
}

void cm_detach_twins(uint64_t offset) {
    cm_engine_lock();
    cm_region_visit_twins(offset, dismiss_unasked);
    finish_departures();
}

void cm_detach_all(void) {
    cm_engine_lock();
    cm_regions_visit(false, dismiss_unasked);
    finish_departures();
}
