/* Having every locale flush its C streams, before the job is ended on purpose. */
#ifndef CM_ROUTES_FLUSH_H
#define CM_ROUTES_FLUSH_H

#include "base/util.h"

/* How long the end of the job waits for a locale that does not flush its streams. */
#define FLUSH_NS (3 * SECOND)

void cm_flush_open(void);

/* Without the engine's lock: asks the other locales, and waits a little for them. */
void cm_flush_peers(void);

#endif
