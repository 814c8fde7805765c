#include "routes/signal.h"

#include "completion/progress.h"
#include "network/network.h"

#include <string.h>

static void deliver(struct mailbox *mailbox, uint64_t stamp, const void *values) {
    memcpy(mailbox->values, values, sizeof mailbox->values);
    atomic_store_explicit(&mailbox->stamp, stamp, memory_order_release);
}

static void handle_signal(struct incoming *message) {
    const struct message_header *const header = &message->header;
    if (header->arguments[0] < MAILBOXES &&
        header->payload_bytes == MAILBOX_VALUES * sizeof(uint64_t)) {
        deliver(&cm_segment_control(cm_job.here)->mailboxes[header->arguments[0]],
                header->arguments[1], message->data);
        cm_engine_note_event();
    }
}

void cm_signal_open(void) {
    cm_network_on(MESSAGE_SIGNAL, handle_signal);
}

void cm_signal_send(int32_t locale, size_t mailbox, uint64_t stamp,
                    const uint64_t values[MAILBOX_VALUES]) {
    struct control *const control = cm_segment_control(locale);
    if (control != NULL) {
        deliver(&control->mailboxes[mailbox], stamp, values);
        doorbell_ring(&control->doorbell);
        return;
    }
    const struct message_header header = {
        .type = MESSAGE_SIGNAL, .stream = STREAM_CONTROL, .arguments = {mailbox, stamp}};
    cm_engine_lock();
    cm_network_post(locale, header, values, MAILBOX_VALUES * sizeof(uint64_t));
    cm_engine_run();
    cm_engine_unlock();
    cm_progress_hand_back();
}

const struct mailbox *cm_signal_mailbox(size_t mailbox) {
    return &cm_segment_control(cm_job.here)->mailboxes[mailbox];
}
