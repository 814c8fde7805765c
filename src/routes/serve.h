/* Serving peers' puts, gets and forwarded copies. */
#ifndef CM_ROUTES_SERVE_H
#define CM_ROUTES_SERVE_H

void cm_serve_open(void);

/* Without the engine's lock: waits until no request is being served. */
void cm_serve_drain(void);

#endif
