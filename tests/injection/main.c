/* Starts jobs of each scenario until every call that it leads the library to make has failed once.
 *
 * usage: walk [--thorough] [--lasting] [--pmix] PATTERN... [-- LAUNCHER...]
 *
 * The patterns match scenarios' names, and faults.h explains the first two options. With --pmix
 * only its calls fail. Without a launcher the locales are forked, and use comm_init_with. */
#include "../support/system.h"
#include "scenarios.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <sys/wait.h>
#include <unistd.h>

/* The longest that a job may take over one round. */
#define PATIENCE_SECONDS 30
#define MOST_WORDS 32

static struct stage *stage;
static int stage_fd;
static int output_fd;
static char *program;
static char **launcher;

static void map_stage(int fd) {
    stage = mmap(NULL, sizeof *stage, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    REQUIRE(stage != MAP_FAILED, "cannot map the stage");
}

static _Noreturn void run_launcher(void) {
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", getppid(), stage_fd);
    char *words[MOST_WORDS + 4] = {NULL};
    size_t count = 0;
    for (; count < MOST_WORDS && launcher[count] != NULL; count++) {
        words[count] = launcher[count];
    }
    words[count++] = program;
    words[count++] = (char[]){"--locale"};
    words[count] = path;
    execvp(words[0], words);
    harness_fail(__FILE__, __LINE__, "cannot run %s", words[0]);
}

static pid_t start_process(int locale) {
    (void)fflush(NULL);
    const pid_t process = fork();
    REQUIRE(process >= 0, "cannot fork");
    if (process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(output_fd, STDOUT_FILENO);
        dup2(output_fd, STDERR_FILENO);
        if (launcher != NULL) {
            run_launcher();
        }
        trial_run(stage, &scenarios[stage->scenario], locale, false);
    }
    return process;
}

/* Returns what went wrong, or NULL. The processes that have ended become 0. */
static const char *await(pid_t processes[], size_t count) {
    const double patience = (double)system_number("TEST_TIMEOUT", PATIENCE_SECONDS);
    uint64_t round = 0;
    double since = system_seconds();
    for (size_t left = count; left > 0; system_sleep(0.002)) {
        for (size_t i = 0; i < count; i++) {
            int status = 0;
            if (processes[i] != 0 && waitpid(processes[i], &status, WNOHANG) > 0) {
                processes[i] = 0;
                left--;
                if (launcher != NULL && WIFEXITED(status) &&
                    WEXITSTATUS(status) == HARNESS_SKIPPED) {
                    exit(HARNESS_SKIPPED);
                }
                if (atomic_load(&stage->deserted)) {
                    return status != 0 ? NULL : "the job passed for a success";
                }
                if (status != 0) {
                    return WIFSIGNALED(status) ? "a locale was killed" : "a locale failed";
                }
            }
        }
        if (round != atomic_load(&stage->rounds)) {
            round = atomic_load(&stage->rounds);
            since = system_seconds();
        } else if (system_seconds() - since > patience) {
            return "the job hangs";
        }
    }
    return atomic_load(&stage->finished) == LOCALES ? NULL : "a locale left early";
}

static void report(const char *problem, uint64_t struck_before) {
    printf("FAILED %s: %s\n", scenarios[stage->scenario].name, problem);
    for (int locale = 0; locale < LOCALES; locale++) {
        printf("locale %d was at %s\n", locale, stage->doing[locale]);
    }
    const uint64_t struck = atomic_load(&stage->plan.struck);
    for (uint64_t i = struck; i > struck_before && struck - i < FAULTS_LOGGED; i--) {
        const struct fault *const fault = &stage->plan.log[(i - 1) % FAULTS_LOGGED];
        printf("%s %s failed on locale %d, called from", i == struck ? "last" : "earlier",
               fault->call, fault->locale);
        for (size_t frame = 1; frame < FAULT_FRAMES && fault->callers[frame] != 0; frame++) {
            printf(" +%#" PRIxPTR, fault->callers[frame]);
        }
        printf("\n");
    }
    char line[4096];
    for (ssize_t at = 0, got = 0; (got = pread(output_fd, line, sizeof line, at)) > 0; at += got) {
        (void)fwrite(line, 1, (size_t)got, stdout);
    }
}

static void set_stage(void) {
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&stage->barrier, &shared, LOCALES);
    pthread_barrier_init(&stage->settling, &shared, LOCALES);
    stage->rounds_before = atomic_load(&stage->rounds) + 1;
    atomic_store(&stage->deserted, false);
    atomic_store(&stage->finished, 0);
    memset(stage->doing, 0, sizeof stage->doing);
    REQUIRE(ftruncate(output_fd, 0) == 0 && fcntl(output_fd, F_SETFL, O_APPEND) == 0,
            "cannot empty the output");
}

