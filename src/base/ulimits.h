/* The process's limits on descriptors and addresses. PMIx and UCX crash on some of the calls that
 * these make fail, and name no cause for others. */
#ifndef CM_BASE_ULIMITS_H
#define CM_BASE_ULIMITS_H

#include "base/util.h"

#include <communication/abi.h>

/* Addresses that init and mappings leave under ulimit -v. UCX crashes when its own malloc fails,
 * and drops a first contact when it cannot map that neighbour's 4 MiB. */
#define SPARE_ADDRESS_BYTES (32 * MIB)

struct room {
    size_t descriptors;
    /* Of address space, apart from the threads' stacks. */
    size_t bytes;
    size_t threads;
};

/* Fails, naming the limit, unless the process has this much left for `purpose`. */
comm_status_t cm_ulimits_require(struct room room, const char *purpose);

/* If fewer descriptors than these are left, raises the soft limit as far as the hard one allows. */
void cm_ulimits_raise_descriptors(size_t wanted);

/* Words to append to a failure's reason: the limit that is all but reached, or "". */
const char *cm_ulimits_suspect(void);

#endif
