/* Words for the calls that kernels refuse by themselves. */
#ifndef CM_PROXY_REFUSALS_H
#define CM_PROXY_REFUSALS_H

#include "proxy/ring.h"

/* Returns the refusal's status, explained. Called without the engine's lock. */
comm_status_t cm_refusal_explain(const struct order *order);

#endif
