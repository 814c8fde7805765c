#include "trial.h"

#include "../gpu/runtime.h"
#include "../support/job.h"
#include "kernels.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int trial_here;

static struct stage *stage;
static bool is_launched;
static uint64_t round_number;
static uint64_t step;
static uint64_t link_faults_before;
/* As of the last settling, and so the same on every locale. */
static bool struck_in_attempt;
static bool link_is_lost;

void trial_describe(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(stage->doing[trial_here], sizeof stage->doing[0], format, arguments);
    va_end(arguments);
}

void trial_meet(void) {
    pthread_barrier_wait(&stage->barrier);
}

static int exchange(const void *mine, void *all, size_t bytes_each, void *unused) {
    (void)unused;
    REQUIRE(bytes_each <= EXCHANGE_BYTES, "%zu bytes are too many to exchange", bytes_each);
    memcpy(stage->exchanged[trial_here], mine, bytes_each);
    trial_meet();
    for (size_t locale = 0; locale < LOCALES; locale++) {
        memcpy((char *)all + locale * bytes_each, stage->exchanged[locale], bytes_each);
    }
    trial_meet();
    return 0;
}

void *trial_broadcast(void *pointer, int root) {
    void *all[LOCALES];
    exchange((void *)&pointer, (void *)all, sizeof pointer, NULL);
    return all[root];
}

static void arm(void) {
    atomic_store(&stage->rounds, ++round_number);
    if (!stage->rehearsal) {
        faults_arm(round_number, step);
    }
}

void trial_arm(void) {
    arm();
    trial_meet();
}

/* Counts the locales that have failed. It has a barrier of its own, so that a locale that skips
 * the exchange of init leaves the others waiting, as it would in MPI. */
static int count_failures(comm_status_t own) {
    stage->statuses[trial_here] = own;
    pthread_barrier_wait(&stage->settling);
    faults_disarm();
    trial_meet();
    int failures = 0;
    for (size_t locale = 0; locale < LOCALES; locale++) {
        failures += stage->statuses[locale] != COMM_OK;
    }
    const bool struck = atomic_load(&stage->plan.last_struck_round) == round_number;
    struck_in_attempt |= struck;
    link_is_lost = atomic_load(&stage->plan.struck_of_kind[FAULT_LINK]) != link_faults_before;
    REQUIRE(own <= COMM_OK, "a handle came back in place of a result");
    REQUIRE(own == COMM_OK || struck, "it failed though no call did: %s", comm_last_error());
    REQUIRE(own == COMM_OK || comm_last_error()[0] != '\0', "it failed without a message");
    trial_meet();
    return failures;
}

bool trial_settle(comm_status_t own) {
    return count_failures(own) == 0;
}

bool trial_settle_alike(comm_status_t own) {
    const int failures = count_failures(own);
    REQUIRE(failures % LOCALES == 0 || link_is_lost, "it failed on only %d locales", failures);
    return failures == 0;
}

void trial_go_on(void) {
    if (!link_is_lost) {
        return;
    }
    /* Each must return, while the others stay alive. A finalize that fails frees nothing. */
    trial_describe("a barrier after the loss of a link");
    (void)comm_barrier(COMM_TEAM_ALL);
    trial_meet();
    trial_describe("finalize after the loss of a link");
    (void)comm_finalize();
    trial_meet();
    atomic_fetch_add(&stage->finished, 1);
    _exit(EXIT_SUCCESS);
}

void trial_walk(void (*attempt)(const void *context), const void *context) {
    step++;
    do {
        struck_in_attempt = false;
        attempt(context);
        trial_go_on();
    } while (struck_in_attempt);
}

static comm_status_t init(void) {
    return is_launched ? comm_init() : comm_init_with(trial_here, LOCALES, exchange, NULL);
}

static bool has_failed_here(const char *call) {
    const struct fault *const fault =
        &stage->plan.log[(atomic_load(&stage->plan.struck) - 1) % FAULTS_LOGGED];
    return atomic_load(&stage->plan.last_struck_round) == round_number &&
           fault->locale == trial_here && strcmp(fault->call, call) == 0;
}

