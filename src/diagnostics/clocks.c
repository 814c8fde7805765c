#include "diagnostics/clocks.h"

#include "base/job.h"
#include "collective/agree.h"
#include "diagnostics/inquiry.h"

/* The quickest of these round trips is the least lopsided. */
#define TRIPS 16

struct reading {
    uint64_t now;
    uint64_t opened;
};

static uint64_t opened;
/* At this locale's time `at`, locale 0's clock was `lead` ahead. */
static struct {
    uint64_t at;
    int64_t lead;
} comparisons[CLOCKS_MOMENTS];

static void tell_time(const struct message_header *question, uint64_t unused) {
    (void)unused;
    const struct reading reading = {clock_ns(), opened};
    cm_network_reply(question, COMM_OK, &reading, sizeof reading);
}

void cm_clocks_open(void) {
    opened = clock_ns();
    cm_inquiries_on(TOPIC_CLOCK, tell_time);
}

static comm_status_t measure_lead(int64_t *lead) {
    uint64_t quickest = UINT64_MAX;
    bool may_be_shared = true;
    for (int trip = 0; trip < TRIPS; trip++) {
        struct reading reading = {0};
        struct buffer answer = {.address = &reading, .bytes = sizeof reading};
        const uint64_t before = clock_ns();
        const comm_status_t status = cm_inquire(0, TOPIC_CLOCK, 0, &answer);
        const uint64_t taken = clock_ns() - before;
        if (status != COMM_OK) {
            return status;
        }
        opened = reading.opened;
        may_be_shared &= reading.now - before <= taken;
        if (taken < quickest) {
            quickest = taken;
            *lead = (int64_t)(reading.now - before - taken / 2);
        }
    }
    /* Locales of one machine usually have one clock, which an estimate would only blur. */
    *lead = may_be_shared ? 0 : *lead;
    return COMM_OK;
}

comm_status_t cm_clocks_compare(enum clocks_moment moment) {
    const comm_status_t status =
        cm_job.here != 0 ? measure_lead(&comparisons[moment].lead) : COMM_OK;
    comparisons[moment].at = clock_ns();
    /* Meanwhile locale 0 waits here, where it answers soonest. */
    return cm_agree(cm_team_all(), moment == CLOCKS_AT_START ? OCCASION_INIT : OCCASION_FINALIZE,
                    status, NULL);
}

uint64_t cm_clocks_job_time(uint64_t ns) {
    const uint64_t start = comparisons[CLOCKS_AT_START].at;
    const int64_t lead = comparisons[CLOCKS_AT_START].lead;
    const double drift = (double)(comparisons[CLOCKS_AT_END].lead - lead) /
                         (double)larger(comparisons[CLOCKS_AT_END].at - start, 1);
    const int64_t time =
        (int64_t)(ns - opened) + lead + (int64_t)(drift * (double)(int64_t)(ns - start));
    return time > 0 ? (uint64_t)time : 0;
}
