/* Internal signals: a few values for a peer's mailbox, by shared memory or by message. Barriers and
 * collective allocation stand on them. Called without the engine's lock. */
#ifndef CM_ROUTES_SIGNAL_H
#define CM_ROUTES_SIGNAL_H

#include "memory/segment.h"

void cm_signal_open(void);

/* Whoever sees the stamp sees the values, and what this thread did before. The mailbox's last
 * values must have been read. */
void cm_signal_send(int32_t locale, size_t mailbox, uint64_t stamp,
                    const uint64_t values[MAILBOX_VALUES]);

/* One of this locale's. Its stamp is to be loaded with acquire. */
const struct mailbox *cm_signal_mailbox(size_t mailbox);

#endif
