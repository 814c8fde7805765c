/* A proxy: the thread that serves one GPU's queue. Called without the engine's lock. */
#ifndef CM_PROXY_PROXY_H
#define CM_PROXY_PROXY_H

#include "proxy/ring.h"

struct proxy;

/* Makes the queue, and starts serving it. */
comm_status_t cm_proxy_start(int device, struct proxy **result);
const struct ring *cm_proxy_ring(const struct proxy *proxy);

/* Returns once the host has started all that ended kernels have asked for. Any thread may call. */
void cm_proxy_catch_up(struct proxy *proxy);

/* Ends the thread, at once or after its errands. Only the first call does anything. */
void cm_proxy_stop(struct proxy *proxy, bool at_once);
/* Of a stopped proxy, none of whose operations is under way. */
void cm_proxy_free(struct proxy *proxy);

#endif
