/* Runs the suites, or with an argument makes one mistake, which must end the job. */
#include "suite.h"

#include <string>

namespace {

enum mistake {
    BAD_PE,
    NOT_SYMMETRIC,
    BAD_COMPARISON,
    GLOBAL_EXIT,
    CLEAN_EXIT
};

ANYWHERE void make(int what, short *heap) {
    short own = 0;
    if (what == BAD_PE) {
        rocshmem_short_put(heap, heap, 1, rocshmem_n_pes());
    } else if (what == NOT_SYMMETRIC) {
        rocshmem_short_p(&own, 1, 0);
    } else if (what == BAD_COMPARISON) {
        rocshmem_short_test(heap, 99, 0);
    } else {
        rocshmem_global_exit(what == GLOBAL_EXIT ? 7 : 0);
    }
}

/* Were the job not ended, nobody would end this wait. */
__global__ void make_and_wait(verdict *, int what, short *heap) {
    make(what, heap);
    rocshmem_short_wait_until(heap, ROCSHMEM_CMP_NE, 0);
}

void make_mistake(const std::string &where, const std::string &name) {
    const std::vector<std::string> names = {"bad-pe", "not-symmetric", "bad-comparison", "exit",
                                            "clean-exit"};
    const int what = static_cast<int>(std::find(names.begin(), names.end(), name) - names.begin());
    REQUIRE(what <= CLEAN_EXIT, "there is no mistake %s", name.c_str());
    const symmetric<short> heap({0});
    puts("before the call");
    if (rocshmem_my_pe() == 0 && where == "kernel") {
        RUN(make_and_wait, 1, THREADS, what, heap.get());
    } else if (rocshmem_my_pe() == 0) {
        make(what, heap.get());
    }
    REQUIRE(rocshmem_my_pe() != 0, "the job went on");
}

__global__ void store_directly(verdict *outcome, int *word) {
    KERNEL_EXPECT(rocshmem_ptr(word, rocshmem_my_pe()) == word, true, 0);
    int *const theirs = static_cast<int *>(rocshmem_ptr(word, next_pe()));
    if (theirs != nullptr) {
        *theirs = 1;
        rocshmem_threadfence_system();
    } else {
        rocshmem_int_p(word, 1, next_pe());
    }
}

START_TEST(a_pointer_reaches_the_peer_or_is_null) {
    const symmetric<int> word({0});
    RUN(store_directly, 1, 1, word.get());
    rocshmem_barrier_all();
    word.expect({1});
    ck_assert_ptr_null(rocshmem_malloc(0));
}
END_TEST

} // namespace

int main(int argc, char **argv) {
    int provided = ROCSHMEM_THREAD_SINGLE;
    const int pe_before_init = rocshmem_my_pe();
    rocshmem_init_thread(ROCSHMEM_THREAD_FUNNELED, &provided);
    REQUIRE(pe_before_init == comm_here() && provided == ROCSHMEM_THREAD_MULTIPLE, "a wrong start");
    card_open();
    if (argc == 3) {
        make_mistake(argv[1], argv[2]);
    } else {
        harness_run_together(a_pointer_reaches_the_peer_or_is_null);
        rocshmem_copies();
        rocshmem_atomics();
        rocshmem_waits();
        rocshmem_collectives();
    }
    card_close();
    rocshmem_finalize();
    REQUIRE(rocshmem_my_pe() == pe_before_init, "the PE is forgotten");
    return EXIT_SUCCESS;
}
