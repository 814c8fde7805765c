#include "collective/label.h"

#include "base/job.h"
#include "base/status.h"

const char *cm_occasion_name(uint32_t occasion) {
    static const char *const names[] = {
#define X(id, name) name,
        OCCASIONS(X)
#undef X
    };
    return occasion < COUNT_OF(names) ? names[occasion] : "an unknown call";
}

/* A loss names the locale that is lost, of which the other members may not have heard yet. */
static int32_t locale_to_name(comm_status_t status) {
    for (int32_t locale = 0; status == COMM_ERR_PEER_LOST && locale < cm_job.size; locale++) {
        if (job_has_lost(locale)) {
            return locale;
        }
    }
    return cm_job.here;
}

uint32_t cm_fault_of(comm_status_t status) {
    return FAULT_FAILURE | (uint32_t)-status << FAULT_LOCALE_BITS |
           (uint32_t)locale_to_name(status);
}

comm_status_t cm_label_explain(struct label label) {
    const uint32_t own = label.signature & OCCASION_MASK;
    if ((label.fault & FAULT_FAILURE) != 0) {
        const uint32_t code = (label.fault ^ FAULT_FAILURE) >> FAULT_LOCALE_BITS;
        const comm_status_t status = code != 0 ? -(comm_status_t)code : COMM_ERR_SYSTEM;
        if (status == COMM_ERR_PEER_LOST) {
            return EXPLAIN(status, "%s failed, since a member has lost locale %u",
                           cm_occasion_name(own), label.fault % (1U << FAULT_LOCALE_BITS));
        }
        return EXPLAIN(status, "%s failed on locale %u (%s); see that locale's message",
                       cm_occasion_name(own), label.fault % (1U << FAULT_LOCALE_BITS),
                       communication_strerror(status));
    }
    if ((label.fault & FAULT_OCCASIONS) != 0) {
        const uint32_t first = label.fault & OCCASION_MASK;
        const uint32_t second = label.fault >> OCCASION_BITS & OCCASION_MASK;
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "%s met %s on another locale; make the same collective calls in the same "
                       "order everywhere",
                       cm_occasion_name(own), cm_occasion_name(first != own ? first : second));
    }
    return EXPLAIN(COMM_ERR_ARGUMENT,
                   "members gave %s different counts, types, operations or roots; pass matching "
                   "ones everywhere",
                   cm_occasion_name(own));
}
