/* Serving peers' puts, gets and forwarded copies. */
#ifndef CM_ROUTES_SERVE_H
#define CM_ROUTES_SERVE_H

#include "completion/operation.h"
#include "network/message.h"

void cm_serve_open(void);

/* With the lock: counts a request of any kind that outlasts its handler, by 1 and then -1. */
void cm_serve_count(int change);

/* With the lock: room for a copy that a peer has forwarded, which must start with its operation.
 * If there is no memory, it answers the request and gives NULL. */
void *cm_forwarding_make(const struct message_header *request, size_t bytes);
/* Runs the operation prepared there, answers the request, and frees the room. */
void cm_forwarding_start(struct operation *operation);

/* Without the engine's lock: waits until no request is being served. */
void cm_serve_drain(void);

#endif
