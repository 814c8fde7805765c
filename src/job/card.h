/* The card that each locale publishes at init, and what the job learns from all of them. */
#ifndef CM_JOB_CARD_H
#define CM_JOB_CARD_H

#include "base/job.h"
#include "bootstrap/bootstrap.h"
#include "network/transport.h"

/* Collective. Publishes this locale's card and fills in cm_job. A locale whose own start has failed
 * takes part with that status and its reason, so that init fails everywhere. */
comm_status_t cm_cards_exchange(const struct bootstrap *bootstrap, comm_status_t own,
                                const struct member *self, const struct transport_facts *facts);

/* An address_finder_t, for the bootstrap last given. */
comm_status_t cm_cards_find_address(int32_t locale, void **block, const void *addresses[REACHES]);

#endif
