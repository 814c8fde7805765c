/* Porters: threads on a locale's spare cores, which take parts of a long chore in host memory. One
 * core keeps too few cache misses in flight to use the memory's or the bus's rate. */
#ifndef CM_ROUTES_PORTERS_H
#define CM_ROUTES_PORTERS_H

#include <stddef.h>

struct chore {
    /* Any thread may run it, beside other parts. It takes no lock and waits for nothing. */
    void (*run)(void *context, size_t first, size_t count);
    void *context;
    size_t length;
    /* Of each part but the last. */
    size_t step;
};

/* Does the chore, with whichever porters come in time. With none it is one part. The engine's lock
 * may be held. */
void cm_porters_share(const struct chore *chore);

/* From then on their callers do all chores alone. */
void cm_porters_stop(void);

#endif
