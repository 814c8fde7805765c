/* Programs whose report or trace is known. Each marks its calls with a made-up file and line. */
#include "../support/job.h"
#include "../support/system.h"

#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define CALLS 1200
#define WORDS (256 * KIB)
#define THREADS 3
/* Quotes, a control character, valid UTF-8, and then a stray, an overlong and a cut-off sequence.
 */
#define ODD_NAME "a\"b\\c\n\xc3\xa9\xf0\x9f\x98\x80\xff\xc0\x80\xed\xa0\x80.c\xe2\x82"

static uint64_t *array;
static uint64_t *far;

static void copy_word(uint64_t *dst, const uint64_t *src, comm_flags_t flags, const char *file) {
    REQUIRE(communication_copy(dst, src, 1, sizeof *dst, flags, file, 1) >= 0, "a copy failed");
}

static size_t scattered(size_t i) {
    return i * i * 7919 % WORDS;
}

static void slow(void) {
    uint64_t word = 0;
    for (size_t i = 0; comm_here() == 0 && i < CALLS; i++) {
        copy_word(far + i, &word, 0, "put.c");
        copy_word(&word, far + scattered(i), 0, "scatter.c");
        copy_word(far + i, &word, COMM_NONBLOCKING, "lone.c");
        REQUIRE_OK(communication_atomic(COMM_ATOMIC_ADD, COMM_TYPE_UINT64, far, 1, 0, NULL,
                                        COMM_RELAXED, "add.c", 1));
        copy_word(&word, far, COMM_CACHED, "miss.c");
        REQUIRE_OK(comm_fence());
    }
    usleep(comm_here() == 0 ? 60000 : 0);
    REQUIRE_OK(communication_barrier(COMM_TEAM_ALL, "idle.c", 1));
}

static void scan(void) {
    uint64_t word = 0;
    for (size_t i = 0; comm_here() == 0 && i < CALLS; i++) {
        copy_word(&word, far + i, 0, "scan.c");
    }
}

/* The cache takes neither of these. */
static void on_gpu(void) {
    uint64_t *const word = job_allocate(sizeof *word, COMM_GPU);
    uint64_t *const exposed = comm_expose_symmetric(array, sizeof *array);
    for (size_t i = 0; comm_here() == 0 && i < CALLS; i++) {
        REQUIRE_OK(communication_atomic(COMM_ATOMIC_ADD, COMM_TYPE_UINT64, comm_on(word, 1), 1, 0,
                                        NULL, COMM_RELAXED, "add.c", 1));
        copy_word(word, comm_on(exposed, 1), 0, "get.c");
    }
}

static void fences(void) {
    const uint64_t word = 0;
    for (size_t i = 0; i < CALLS; i++) {
        copy_word(far + i, &word, COMM_UNORDERED, "put.c");
        REQUIRE_OK(communication_fence("fence.c", 1));
    }
}

/* The same accesses as they should be made. */
static void good(void) {
    uint64_t word = 0;
    for (size_t i = 0; comm_here() == 0 && i < CALLS; i++) {
        copy_word(far + i, &word, COMM_UNORDERED, "put.c");
        copy_word(&word, far + CALLS + i, COMM_CACHED, "scan.c");
        copy_word(array + i, &word, 0, "near.c");
    }
}

static void hot_spot(void) {
    for (size_t i = 0; comm_here() != 0 && i < CALLS; i++) {
        REQUIRE_OK(comm_atomic_add(comm_on(array, 0), 1, NULL, COMM_UNORDERED));
    }
    REQUIRE_OK(comm_atomic_add(far, 1, NULL, 0));
}

static void *add_in_thread(void *unused) {
    for (size_t i = 0; i < CALLS; i++) {
        REQUIRE_OK(comm_atomic_add(far + i, 1, NULL, COMM_UNORDERED));
    }
    return unused;
}

static void add_in_threads(void) {
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        REQUIRE(pthread_create(&threads[i], NULL, add_in_thread, NULL) == 0, "no thread");
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
}

static void require_count(const char *route, const char *unit, uint64_t expected) {
    char name[64];
    (void)snprintf(name, sizeof name, "%s-%s", route, unit);
    REQUIRE(comm_counter(name) == expected, "%s is %" PRIu64 ", not %" PRIu64, name,
            comm_counter(name), expected);
}

