/* Data that changes under a pending copy, or under the cache. */
#include "suites.h"

#include "../support/system.h"

#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>

#define WORDS 64

/* Stores the line of a copy, which the later message must name. */
#define STARTED(call) (started_at = __LINE__, (call))
#define CHANGED(call) (capture_begin(), require_change((call), __LINE__))

static int started_at;
static uint64_t *source;
static uint64_t *far;

static void require_change(comm_status_t status, int line) {
    char site[512];
    const char *const printed = capture_end();
    (void)snprintf(site, sizeof site, "%s:%d: ", __FILE__, started_at);
    REQUIRE(status == COMM_ERR_ARGUMENT && capture_count(printed, "\n") == 1 &&
                capture_count(printed, site) == 1 &&
                capture_count(printed, "changed while the copy was pending") == 1,
            "line %d gave %" PRId64 " and printed \"%s\"", line, status, printed);
}

/* It races with the copy, as the mistake does. */
__attribute__((no_sanitize("thread"))) static void change(size_t index) {
    static uint64_t value;
    value++;
    if (memory_kind == COMM_HOST) {
        source[index] = value;
    } else {
        REQUIRE_OK(comm_copy(&source[index], &value, 1, 0));
    }
}

START_TEST(a_changed_source_fails_the_call_that_completes_the_copy) {
    comm_status_t handle = STARTED(comm_copy(far, source, WORDS, COMM_NONBLOCKING));
    change(WORDS - 1);
    CHANGED(comm_wait(handle));

    handle = STARTED(comm_copy(far, source, 1, COMM_NONBLOCKING));
    change(0);
    CHANGED(comm_wait_all(&handle, 1));

    size_t index = 0;
    handle =
        STARTED(comm_copy_signal(far, source, 1, far + 1, 1, COMM_SIGNAL_ADD, COMM_NONBLOCKING));
    change(0);
    CHANGED(comm_wait_any(&handle, 1, &index));

    REQUIRE_OK(STARTED(comm_copy(far, source, 1, COMM_UNORDERED | COMM_NONBLOCKING)));
    change(0);
    CHANGED(comm_fence());

    uint64_t *const lasting = memory_kind == COMM_GPU ? source : comm_global(source);
    REQUIRE_OK(STARTED(comm_copy(far, lasting, 1, COMM_UNORDERED)));
    change(0);
    CHANGED(comm_barrier(COMM_TEAM_ALL));
}
END_TEST

START_TEST(a_shape_watches_its_own_elements_and_its_indices) {
    const ptrdiff_t strides[] = {2};
    const size_t counts[] = {WORDS / 2};
    comm_status_t handle =
        comm_copy_strided(far, source, strides, strides, counts, 1, COMM_NONBLOCKING);
    change(1);
    REQUIRE_OK(comm_wait(handle));
    handle = STARTED(comm_copy_strided(far, source, strides, strides, counts, 1, COMM_NONBLOCKING));
    change(2);
    CHANGED(comm_wait(handle));

    uint64_t result = 0;
    int list[] = {0};
    handle = STARTED(comm_copy_gather(&result, far, counts, 1, 0, list, 1, COMM_NONBLOCKING));
    list[0] = 1;
    CHANGED(comm_wait(handle));
}
END_TEST

/* These copies are within the locale, so they are done at once and only the check reads late. */
START_TEST(a_large_shape_is_watched_to_its_end_in_little_memory) {
    const size_t count = 4 * MIB;
    uint64_t *const large = job_allocate(count * sizeof *large, memory_kind);
    uint64_t *const dst = job_allocate(count * sizeof *dst, memory_kind);
    const ptrdiff_t dense[] = {2, 1};
    const ptrdiff_t crossed[] = {1, (ptrdiff_t)count / 2};
    const size_t counts[] = {count / 2, 2};
    const uint64_t one = 1;
    REQUIRE_OK(comm_copy(dst, large, count, 0));
    const size_t before = system_memory("VmHWM");
    const comm_status_t handle =
        STARTED(comm_copy_strided(dst, large, dense, crossed, counts, 2, COMM_NONBLOCKING));
    REQUIRE_OK(comm_copy(&large[count - 1], &one, 1, 0));
    CHANGED(comm_wait(handle));
    REQUIRE(system_memory("VmHWM") < before + 16 * MIB, "the check took a copy of the source");
    REQUIRE_OK(comm_free(dst));
    REQUIRE_OK(comm_free(large));
}
END_TEST

