/* The names of the source files that kernels call from, by their address on the GPU.
 * Only a proxy's own thread uses its set. */
#ifndef CM_PROXY_NAMES_H
#define CM_PROXY_NAMES_H

#include "base/extents.h"
#include "base/status.h"
#include "proxy/ring.h"

/* Takes one part of a name. */
void cm_names_learn(struct extents *names, const struct order *order);

/* Its file lasts until the names are cleared. */
struct site cm_names_site(const struct extents *names, const struct order *order);

void cm_names_clear(struct extents *names);

#endif
