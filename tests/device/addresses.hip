/* A kernel's answers about the job and its addresses are the host's. */
#include "model.h"

namespace {

struct question {
    unsigned char *pointer;
    bool is_symmetric;
    /* In a kernel, comm_local gives NULL for what the GPU has not mapped. */
    bool may_be_unmapped = false;
};

struct answer {
    unsigned char *on_next;
    unsigned char *global;
    unsigned char *local;
    int locale;
};

__global__ void count_locales(verdict *outcome, int here, int locales) {
    KERNEL_EXPECT(comm_here(), here, thread_in_grid());
    KERNEL_EXPECT(comm_num_locales(), locales, thread_in_grid());
}

__global__ void answer_all(verdict *, const question *questions, answer *answers, size_t count) {
    for (size_t i = threadIdx.x; i < count; i += blockDim.x) {
        unsigned char *const pointer = questions[i].pointer;
        answers[i] = {comm_on(pointer, (comm_here() + 1) % comm_num_locales()),
                      comm_global(pointer), comm_local(pointer), comm_locale_of(pointer)};
    }
}

__global__ void evaluate_once(verdict *outcome, uint64_t *word) {
    int uses[5] = {};
    uint64_t value = 1;
    KERNEL_OK(comm_copy(comm_on((uses[0]++, word), (uses[1]++, comm_here())), (uses[2]++, &value),
                        (uses[3]++, size_t{1}), (uses[4]++, COMM_UNCACHED)));
    for (unsigned i = 0; i < COUNT_OF(uses); i++) {
        KERNEL_EXPECT(uses[i], 1, i);
    }
}

void expect_same(const void *kernel, const void *host, const char *call) {
    REQUIRE(kernel == host, "%s gave %p in the kernel and %p on the host", call, kernel, host);
}

void expect_host_answers(const std::vector<question> &questions) {
    const pinned<question> asked(questions);
    const pinned<answer> answers(questions.size());
    RUN(answer_all, 1, 8, asked.get(), answers.get(), questions.size());
    for (size_t i = 0; i < questions.size(); i++) {
        unsigned char *const pointer = questions[i].pointer;
        harness_describe("question %zu, about %p", i, static_cast<void *>(pointer));
        const int locale = comm_locale_of(pointer);
        REQUIRE(answers[i].locale == locale, "the kernel names locale %d", answers[i].locale);
        if (questions[i].is_symmetric) {
            expect_same(answers[i].on_next, comm_on(pointer, job_next()), "comm_on");
        }
        if (locale == comm_here()) {
            expect_same(answers[i].global, comm_global(pointer), "comm_global");
        }
        if (!questions[i].may_be_unmapped || answers[i].local) {
            expect_same(answers[i].local, comm_local(pointer), "comm_local");
        }
    }
}

START_TEST(every_thread_knows_the_job) {
    RUN(count_locales, 3, dim3(5, 3, 3), comm_here(), comm_num_locales());
}
END_TEST

START_TEST(addresses_of_every_space_are_the_hosts) {
    std::vector<question> questions;
    for (int number = 0; number < DEVICE; number++) {
        const space kind = static_cast<space>(number);
        for (const distance owner : {PLAIN, OWN, NEXT}) {
            const bool may_be_unmapped =
                (owner == OWN && kind == EXPOSED_HOST) || (owner == NEXT && kind > SYMMETRIC_HOST);
            for (const size_t offset : {size_t{0}, size_t{1}, MIB + 7}) {
                questions.push_back({place{{kind, owner}, offset}.bytes(),
                                     kind <= SYMMETRIC_HOST || kind == EXPOSED_HOST,
                                     may_be_unmapped});
            }
        }
    }
    expect_host_answers(questions);
}
END_TEST

START_TEST(tiny_and_empty_exposures_are_found) {
    for (const space kind : {DEVICE, PINNED}) {
        unsigned char *const base = place{{kind, PLAIN}, 0}.bytes();
        const size_t share = static_cast<size_t>(comm_here() % 2) * 5;
        auto *const uneven = static_cast<unsigned char *>(comm_expose_symmetric(base + 64, share));
        ck_assert_ptr_nonnull(uneven);
        ck_assert_ptr_nonnull(comm_expose_symmetric(base + 32, 3));
        REQUIRE_OK(comm_expose(base + 1, 1));
        REQUIRE_OK(comm_expose(base + 2, 2));
        REQUIRE_OK(comm_expose(base + 9, 0));
        std::vector<question> questions = {{uneven, true, kind == PINNED || share == 0}};
        for (const int offset : {32, 34, 35}) {
            questions.push_back({base + offset, true});
            questions.push_back({comm_global(base + 32) + (offset - 32), true, kind == PINNED});
        }
        for (const int offset : {1, 2, 3, 4, 9}) {
            questions.push_back({base + offset, false});
        }
        expect_host_answers(questions);
        for (unsigned char *const start : {uneven, base + 32, base + 1, base + 2, base + 9}) {
            REQUIRE_OK(comm_unexpose(start));
        }
    }
}
END_TEST

START_TEST(a_released_place_may_be_taken_again) {
    for (const size_t bytes : {size_t{1}, 9 * MIB, size_t{100}}) {
        auto *const memory = static_cast<unsigned char *>(job_allocate(bytes, COMM_GPU));
        expect_host_answers({{memory, true},
                             {memory + bytes - 1, true},
                             {memory + bytes, true},
                             {comm_on(memory, job_next()), true}});
        REQUIRE_OK(comm_free(memory));
    }
}
END_TEST

START_TEST(arguments_are_evaluated_once) {
    const place word = {{SYMMETRIC_GPU, PLAIN}, 0};
    RUN(evaluate_once, 1, 1, word.as<uint64_t>());
}
END_TEST

} // namespace

void suite_addresses() {
    harness_run_together(every_thread_knows_the_job);
    harness_run_together(addresses_of_every_space_are_the_hosts);
    harness_run_together(tiny_and_empty_exposures_are_found);
    harness_run_together(a_released_place_may_be_taken_again);
    harness_run_together(arguments_are_evaluated_once);
}