START_TEST(an_unmapped_source_is_not_read) {
    static uint64_t dst[32 * KIB];
    const size_t bytes = 2 * sizeof dst;
    for (ptrdiff_t stride = 1; stride <= 2; stride++) {
        uint64_t *const pages = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        REQUIRE(pages != MAP_FAILED, "cannot map the source");
        const ptrdiff_t dense = 1;
        const size_t count = COUNT_OF(dst);
        const comm_status_t handle =
            STARTED(comm_copy_strided(dst, pages, &dense, &stride, &count, 1, COMM_NONBLOCKING));
        munmap(pages, bytes);
        CHANGED(comm_wait(handle));
    }
}
END_TEST

START_TEST(a_source_that_is_free_again_may_change) {
    for (uint64_t word = 0; word < 100; word++) {
        REQUIRE_OK(comm_copy(far, &word, 1, COMM_UNORDERED));
    }
    for (comm_status_t handle = comm_copy(far, source, WORDS, COMM_NONBLOCKING);
         handle != COMM_OK;) {
        REQUIRE((handle = comm_test(handle)) >= 0, "%s", comm_last_error());
    }
    change(0);
    REQUIRE(comm_copy(far, source, WORDS, COMM_NONBLOCKING) >= 0, "%s", comm_last_error());
    REQUIRE_OK(comm_atomic_add(far, 0, NULL, COMM_RELEASE));
    change(0);
    REQUIRE_OK(comm_wait(comm_copy(source + 1, source, WORDS - 1, COMM_NONBLOCKING)));
    REQUIRE_OK(comm_fence());
}
END_TEST

void suite_sources(void) {
    source = job_allocate(WORDS * sizeof *source, memory_kind);
    uint64_t *const inbox = job_allocate(WORDS * sizeof *inbox, memory_kind);
    far = comm_on(inbox, job_next());
    harness_run_together(a_changed_source_fails_the_call_that_completes_the_copy);
    harness_run_together(a_shape_watches_its_own_elements_and_its_indices);
    harness_run_together(a_source_that_is_free_again_may_change);
    if (memory_kind == COMM_HOST) {
        harness_run_together(a_large_shape_is_watched_to_its_end_in_little_memory);
        harness_run_together(an_unmapped_source_is_not_read);
    }
    REQUIRE_OK(comm_free(inbox));
    REQUIRE_OK(comm_free(source));
}

static uint64_t read_cached(const uint64_t *word) {
    uint64_t value = 0;
    REQUIRE_OK(STARTED(comm_copy(&value, word, 1, COMM_CACHED)));
    return value;
}

/* Exposed memory is cached on every placement. Nothing between the reads is an acquire. */
START_TEST(a_stale_cached_read_is_named_once) {
    static uint64_t words[WORDS];
    uint64_t *const own = comm_expose_symmetric(words, sizeof words);
    REQUIRE(own != NULL, "%s", comm_last_error());
    uint64_t *const theirs = comm_on(own, job_next());
    const uint64_t one = 1;
    capture_begin();
    REQUIRE(read_cached(theirs) == 0 && read_cached(theirs) == 0, "the word is not 0");
    REQUIRE_OK(comm_copy(theirs + 1, &one, 1, COMM_CACHED));
    REQUIRE(read_cached(theirs + 1) == 1, "the thread lost its own write");
    REQUIRE(*capture_end() == '\0', "a fresh read was reported");

    REQUIRE_OK(comm_copy(theirs + WORDS - 1, &one, 1, 0));
    while (__atomic_load_n(&words[WORDS - 1], __ATOMIC_ACQUIRE) == 0) {
        sched_yield();
    }
    __atomic_store_n(&words[0], 7, __ATOMIC_RELEASE);
    for (uint64_t seen = 0; seen != 7;) {
        REQUIRE_OK(comm_copy(&seen, theirs, 1, COMM_UNCACHED));
    }
    char message[512];
    capture_begin();
    REQUIRE(read_cached(theirs) == 0 && read_cached(theirs) == 0, "the read was not stale");
    const char *const printed = capture_end();
    (void)snprintf(message, sizeof message, "%s:%d: stale cached read: locale %d", __FILE__,
                   started_at, job_next());
    REQUIRE(capture_count(printed, message) == 1, "it printed \"%s\"", printed);
    REQUIRE_OK(comm_fence());
    REQUIRE(read_cached(theirs) == 7, "a fence did not refresh the word");
    REQUIRE_OK(comm_unexpose(own));
}
END_TEST

void suite_staleness(void) {
    harness_run_together(a_stale_cached_read_is_named_once);
}