/* Every call counts once: one that the inline path would take, and one that makes another. */
static void counters(void) {
    uint64_t words[4] = {0};
    const char *const route = comm_route(far, words);
    REQUIRE_OK(comm_copy(far, words, 1, 0));
    comm_counters_reset();
    for (size_t i = 0; i < 10; i++) {
        REQUIRE_OK(comm_copy(far, words, 4, 0));
        REQUIRE_OK(comm_copy(words, words + 1, 1, 0));
    }
    REQUIRE_OK(
        comm_copy_strided(far, words, (ptrdiff_t[]){1}, (ptrdiff_t[]){1}, (size_t[]){4}, 1, 0));
    REQUIRE_OK(comm_copy_signal(far, words, 4, far + 4, 1, COMM_SIGNAL_SET, 0));
    require_count(route, "calls", 12);
    require_count("memcpy", "calls", 10);
    require_count("memcpy", "bytes", 10 * sizeof *words);
    require_count("gpu-ipc", "calls", 0);
    if (strcmp(route, "network") != 0) {
        require_count(route, "bytes", 12 * sizeof words);
    }
    add_in_threads();
    add_in_threads();
    require_count(route, "calls", 12 + 2 * THREADS * CALLS);
}

/* Whether the header could make a copy, and append to a lane, without entering the library. */
static void inline_path(void) {
    uint64_t *const exposed = comm_on((uint64_t *)comm_expose_symmetric(array, KIB), job_next());
    uint64_t *const own = comm_on(array, comm_here());
    for (size_t i = 0; i < CALLS; i++) {
        REQUIRE_OK(comm_copy(far + KIB, own + 2 * KIB, 1, 0));
        REQUIRE_OK(comm_atomic_add(exposed, 1, NULL, COMM_UNORDERED));
    }
    printf("copies inline: %d, lanes inline: %d\n",
           communication_inline_direct((uintptr_t)(far + KIB), (uintptr_t)(own + 2 * KIB), 8),
           communication_thread_v1.lanes != NULL);
}

static void traced(void) {
    static uint64_t block[WORDS];
    REQUIRE(chdir("/") == 0, "cannot leave the folder");
    /* One address with two names, as after a dlclose. */
    char *const name = strdup("first.c");
    REQUIRE(name != NULL, "no memory");
    copy_word(far, block, 0, name);
    memcpy(name, "later.c", sizeof "later.c");
    copy_word(far, block, 0, name);
    free(name);
    copy_word(far, block, 0, ODD_NAME);
    copy_word(far, block, 0, NULL);
    /* Longer than is kept, and each byte becomes an escape. The last five would pass U+10FFFF. */
    static char longest[5000];
    memset(longest, '\t', sizeof longest);
    memcpy(longest + sizeof longest - 6, "\xf8\x88\x80\x80\x80", 6);
    copy_word(far, block, 0, longest);
    REQUIRE_OK(comm_wait(
        communication_copy(far, block, WORDS, sizeof *block, COMM_NONBLOCKING, "pending.c", 1)));
    BARRIER();
    add_in_threads();
    for (int turn = 0; turn < comm_num_locales(); turn++) {
        if (turn == comm_here()) {
            copy_word(block, block + 1, 0, "turn.c");
        }
        usleep(2000);
        BARRIER();
    }
}

static long peak_kib(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void make_events(size_t count) {
    uint64_t word = 0;
    for (size_t i = 0; i < count; i++) {
        copy_word(&word, array, 0, "x.c");
    }
}

/* These events are 19 MB as they are kept, and 60 MB as text. */
static void many(void) {
    make_events(2000);
    const long before = peak_kib();
    make_events(400000);
    REQUIRE_OK(comm_finalize());
    REQUIRE(peak_kib() - before < 12 * (long)KIB, "memory grew by %ld KiB", peak_kib() - before);
    exit(EXIT_SUCCESS);
}

/* A limit on the size of files stands in for a full disk. */
static void run_out_of_room(rlim_t bytes, int locale) {
    if (comm_here() == locale) {
        (void)signal(SIGXFSZ, SIG_IGN);
        REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes}) == 0, "cannot set a limit");
    }
    make_events(10000);
    const comm_status_t status = comm_finalize();
    REQUIRE(status == COMM_ERR_SYSTEM, "finalize gave %" PRId64, status);
    exit(EXIT_SUCCESS);
}

static void full_trace(void) {
    run_out_of_room(MIB, 0);
}

static void full_spill(void) {
    run_out_of_room(100 * KIB, 1);
}

/* Only finalize can fail here, and must on every locale. */
static void full_device(void) {
    run_out_of_room(0, -1);
}

static void *guarded;
static atomic_bool held_up;

static void hold_up(int number) {
    (void)number;
    held_up = true;
    /* NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): both are bare system calls. */
    poll(NULL, 0, 200);
    mprotect(guarded, 1, PROT_READ);
    /* NOLINTEND(bugprone-signal-handler,cert-sig30-c) */
}

