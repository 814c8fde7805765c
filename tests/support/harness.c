#include "harness.h"

#include "capture.h"
#include "system.h"

#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    DEFAULT_TIMEOUT_SECONDS = 60,
    ABORT_SECONDS = 10
};

static struct {
    pthread_mutex_t lock;
    const char *test;
    char description[256];
    double deadline;
    int locale;
    bool skipped;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER, .locale = -1};

void harness_fail(const char *file, int line, const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    /* The lock is never released, so that only the first failure of a locale is reported. */
    pthread_mutex_lock(&state.lock);
    capture_abandon();
    const long locale = state.locale >= 0 ? state.locale : system_number("PMIX_RANK", 0);
    (void)fprintf(stderr, "FAILED %s on locale %ld: %s:%d: %s%s%s\n",
                  state.test ? state.test : "between tests", locale, file, line, message,
                  state.description[0] ? "; during " : "", state.description);

    /* A library that is stuck may be stuck in its abort too. */
    (void)signal(SIGALRM, SIG_DFL);
    alarm(ABORT_SECONDS);
    comm_abort(EXIT_FAILURE);
}

void harness_require_ok(comm_status_t status, const char *call, const char *file, int line) {
    if (status != COMM_OK) {
        harness_fail(file, line, "%s gave %" PRId64 " (%s)", call, status, comm_strerror(status));
    }
}

void harness_describe(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&state.lock);
    (void)vsnprintf(state.description, sizeof state.description, format, arguments);
    pthread_mutex_unlock(&state.lock);
    va_end(arguments);
}

void harness_set_locale(int locale) {
    pthread_mutex_lock(&state.lock);
    state.locale = locale;
    pthread_mutex_unlock(&state.lock);
}

void harness_skip(const char *reason) {
    printf("skipped: %s\n", reason);
    state.skipped = true;
}

static void *watch(void *unused) {
    for (;;) {
        system_sleep(1);
        pthread_mutex_lock(&state.lock);
        const bool late = state.test && system_seconds() > state.deadline;
        pthread_mutex_unlock(&state.lock);
        REQUIRE(!late, "the test hangs");
    }
    return unused;
}

static void start_watchdog(void) {
    pthread_detach(system_start_thread(watch, NULL));
}

static void set_running(const char *test) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_watchdog);
    pthread_mutex_lock(&state.lock);
    state.test = test;
    state.description[0] = '\0';
    state.deadline =
        system_seconds() + (double)system_number("TEST_TIMEOUT", DEFAULT_TIMEOUT_SECONDS);
    pthread_mutex_unlock(&state.lock);
}

/* Check's handlers would pass these signals on to the whole process group. */
static void restore_signals(void) {
    (void)signal(SIGTERM, SIG_DFL);
    (void)signal(SIGINT, SIG_DFL);
}

/* A runner goes on after a failure, leaving the peers waiting, so each test has its own. */
static void run_with_check(const TTest *test) {
    TCase *test_case = tcase_create(test->name);
    tcase_add_checked_fixture(test_case, restore_signals, NULL);
    tcase_add_test(test_case, test);
    Suite *suite = suite_create(test->name);
    suite_add_tcase(suite, test_case);
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run(runner, test->name, test->name, CK_SILENT);
    REQUIRE(srunner_ntests_run(runner) == 1, "Check did not run the test");
    if (srunner_ntests_failed(runner) > 0) {
        TestResult *failure = srunner_failures(runner)[0];
        harness_fail(tr_lfile(failure), tr_lno(failure), "%s", tr_msg(failure));
    }
    srunner_free(runner);
}

void harness_run(const TTest *test) {
    set_running(test->name);
    run_with_check(test);
    set_running(NULL);
}

void harness_run_together(const TTest *test) {
    const double start = system_seconds();
    set_running(test->name);
    run_with_check(test);
    REQUIRE_OK(comm_barrier(COMM_TEAM_ALL));
    set_running(NULL);
    if (comm_here() == 0) {
        printf("passed %s (%.2f s)\n", test->name, system_seconds() - start);
        (void)fflush(stdout);
    }
}

int harness_run_named(int argc, char **argv, const TTest *const tests[], size_t count) {
    for (size_t i = 0; i < count && argc == 2; i++) {
        if (strcmp(argv[1], tests[i]->name) == 0) {
            harness_run(tests[i]);
            return state.skipped ? HARNESS_SKIPPED : EXIT_SUCCESS;
        }
    }
    (void)fprintf(stderr, "usage: %s TEST, where TEST is one of\n", argv[0]);
    for (size_t i = 0; i < count; i++) {
        (void)fprintf(stderr, "  %s\n", tests[i]->name);
    }
    return EXIT_FAILURE;
}