static bool run_job(void) {
    const uint64_t struck_before = atomic_load(&stage->plan.struck);
    const size_t count = launcher != NULL ? 1 : LOCALES;
    pid_t processes[LOCALES];
    set_stage();
    for (size_t i = 0; i < count; i++) {
        processes[i] = start_process((int)i);
    }
    const char *const problem = await(processes, count);
    if (problem != NULL) {
        report(problem, struck_before);
    }
    for (size_t i = 0; i < count; i++) {
        if (processes[i] != 0) {
            kill(processes[i], launcher != NULL ? SIGTERM : SIGKILL);
            waitpid(processes[i], NULL, 0);
        }
    }
    return problem == NULL;
}

/* Returns how many jobs went wrong. It goes on after one, to show every fault that does that. */
static int walk(size_t scenario) {
    const uint64_t struck_at_start = atomic_load(&stage->plan.struck);
    const double start = system_seconds();
    stage->scenario = scenario;
    stage->rehearsal = true;
    if (!run_job()) {
        return 1;
    }
    stage->rehearsal = false;
    int jobs = 0;
    int failures = 0;
    /* A lost link ends its job with nothing freed, which would hide what earlier faults leaked. */
    const unsigned kinds = stage->plan.kinds;
    const unsigned passes[] = {kinds & ~(1U << FAULT_LINK), kinds & 1U << FAULT_LINK};
    for (size_t pass = 0; pass < COUNT_OF(passes) && passes[pass] != 0; pass++) {
        stage->plan.kinds = passes[pass];
        for (uint64_t before = UINT64_MAX; before != atomic_load(&stage->plan.struck); jobs++) {
            before = atomic_load(&stage->plan.struck);
            failures += !run_job();
        }
    }
    stage->plan.kinds = kinds;
    printf("%s %s: %" PRIu64 " faults in %d jobs (%.1f s)\n", failures == 0 ? "passed" : "FAILED",
           scenarios[scenario].name, atomic_load(&stage->plan.struck) - struck_at_start, jobs,
           system_seconds() - start);
    return failures;
}

static void print_totals(void) {
    static const char *const kinds[FAULT_KINDS] = {"allocation", "system", "UCX",
                                                   "link",       "PMIx",   "GPU"};
    for (size_t kind = 0; kind < FAULT_KINDS; kind++) {
        printf("%s calls made to fail: %" PRIu64 "\n", kinds[kind],
               atomic_load(&stage->plan.struck_of_kind[kind]));
    }
}

/* Leaves the patterns in `argv`, and returns their number. */
static int read_options(int argc, char **argv) {
    int patterns = 0;
    stage->plan.kinds = ~0U;
    for (int i = 1; i < argc && launcher == NULL; i++) {
        if (strcmp(argv[i], "--") == 0) {
            launcher = &argv[i + 1];
        } else if (strcmp(argv[i], "--thorough") == 0) {
            stage->plan.thorough = true;
        } else if (strcmp(argv[i], "--lasting") == 0) {
            stage->plan.lasting = true;
            stage->plan.kinds = 1U << FAULT_MEMORY;
        } else if (strcmp(argv[i], "--pmix") == 0) {
            stage->plan.kinds = 1U << FAULT_PMIX;
        } else {
            argv[patterns++] = argv[i];
        }
    }
    return patterns;
}

int main(int argc, char **argv) {
    if (argc == 3 && strcmp(argv[1], "--locale") == 0) {
        map_stage(open(argv[2], O_RDWR | O_CLOEXEC));
        trial_run(stage, &scenarios[stage->scenario], (int)system_number("PMIX_RANK", 0), true);
    }
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    program = argv[0];
    stage_fd = memfd_create("stage", MFD_CLOEXEC);
    output_fd = memfd_create("output", MFD_CLOEXEC);
    REQUIRE(ftruncate(stage_fd, sizeof *stage) == 0, "cannot make the stage");
    map_stage(stage_fd);
    const int patterns = read_options(argc, argv);
    int failures = 0;
    for (int i = 0; i < patterns; i++) {
        bool matched = false;
        for (size_t scenario = 0; scenario < scenario_count; scenario++) {
            if (fnmatch(argv[i], scenarios[scenario].name, 0) == 0) {
                matched = true;
                failures += walk(scenario);
            }
        }
        REQUIRE(matched, "no scenario matches %s", argv[i]);
    }
    print_totals();
    return failures == 0 && atomic_load(&stage->plan.struck) > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
