#include "fault.h"

#include "../support/job.h"
#include "../support/system.h"
#include "stage.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define OUTAGE_SECONDS 3.0

static void signal_locale(int locale, int number) {
    REQUIRE(kill(stage->processes[locale], number) == 0, "cannot signal locale %d", locale);
}

static void die(void) {
    signal_locale(comm_here(), SIGKILL);
}

static void die_with_all(void) {
    for (int locale = job_next(); locale != comm_here();
         locale = (locale + 1) % comm_num_locales()) {
        signal_locale(locale, SIGKILL);
    }
    die();
}

/* The next locale is held up in the midst of its work until the others know of the loss. */
static void die_beside_a_laggard(void) {
    const pid_t laggard = stage->processes[job_next()];
    signal_locale(job_next(), SIGSTOP);
    system_await_stopped(laggard);
    char command[64];
    (void)snprintf(command, sizeof command, "(sleep 1.5; kill -CONT %d) &", laggard);
    REQUIRE(system(command) == 0, "cannot run %s", command); /* NOLINT(cert-env33-c) */
    die();
}

/* It is this locale's parent, in a job of one node. */
static void kill_launcher(void) {
    REQUIRE(kill(getppid(), SIGKILL) == 0, "cannot signal the launcher");
}

static void leave(void) {
    exit(EXIT_SUCCESS);
}

static void stop(void) {
    signal_locale(comm_here(), SIGSTOP);
}

static void resume(int victim) {
    signal_locale(victim, SIGCONT);
}

/* At the far end of the cable, so that the node itself sees nothing wrong. */
static void plug(int locale, bool in) {
    char command[128];
    (void)snprintf(command, sizeof command,
                   "PATH=$PATH:/usr/sbin:/sbin ip -netns head link set link%d %s", locale + 1,
                   in ? "master eth0" : "nomaster");
    REQUIRE(system(command) == 0, "cannot run %s", command); /* NOLINT(cert-env33-c) */
}

static void cut(void) {
    REQUIRE(comm_team_size(COMM_TEAM_NODE) == 1, "a cut needs one locale on each node");
    plug(comm_here(), false);
}

static void rejoin(int victim) {
    plug(victim, true);
}

static void cut_for_a_while(void) {
    cut();
    system_sleep(OUTAGE_SECONDS);
    rejoin(comm_here());
}

const struct fault *fault_named(const char *name) {
    static const struct fault faults[] = {
        {"kill", OUTCOME_DEATH, die, NULL},
        {"kill-all", OUTCOME_DEATH, die_with_all, NULL},
        {"kill-beside-laggard", OUTCOME_DEATH, die_beside_a_laggard, NULL},
        {"kill-launcher", OUTCOME_DEATH, kill_launcher, NULL},
        {"exit", OUTCOME_DEATH, leave, NULL},
        {"return", OUTCOME_DEATH, NULL, NULL},
        {"stop", OUTCOME_SILENCE, stop, resume},
        {"cut", OUTCOME_SILENCE, cut, rejoin},
        {"outage", OUTCOME_HICCUP, cut_for_a_while, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        if (strcmp(name, faults[i].name) == 0) {
            return &faults[i];
        }
    }
    harness_fail(__FILE__, __LINE__, "there is no fault %s", name);
}

void fault_await_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    system_sleep(0.1 + (double)(now.tv_nsec % 100000) * 1e-6);
    clock_gettime(CLOCK_REALTIME, &now);
    printf("struck at %lld ms\n", (long long)now.tv_sec * 1000 + now.tv_nsec / 1000000);
    (void)fflush(stdout);
    stage->struck_at = system_seconds();
    stage_set(&stage->struck);
}
