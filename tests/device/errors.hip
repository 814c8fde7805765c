/* A refused call gives its status, writes nothing, prints its line, and reaches the host's fence.
 */
#include "model.h"

namespace {

constexpr size_t WORDS = 8;

/* `own` and `far` are whole exposures of WORDS, on this locale and the next. */
struct victims {
    uint64_t *near;
    uint64_t *symmetric;
    uint64_t *own;
    uint64_t *far;
};

struct refusal {
    comm_status_t status;
    comm_status_t expected;
    int line;
};

#define REFUSED(error, ...)                                                                        \
    refusal {                                                                                      \
        (__VA_ARGS__), COMM_ERR_##error, __LINE__                                                  \
    }

/* Each family gives line 0 for a number past its last case. */

__device__ refusal bad_copy(int number, const victims &at, comm_flags_t crew) {
    uint64_t *const null = nullptr;
    const int locales = comm_num_locales();
    switch (number) {
    case 0:
        return REFUSED(ARGUMENT, comm_copy(at.far, at.near, 1, crew | COMM_CACHED | COMM_UNCACHED));
    case 1:
        return REFUSED(ARGUMENT, comm_copy(at.own, at.near, 2, crew | 1U << 30));
    case 2:
        return REFUSED(ARGUMENT, comm_copy(at.own, at.near, 1, crew | COMM_RELEASE));
    case 3:
        return REFUSED(ARGUMENT, comm_copy(at.own, at.near, 1, COMM_BY_WAVE | COMM_BY_BLOCK));
    case 4:
        return REFUSED(ARGUMENT, comm_copy(null, at.far, 1, crew));
    case 5:
        return REFUSED(ARGUMENT, comm_copy(at.near, null, 2, crew));
    case 6:
        return REFUSED(LOCALE, comm_copy(comm_on(at.symmetric, locales), at.near, 1, crew));
    case 7:
        return REFUSED(LOCALE, comm_copy(at.near, comm_on(at.far, -1) + 1, 2, crew));
    case 8:
        return REFUSED(ARGUMENT, comm_copy(comm_on(at.near, 0), at.own, 1, crew));
    case 9:
        return REFUSED(ARGUMENT, comm_copy(comm_global(at.near), at.own, 1, crew));
    case 10:
        return REFUSED(ARGUMENT, comm_copy(at.own, at.near, SIZE_MAX / 8 + 2, crew));
    case 11:
        return REFUSED(BOUNDS, comm_copy(at.own + WORDS, at.near, 1, crew));
    case 12:
        return REFUSED(BOUNDS, comm_copy(at.far + WORDS - 1, at.near, 2, crew));
    case 13:
        return REFUSED(BOUNDS, comm_copy(at.near, at.far + 1, WORDS, crew));
    default:
        return {};
    }
}

/* The bad index is the last, after those that could have been written. */
__device__ refusal bad_shape(int number, const victims &at, comm_flags_t crew) {
    const ptrdiff_t one[9] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
    const ptrdiff_t far[] = {WORDS};
    const ptrdiff_t zero[] = {0};
    const size_t two[9] = {2, 1, 1, 1, 1, 1, 1, 1, 1};
    const size_t shape[] = {WORDS};
    const int high[] = {0, 1, WORDS};
    const int low[] = {0, 1, -1};
    switch (number) {
    case 0:
        return REFUSED(ARGUMENT, comm_copy_strided(at.own, at.near, one, one, two, 0, crew));
    case 1:
        return REFUSED(ARGUMENT, comm_copy_strided(at.far, at.near, one, one, two, 9, crew));
    case 2:
        return REFUSED(ARGUMENT, comm_copy_strided(at.own, at.near, zero, one, two, 1, crew));
    case 3:
        return REFUSED(BOUNDS, comm_copy_strided(at.own, at.near, far, one, two, 1, crew));
    case 4:
        return REFUSED(BOUNDS, comm_copy_strided(at.far, at.near, far, one, two, 1, crew));
    case 5:
        return REFUSED(ARGUMENT, comm_copy_gather(at.near, at.own, shape, 1, 1, low, 2, crew));
    case 6:
        return REFUSED(BOUNDS, comm_copy_gather(at.near, at.own, shape, 1, 0, high, 3, crew));
    case 7:
        return REFUSED(BOUNDS, comm_copy_gather(at.near, at.far, shape, 1, 0, low, 3, crew));
    case 8:
        return REFUSED(BOUNDS, comm_copy_scatter(at.own, at.near, shape, 1, 0, low, 3, crew));
    case 9:
        return REFUSED(BOUNDS, comm_copy_scatter(at.far, at.near, shape, 1, 0, high, 3, crew));
    default:
        return {};
    }
}

/* The last two need another locale. */
__device__ refusal bad_signal(int number, const victims &at, comm_flags_t crew) {
    constexpr comm_signal_t ADD = COMM_SIGNAL_ADD;
    uint64_t *const null = nullptr;
    uint64_t *const odd = reinterpret_cast<uint64_t *>(reinterpret_cast<uintptr_t>(at.far) + 4);
    switch (comm_num_locales() == 1 && number > 4 ? -1 : number) {
    case 0:
        return REFUSED(ARGUMENT, comm_copy_signal(at.far, at.near, 1, at.far + 1, 1, 77, crew));
    case 1:
        return REFUSED(ARGUMENT, comm_copy_signal(at.own, at.near, 1, null, 1, ADD, crew));
    case 2:
        return REFUSED(ARGUMENT, comm_copy_signal(at.far + 2, at.near, 1, odd, 1, ADD, crew));
    case 3:
        return REFUSED(BOUNDS, comm_copy_signal(at.own, at.near, 1, at.own + WORDS, 1, ADD, crew));
    case 4:
        return REFUSED(BOUNDS, comm_copy_signal(at.far + 1, at.near, WORDS, at.far, 1, ADD, crew));
    case 5:
        return REFUSED(ARGUMENT, comm_copy_signal(at.far, at.near, 1, at.own, 1, ADD, crew));
    case 6:
        return REFUSED(ARGUMENT, comm_copy_signal(at.near, at.own, 1, at.far, 1, ADD, crew));
    default:
        return {};
    }
}

/* These have no crews, and the last needs another locale. */
__device__ refusal bad_word(int number, const victims &at) {
    uint64_t *const null = nullptr;
    uint64_t *const odd = reinterpret_cast<uint64_t *>(reinterpret_cast<uintptr_t>(at.own) + 4);
    switch (comm_num_locales() == 1 && number > 12 ? -1 : number) {
    case 0:
        return REFUSED(ARGUMENT, comm_atomic_add(odd, 1, at.near, 0));
    case 1:
        return REFUSED(ARGUMENT, comm_atomic_add(null, 1, at.near, 0));
    case 2:
        return REFUSED(ARGUMENT, comm_atomic_load(at.own, null, 0));
    case 3:
        return REFUSED(ARGUMENT, comm_atomic_store(at.own, 1, COMM_RELAXED | COMM_RELEASE));
    case 4:
        return REFUSED(ARGUMENT, comm_atomic_store(at.own, 1, COMM_SCOPE_GPU | COMM_SCOPE_BLOCK));
    case 5:
        return REFUSED(LOCALE, comm_atomic_add(comm_on(at.far, -1), 1, at.near, 0));
    case 6:
        return REFUSED(BOUNDS, comm_atomic_add(at.far + WORDS, 1, at.near, 0));
    case 7:
        return REFUSED(ARGUMENT, comm_wait_until(at.symmetric, 77, 0));
    case 8:
        return REFUSED(ARGUMENT, comm_wait_until(null, COMM_GE, 0));
    case 9:
        return REFUSED(HANDLE, comm_wait(INT64_MAX));
    case 10:
        return REFUSED(HANDLE, comm_test(INT64_C(1) << 50));
    case 11:
        return REFUSED(ARGUMENT, comm_barrier(COMM_TEAM_NONE));
    case 12:
        return REFUSED(ARGUMENT, comm_barrier(1234));
    case 13:
        return REFUSED(ARGUMENT, comm_wait_until(at.far, COMM_GE, 0));
    default:
        return {};
    }
}

enum family {
    COPIES,
    SHAPES,
    SIGNALS,
    SINGLE_WORDS
};

__global__ void misbehave(verdict *outcome, family kind, int number, victims at, comm_flags_t crew,
                          refusal *result) {
    const refusal got = kind == COPIES    ? bad_copy(number, at, crew)
                        : kind == SHAPES  ? bad_shape(number, at, crew)
                        : kind == SIGNALS ? bad_signal(number, at, crew)
                                          : bad_word(number, at);
    KERNEL_EXPECT(got.status, got.expected, static_cast<uint64_t>(got.line));
    if (thread_in_grid() == 0) {
        *result = got;
    }
}

/* A failure that the call could not know of comes from whatever completes it, every time. */
__global__ void overrun_later(verdict *outcome, victims at, comm_flags_t flags, refusal *result) {
    *result = REFUSED(BOUNDS, comm_copy(at.far + WORDS, at.near, 1, flags));
    KERNEL_EXPECT(complete(result->status, flags), COMM_ERR_BOUNDS, flags);
    if (result->status > 0) {
        KERNEL_EXPECT(comm_wait(result->status), COMM_ERR_BOUNDS, flags);
        KERNEL_EXPECT(comm_test(result->status), COMM_ERR_BOUNDS, flags);
    }
}

__global__ void overrun_and_leave(verdict *, victims at, refusal *result) {
    *result = REFUSED(BOUNDS, comm_copy(at.far + WORDS, at.near, 1, COMM_UNORDERED));
}

__global__ void overrun_together(verdict *outcome, victims at, int number, refusal *result) {
    const comm_flags_t flags = number % 2 ? COMM_UNORDERED : COMM_NONBLOCKING;
    uint64_t *const past = at.far + WORDS + thread_in_grid();
    const refusal got = number < 2 ? REFUSED(BOUNDS, comm_copy(past, at.near, 1, flags))
                                   : REFUSED(BOUNDS, comm_atomic_add(past, 1, nullptr, flags));
    KERNEL_EXPECT(got.status >= 0 || got.status == got.expected, true, thread_in_grid());
    if (thread_in_grid() == 0) {
        *result = got;
    }
}

/* Exposes a part of some memory whose every byte is watched. */
struct stage {
    explicit stage(space kind) : result(1) {
        const place near = memory.claim({DEVICE, PLAIN}, WORDS * 8, "the plain end");
        const place symmetric = memory.claim({SYMMETRIC_GPU, PLAIN}, WORDS * 8);
        const place exposed = memory.claim({kind, PLAIN}, WORDS * 8, "the exposure");
        memory.start();
        auto *const own =
            static_cast<uint64_t *>(comm_expose_symmetric(exposed.bytes(), WORDS * 8));
        REQUIRE(own, "the exposure failed");
        at = {near.as<uint64_t>(), symmetric.as<uint64_t>(), own, comm_on(own, job_next())};
    }

