/* The collectives in C++11, with classes that are named and laid out as the vendors' are. */
#include <communication.h>

#include <complex>
#include <cstdio>
#include <cstdlib>
#include <vector>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
struct __half {
    unsigned short x;
};
struct __nv_bfloat16 {
    unsigned short x;
};
struct __hip_bfloat16 {
    unsigned short x;
};
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
struct hip_bfloat16 {
    unsigned short x;
};

namespace {

struct point {
    short x;
};

void require(bool holds, int line) {
    if (!holds) {
        static_cast<void>(std::fprintf(stderr, "line %d failed\n", line));
        comm_abort(EXIT_FAILURE);
    }
}
#define REQUIRE(condition) require((condition), __LINE__)

template <class T>
T reduced(T value, comm_op_t op) {
    const T own = value;
    REQUIRE(comm_all_reduce(COMM_TEAM_ALL, &value, &own, 1, op, 0) == COMM_OK);
    return value;
}

void reduce_each_kind() {
    const int here = comm_here();
    REQUIRE(reduced(here - 1LL, COMM_MIN) == -1);
    REQUIRE(reduced(here - 1U, COMM_MIN) == 0);
    REQUIRE(reduced(char16_t{3}, COMM_SUM) == 6);
    REQUIRE(reduced(true, COMM_SUM) && !reduced(true, COMM_XOR));
    REQUIRE(reduced(0.5L, COMM_PRODUCT) == 0.25L);
    REQUIRE(reduced(std::complex<float>(0, 1), COMM_PRODUCT) == -1.0F);
    REQUIRE(reduced(std::complex<double>(0, 2), COMM_PRODUCT) == -4.0);
    REQUIRE(reduced(std::complex<long double>(0, 3), COMM_PRODUCT) == -9.0L);
    /* In each format, these are 1 and 2. */
    REQUIRE(reduced(comm_half_t{0x3c00}, COMM_SUM).bits == 0x4000);
    REQUIRE(reduced(__half{0x3c00}, COMM_SUM).x == 0x4000);
    REQUIRE(reduced(comm_bfloat16_t{0x3f80}, COMM_SUM).bits == 0x4000);
    REQUIRE(reduced(__nv_bfloat16{0x3f80}, COMM_SUM).x == 0x4000);
    REQUIRE(reduced(__hip_bfloat16{0x3f80}, COMM_SUM).x == 0x4000);
    REQUIRE(reduced(hip_bfloat16{0x3f80}, COMM_SUM).x == 0x4000);
}

void make_each_call() {
    const short here = static_cast<short>(comm_here());
    const std::vector<std::size_t> counts{1, 1};
    const point own[] = {{here}, {static_cast<short>(here + 10)}};
    point all[2] = {own[1], own[1]};
    REQUIRE(comm_broadcast(COMM_TEAM_ALL, all, 2, 1, 0) == COMM_OK && all[1].x == 11);
    REQUIRE(comm_all_gather(COMM_TEAM_ALL, all, own, 1, 0) == COMM_OK && all[1].x == 1);
    REQUIRE(comm_all_to_all(COMM_TEAM_ALL, all, own, 1, 0) == COMM_OK && all[0].x == 10 * here);
    REQUIRE(comm_all_gather_counts(COMM_TEAM_ALL, all, counts.data(), own + 1, 0) == COMM_OK);
    REQUIRE(all[0].x == 10);
    REQUIRE(comm_all_to_all_counts(COMM_TEAM_ALL, all, counts.data(), own, counts.data(), 0) == 0);
    REQUIRE(all[1].x == 10 * here + 1);
    const long values[] = {3, 4};
    long long result = 0;
    REQUIRE(comm_reduce(COMM_TEAM_ALL, &result, values, 1, COMM_SUM, 1, 0) == COMM_OK);
    REQUIRE(result == 6LL * here);
    REQUIRE(comm_reduce_scatter(COMM_TEAM_ALL, &result, values, 1, COMM_SUM, 0) == COMM_OK);
    REQUIRE(result == 2 * values[here]);
    REQUIRE(comm_wait(comm_exclusive_scan(COMM_TEAM_ALL, &result, values, 1, COMM_PRODUCT,
                                          COMM_NONBLOCKING)) == COMM_OK);
    REQUIRE(result == 1 + 2 * here);
    REQUIRE(comm_all_reduce_on_stream(COMM_TEAM_NONE, &result, values, 1, COMM_SUM, 0, nullptr) ==
            COMM_ERR_ARGUMENT);
}

} // namespace

int main() {
    REQUIRE(comm_init() == COMM_OK && comm_num_locales() == 2);
    reduce_each_kind();
    make_each_call();
    return comm_finalize() == COMM_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