/* These calls involve no other locale, so only their refusal can tell of the end. */
static void *copy_until_refused(void *source) {
    uint64_t word = 0;
    const char *const file = source == guarded ? "held.c" : "racer.c";
    comm_status_t status = COMM_OK;
    while (status == COMM_OK) {
        status = communication_copy(&word, source, 1, sizeof word, 0, file, 1);
    }
    REQUIRE(status == COMM_ERR_STATE, "a copy gave %" PRId64, status);
    return NULL;
}

/* A page fault keeps one thread in its call while finalize begins. */
static void racing(void) {
    static uint64_t word;
    (void)signal(SIGSEGV, hold_up);
    guarded = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(guarded != MAP_FAILED, "cannot map a page");
    const pthread_t threads[] = {system_start_thread(copy_until_refused, guarded),
                                 system_start_thread(copy_until_refused, &word)};
    while (!held_up) {
        sched_yield();
    }
    REQUIRE_OK(comm_finalize());
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        system_join_thread(threads[i]);
    }
    exit(EXIT_SUCCESS);
}

static comm_team_t another_team_of_all(void) {
    comm_team_t team = COMM_TEAM_NONE;
    REQUIRE_OK(comm_team_split(COMM_TEAM_ALL, 0, 0, &team));
    return team;
}

/* Only locale 1 uses the team, whose place was another's. */
static void wrong_team(void) {
    const comm_team_t earlier = another_team_of_all();
    REQUIRE_OK(comm_barrier(earlier));
    REQUIRE_OK(comm_team_free(earlier));
    const comm_team_t team = another_team_of_all();
    if (comm_here() == 1) {
        REQUIRE_OK(communication_barrier(team, "team.c", 1));
    }
    REQUIRE_OK(communication_free(array, "all.c", 1));
}

/* Locales 0 and 1 wait long on different teams, but only for locale 2. */
static void slow_member(void) {
    const comm_team_t team = another_team_of_all();
    system_sleep(comm_here() == 2 ? 1.3 : 0);
    const comm_team_t first = comm_here() == 1 ? team : COMM_TEAM_ALL;
    const comm_status_t handle = comm_barrier_start(first);
    REQUIRE_OK(comm_barrier(first == team ? COMM_TEAM_ALL : team));
    REQUIRE_OK(comm_wait(handle));
}

static void unfinished(void) {
    exit(EXIT_SUCCESS);
}

/* Locale 1 comes once the other has given up. A failed finalize leaves the memory mapped. */
static void too_late(void) {
    uint64_t *const theirs = comm_local(far);
    system_await(array, (uint64_t)comm_here());
    REQUIRE(comm_finalize() != COMM_OK, "finalize succeeded");
    __atomic_store_n(theirs, 1, __ATOMIC_RELEASE);
    const comm_status_t status = comm_atomic_add(array + WORDS, 1, NULL, 0);
    REQUIRE(status == COMM_ERR_STATE, "a call after finalize gave %" PRId64, status);
    exit(EXIT_SUCCESS);
}

static int start_is_refused(void) {
    const bool refused = comm_init() < 0;
    puts(refused ? "init failed" : "init succeeded");
    return refused ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } workloads[] = {{"slow", slow},
                     {"scan", scan},
                     {"on_gpu", on_gpu},
                     {"fences", fences},
                     {"good", good},
                     {"hot_spot", hot_spot},
                     {"counters", counters},
                     {"inline_path", inline_path},
                     {"traced", traced},
                     {"many", many},
                     {"racing", racing},
                     {"wrong_team", wrong_team},
                     {"slow_member", slow_member},
                     {"unfinished", unfinished},
                     {"too_late", too_late},
                     {"full_trace", full_trace},
                     {"full_spill", full_spill},
                     {"full_device", full_device}};
    REQUIRE(argc >= 2, "give the name of a workload");
    if (strcmp(argv[1], "refused") == 0) {
        /* A further argument is a setting that only locale 1 gets. */
        const char *const rank = getenv("PMIX_RANK");
        if (argc > 2 && rank != NULL && strcmp(rank, "1") == 0) {
            putenv(argv[2]);
        }
        return start_is_refused();
    }
    size_t chosen = 0;
    while (strcmp(workloads[chosen].name, argv[1]) != 0) {
        REQUIRE(++chosen < COUNT_OF(workloads), "there is no workload %s", argv[1]);
    }
    job_start(1);
    array = job_allocate(WORDS * sizeof *array, COMM_HOST);
    far = comm_on(array, job_next());
    workloads[chosen].run();
    REQUIRE_OK(comm_finalize());
    return EXIT_SUCCESS;
}