    /* Ends the capture of a kernel that has run, and returns how many lines named its call. */
    int expect_report() const {
        const comm_status_t fenced = comm_fence();
        const std::string text = capture_end();
        const std::string site = __FILE__ ":" + std::to_string(result[0].line) + ":";
        const int lines = capture_count(text.c_str(), site.c_str());
        REQUIRE(fenced == result[0].expected, "after line %d the host's fence gave %" PRId64 ": %s",
                result[0].line, fenced, text.c_str());
        REQUIRE(lines == capture_count(text.c_str(), "\n") &&
                    lines == capture_count(text.c_str(), "communication: "),
                "not every line names %s %s", site.c_str(), text.c_str());
        REQUIRE_OK(comm_fence());
        return lines;
    }

    void expect_one_line() const {
        const int lines = expect_report();
        REQUIRE(lines == (result[0].line != 0), "line %d is named %d times", result[0].line, lines);
    }

    void expect_few_lines() const {
        const int lines = expect_report();
        REQUIRE(lines >= 1 && lines <= 16, "line %d is named %d times", result[0].line, lines);
    }

    void close() {
        memory.check();
        REQUIRE_OK(comm_unexpose(at.own));
    }

    victims at;
    pinned<refusal> result;
    model memory;
};

void check_family(family kind) {
    for (const space exposed : {DEVICE, PINNED}) {
        stage scene(exposed);
        for (const comm_flags_t crew : CREWS) {
            for (int number = 0; crew == BY_THREAD || kind != SINGLE_WORDS; number++) {
                harness_describe("case %d by crew %#x on %s", number, crew,
                                 name_of({exposed, PLAIN}).c_str());
                /* With both crews' flags, each thread is refused by itself. */
                const bool is_alone = crew == BY_THREAD || (kind == COPIES && number == 3);
                capture_begin();
                RUN(misbehave, 1, is_alone ? 1 : 5, kind, number, scene.at, crew,
                    scene.result.get());
                scene.expect_one_line();
                if (scene.result[0].line == 0) {
                    break;
                }
            }
        }
        scene.close();
    }
}

START_TEST(bad_copies_are_refused) {
    check_family(COPIES);
}
END_TEST

START_TEST(bad_shapes_are_refused) {
    check_family(SHAPES);
}
END_TEST

START_TEST(bad_signals_are_refused) {
    check_family(SIGNALS);
}
END_TEST

START_TEST(bad_atomics_and_waits_are_refused) {
    check_family(SINGLE_WORDS);
}
END_TEST

/* Each case has a new exposure, whose size other locales must first ask for. */
START_TEST(many_threads_that_fail_at_one_line_print_few) {
    for (const int number : {6, 12}) {
        stage scene(PINNED);
        capture_begin();
        RUN(misbehave, scaled(2, 16), 64, COPIES, number, scene.at, BY_THREAD, scene.result.get());
        scene.expect_few_lines();
        scene.close();
    }
    for (int number = 0; number < 4; number++) {
        stage scene(PINNED);
        capture_begin();
        RUN(overrun_together, scaled(2, 16), 64, scene.at, number, scene.result.get());
        scene.expect_few_lines();
        scene.close();
    }
}
END_TEST

START_TEST(a_pending_operation_fails_when_it_is_completed) {
    for (const space exposed : {DEVICE, PINNED}) {
        stage scene(exposed);
        for (const comm_flags_t flags : {COMM_NONBLOCKING, COMM_UNORDERED, DEFERRED}) {
            capture_begin();
            RUN(overrun_later, 1, 1, scene.at, flags, scene.result.get());
            scene.expect_one_line();
        }
        capture_begin();
        RUN(overrun_and_leave, 1, 1, scene.at, scene.result.get());
        scene.expect_one_line();
        scene.close();
    }
}
END_TEST

START_TEST(the_host_refuses_the_flags_of_kernels) {
    stage scene(PINNED);
    uint64_t *const far = scene.at.far;
    uint64_t value = 1;
    for (const comm_flags_t flag :
         {COMM_BY_WAVE, COMM_BY_BLOCK, COMM_SCOPE_GPU, COMM_SCOPE_BLOCK}) {
        EXPECT_ERROR(comm_copy(far, &value, 1, flag), COMM_ERR_ARGUMENT);
        EXPECT_ERROR(comm_copy(far, &value, 1, flag | COMM_UNORDERED), COMM_ERR_ARGUMENT);
        EXPECT_ERROR(comm_atomic_add(far, 1, &value, flag), COMM_ERR_ARGUMENT);
        EXPECT_ERROR(comm_copy_signal(far, &value, 1, far + 1, 1, COMM_SIGNAL_ADD, flag),
                     COMM_ERR_ARGUMENT);
    }
    scene.close();
}
END_TEST

} // namespace

void suite_errors() {
    harness_run_together(bad_copies_are_refused);
    harness_run_together(bad_shapes_are_refused);
    harness_run_together(bad_signals_are_refused);
    harness_run_together(bad_atomics_and_waits_are_refused);
    harness_run_together(many_threads_that_fail_at_one_line_print_few);
    harness_run_together(a_pending_operation_fails_when_it_is_completed);
    harness_run_together(the_host_refuses_the_flags_of_kernels);
}
