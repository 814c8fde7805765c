/* Offering this locale's regions to others, and taking them back. Called without the engine's lock.
 */
#ifndef CM_MEMORY_PUBLISH_H
#define CM_MEMORY_PUBLISH_H

#include "memory/region.h"

void cm_publish_open(void);

/* Makes a region reachable. For GPU memory it fills in how to share it. */
comm_status_t cm_publish(struct descriptor descriptor, int device, struct region **region);

/* On return no transfer uses the region and, if it is a local one, no peer has it attached.
 * Peers drop a symmetric one by themselves, beforehand. False if a lost peer on this node has
 * not answered. */
bool cm_withdraw(struct region *region);

/* Ends every registration with the network. This one needs the lock. */
void cm_unregister_all(void);

#endif
