/* What the locales of a test tell each other behind the library's back, in a file that all map. */
#ifndef TESTS_LOSS_STAGE_H
#define TESTS_LOSS_STAGE_H

#include <stdint.h>
#include <sys/types.h>

enum {
    MOST_LOCALES = 16,
    MOST_CARD_BYTES = 1 << 16
};

enum meeting {
    MEETING_READY,
    MEETING_FAILED,
    MEETING_CHECKED,
    MEETING_FINALIZED,
    MEETINGS
};

struct stage {
    pid_t processes[MOST_LOCALES];
    uint64_t arrivals[MEETINGS];
    /* Set once the fault's time has been. */
    uint64_t struck;
    double struck_at;
    uint64_t mended;
    uint64_t exchanges;
    char cards[MOST_LOCALES][MOST_CARD_BYTES];
};

extern struct stage *stage;
/* Of a forked locale, already during comm_init_with. */
extern int stage_rank;

void stage_open(const char *path);

/* Counts this locale in, and waits for `count` in all. */
void stage_meet(enum meeting meeting, int count);

void stage_set(uint64_t *flag);

/* A launcher of the barest kind: returns in each of `count` children, after comm_init_with. The
 * parent reaps none until all have ended, so a dead one stays a zombie. */
void stage_fork_job(int count);

#endif
