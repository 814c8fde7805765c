/* A team's workbench: the pinned memory through which host operands reach a reduction on a GPU. */
#ifndef CM_COLLECTIVE_WORKBENCH_H
#define CM_COLLECTIVE_WORKBENCH_H

#include "collective/collective.h"

/* Gives a collective with GPU buffers its team's, if there is one or it can be made now. Pinning
 * may wait for the runtime, so the calling thread does this. */
void cm_workbench_take(struct collective *collective);
/* Keeps it for another team, since freeing pinned memory waits for running kernels. Takes NULL. */
void cm_workbench_return(struct workbench *workbench);
void cm_workbenches_close(void);

/* Takes a STEP_EXPAND, which rewrites the list of steps. */
void cm_workbench_expand(struct collective *collective);

/* The operation that takes a STEP_KERNEL, ready to start. */
struct operation *cm_workbench_prepare(const struct collective *collective,
                                       const struct step *step);

#endif
