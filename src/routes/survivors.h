/* The survivors' stand-in for finalize's barrier, after a loss. Each tells the first survivor that
 * it is leaving or stuck, and that one dismisses those that leave once nobody is at work. */
#ifndef CM_ROUTES_SURVIVORS_H
#define CM_ROUTES_SURVIVORS_H

#include <stdint.h>

void cm_survivors_open(void);

/* Without the engine's lock: serves the other survivors until each has come here too, or is stuck
 * in a wait, which may be for this locale. A limit of 0 is none. */
void cm_survivors_await(uint64_t limit_ns);

#endif
