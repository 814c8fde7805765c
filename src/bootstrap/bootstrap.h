/* How locales find each other: each publishes one card, and can then read anyone's. */
#ifndef CM_BOOTSTRAP_BOOTSTRAP_H
#define CM_BOOTSTRAP_BOOTSTRAP_H

#include <communication/abi.h>

#include <stdbool.h>

struct bootstrap {
    int32_t rank;
    int32_t size;
    /* Equal for the locales of one node. */
    uint64_t node_key;
    /* Collective. Afterwards reading a card never waits for its locale. */
    comm_status_t (*publish)(const void *card, size_t bytes);
    /* Stores a copy, which the caller frees. It may have padding at its end. */
    comm_status_t (*read)(int32_t locale, void **card, size_t *bytes);
    /* `for_good` is false when init has failed, and the program may try again or start MPI. */
    void (*close)(bool for_good);
};

/* Joins the launcher's job, or makes a job of one. A launch that would give several lone jobs is
 * refused. */
comm_status_t cm_bootstrap_from_launcher(struct bootstrap *bootstrap);

comm_status_t cm_bootstrap_from_exchange(struct bootstrap *bootstrap, int32_t rank, int32_t size,
                                         comm_exchange_t exchange, void *context);

/* For cm_bootstrap_from_launcher, once PMIx is known to be there. */
comm_status_t cm_bootstrap_from_pmix(struct bootstrap *bootstrap);

/* Equal for processes under one running kernel, whatever their containers. */
uint64_t cm_bootstrap_machine_key(void);

/* Equal for processes on one machine that also share a host name. */
uint64_t cm_bootstrap_host_key(void);

#endif
