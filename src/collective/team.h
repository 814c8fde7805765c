/* Teams of locales. */
#ifndef CM_COLLECTIVE_TEAM_H
#define CM_COLLECTIVE_TEAM_H

#include <communication/abi.h>

struct team {
    comm_team_t id;
    int32_t rank;
    int32_t size;
    /* By rank; NULL where ranks are locales. */
    int32_t *locales;
    /* How many agreements it has begun. */
    uint64_t epoch;
    /* Once one has been given up, the members are out of step for good. */
    comm_status_t broken;
};

comm_status_t cm_teams_open(void);
void cm_teams_close(void);

/* Checks that the library is running and the team exists. */
comm_status_t cm_team_find(comm_team_t id, struct team **team);
struct team *cm_team_all(void);

static inline int32_t team_locale(const struct team *team, int32_t rank) {
    return team->locales != NULL ? team->locales[rank] : rank;
}

#endif
