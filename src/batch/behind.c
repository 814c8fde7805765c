#include "batch/behind.h"

#include "batch/packer.h"
#include "completion/progress.h"
#include "completion/wait.h"

comm_status_t cm_write_behind(const struct reach *reach, uint64_t global, const void *data,
                              size_t bytes, struct site site) {
    struct thread_record *const record = cm_thread != NULL ? cm_thread : cm_thread_record();
    struct packer *const packer = record != NULL ? cm_packer_of(record) : NULL;
    if (packer == NULL) {
        return COMM_ERR_MEMORY;
    }
    /* The inline path would not look for cached writes to finish first. */
    struct communication_thread *const thread = &communication_thread_v1;
    thread->lanes = NULL;
    thread->unsettled = 1;
    thread->writes_behind = 1;
    /* Also for a batch that is open, since another thread's comm_order may have passed it. */
    cm_pending_catch_up();
    const struct batch_key key = {BATCH_BEHIND, reach->locale, 0};
    packer_lock(packer);
    struct batch *const batch = packer_batch_to(packer, key.kind, key.locale);
    const bool added = batch != NULL && cm_batch_add_put(batch, global, data, -1, bytes);
    packer_unlock(packer);
    if (added) {
        return COMM_OK;
    }
    const struct place dst = {.global = global};
    const struct place src = {.address = (char *)(uintptr_t)data, .device = -1};
    const struct addition addition = {key, &dst, &src, bytes, NULL, NULL};
    return cm_packer_add_to_new(packer, &addition, site);
}

static bool none_behind(void *packer) {
    /* Pairs with batch_finished in packer.c. */
    return atomic_load_explicit(&((struct packer *)packer)->behind, memory_order_acquire) == 0;
}

void cm_finish_writes_behind(void) {
    struct packer *const packer = cm_thread != NULL ? cm_thread->packer : NULL;
    if (packer != NULL && !none_behind(packer)) {
        cm_engine_lock();
        packer_lock(packer);
        for (size_t slot = BATCH_BEHIND; slot < packer->slots; slot += 4) {
            cm_packer_send_slot(packer, slot);
        }
        packer_unlock(packer);
        cm_engine_run();
        cm_engine_unlock();
        cm_wait(&(const struct wait){.done = none_behind, .context = packer});
    }
    communication_thread_v1.writes_behind = 0;
}

comm_status_t cm_fetch_many(int32_t locale, const struct wanted *wanted, size_t count,
                            struct operation *operation) {
    struct batch_room room = {8 * count, count, count};
    for (size_t i = 0; i < count; i++) {
        room.result_bytes += wanted[i].bytes;
    }
    struct batch *const batch = cm_batch_create((struct batch_key){BATCH_REMOTE, locale, 0}, room);
    if (batch == NULL) {
        return COMM_ERR_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        cm_batch_add_get(batch, wanted[i].host, -1, wanted[i].global, wanted[i].bytes);
    }
    cm_engine_lock();
    cm_batch_start_for(batch, operation);
    cm_engine_run();
    cm_engine_unlock();
    cm_progress_hand_back();
    return COMM_OK;
}