/* The launcher is the only way to the others until their cards have been read. */
static bool is_cut_off(void) {
    return has_failed_here("PMIx_Init") || has_failed_here("PMIx_Fence") ||
           has_failed_here("PMIx_Get");
}

static void walk_init(void) {
    for (bool started = false; !started; trial_go_on()) {
        trial_describe("init");
        trial_arm();
        const comm_status_t status = init();
        if (status != COMM_OK && is_cut_off()) {
            /* A launcher that has heard of this locale must end the job even after a status of 0.
             */
            atomic_store(&stage->deserted, true);
            exit(has_failed_here("PMIx_Init") ? EXIT_FAILURE : EXIT_SUCCESS);
        }
        started = trial_settle_alike(status);
        REQUIRE(!started || !(has_failed_here("pthread_atfork") ||
                              (has_failed_here("atexit") && !is_launched)),
                "init succeeded without a handler that it needs");
        if (!started && !link_is_lost) {
            /* PMIx cannot be opened twice, so it keeps its descriptors for the next try. */
            struct remains usual = stage->usual[trial_here];
            usual.descriptors = is_launched ? SIZE_MAX : usual.descriptors;
            leaks_require_none(&usual, false);
        }
    }
}

static void pass_words_around(void) {
    trial_describe("the first use");
    uint64_t *const words = job_allocate(LOCALES * sizeof *words, COMM_HOST);
    const uint64_t mine = (uint64_t)trial_here + 1;
    for (int locale = 0; locale < LOCALES; locale++) {
        REQUIRE_OK(comm_copy(comm_on(words, locale) + trial_here, &mine, 1, 0));
    }
    BARRIER();
    for (uint64_t locale = 0; locale < LOCALES; locale++) {
        REQUIRE(words[locale] == locale + 1, "a word has not arrived");
    }
    REQUIRE_OK(comm_free(words));
}

/* A trace that has lost events to an earlier fault is refused here. */
static comm_status_t finalize(void) {
    const comm_status_t status = comm_finalize();
    const bool may_lack_events = !stage->rehearsal && getenv("COMM_TRACE") != NULL;
    return may_lack_events && status == COMM_ERR_SYSTEM ? COMM_OK : status;
}

static void prepare(const struct scenario *scenario) {
    for (size_t i = 0; i < COUNT_OF(scenario->settings) && scenario->settings[i] != NULL; i++) {
        REQUIRE(putenv((char *)(uintptr_t)scenario->settings[i]) == 0, "cannot set a variable");
    }
    REQUIRE(scenario->where != COMM_GPU || test_gpu_open(), "there is no GPU");
    if (scenario->guarded) {
        kernels_pretend();
    }
}

void trial_run(struct stage *shared, const struct scenario *scenario, int locale, bool launched) {
    stage = shared;
    trial_here = locale;
    is_launched = launched;
    round_number = stage->rounds_before;
    step = (uint64_t)stage->scenario << 32;
    link_faults_before = atomic_load(&stage->plan.struck_of_kind[FAULT_LINK]);
    harness_set_locale(locale);
    faults_open(&stage->plan, locale, locale / 2);
    prepare(scenario);
    trial_meet();

    struct remains *const usual = &stage->usual[locale];
    if (scenario->run != NULL) {
        REQUIRE_OK(init());
        scenario->run(scenario);
    } else {
        walk_init();
    }
    pass_words_around();
    /* COMM_CHECK keeps freed blocks for a while, and there are more after more attempts. */
    if (getenv("COMM_CHECK") == NULL) {
        leaks_check_running(usual, stage->rehearsal);
    }
    trial_describe("finalize");
    if (scenario->run != NULL) {
        REQUIRE_OK(finalize());
    } else {
        trial_arm();
        trial_settle(finalize());
        trial_go_on();
    }
    leaks_require_none(usual, stage->rehearsal);
    atomic_fetch_add(&stage->finished, 1);
    exit(EXIT_SUCCESS);
}
