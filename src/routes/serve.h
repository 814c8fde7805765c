/* Serving peers' puts, gets and forwarded copies. */
#ifndef CM_ROUTES_SERVE_H
#define CM_ROUTES_SERVE_H

void cm_serve_open(void);

/* With the lock: counts a request of any kind that outlasts its handler, by 1 and then -1. */
void cm_serve_count(int change);

/* Without the engine's lock: waits until no request is being served. */
void cm_serve_drain(void);

#endif
