#include "job/release.h"

#include "completion/fence.h"
#include "diagnostics/deadlock.h"
#include "memory/attach.h"

comm_status_t cm_release_agree(enum occasion occasion, comm_status_t own, uint64_t offset) {
    uint64_t most[AGREED_VALUES] = {offset, ~offset};
    cm_deadlock_count(COMM_TEAM_ALL);
    KEEPING_REASON(cm_complete_pending());
    const comm_status_t status = cm_agree(cm_team_all(), occasion, own, most);
    return status != COMM_OK || most[0] == ~most[1]
               ? status
               : EXPLAIN(COMM_ERR_ARGUMENT, "locales are releasing different symmetric memory; "
                                            "release it in the same order everywhere");
}

comm_status_t cm_release_twins(enum occasion occasion, uint64_t offset) {
    cm_detach_twins(offset);
    return cm_agree(cm_team_all(), occasion, COMM_OK, NULL);
}
