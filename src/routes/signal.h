/* Internal signals, for the one agreement that comes before there are teams. Each goes by shared
 * memory where its sender can map the receiver's, and otherwise by message. */
#ifndef CM_ROUTES_SIGNAL_H
#define CM_ROUTES_SIGNAL_H

#include "memory/segment.h"

void cm_signal_open(void);

/* Waits for every locale, and leaves `*holds` true only if it was on all. Called once, without the
 * engine's lock. */
comm_status_t cm_signal_agree(bool *holds);

#endif
