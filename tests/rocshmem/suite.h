/* Tests of <rocshmem/rocshmem.hpp>. They spell out every call, from lists of their own. */
#ifndef TESTS_ROCSHMEM_SUITE_H
#define TESTS_ROCSHMEM_SUITE_H

#include <rocshmem/rocshmem.hpp>

#include "../device/suite.h"

using namespace rocshmem;

void rocshmem_copies();
void rocshmem_atomics();
void rocshmem_waits();
void rocshmem_collectives();

/* The emulator tries every name. A card's compiler would take minutes over that, and gets one type
 * of each size and kind. */
#ifdef COMM_DETAIL_MACHINE_HEADER
#define IF_EMULATED(...) __VA_ARGS__
#else
#define IF_EMULATED(...)
#endif

#define EVERY_TYPE(X)                                                                              \
    X(schar, signed char)                                                                          \
    X(ushort, unsigned short)                                                                      \
    X(double, double)                                                                              \
    IF_EMULATED(X(float, float) X(char, char) X(short, short) X(int, int) X(long, long)            \
                    X(longlong, long long) X(uchar, unsigned char) X(uint, unsigned)               \
                        X(ulong, unsigned long) X(ulonglong, unsigned long long))

#define ANYWHERE __host__ __device__

/* One and a half of the widest wave. */
constexpr unsigned THREADS = 96;

ANYWHERE inline int next_pe() {
    return (rocshmem_my_pe() + 1) % rocshmem_n_pes();
}

inline int previous_pe() {
    return (rocshmem_my_pe() + rocshmem_n_pes() - 1) % rocshmem_n_pes();
}

/* An array on the symmetric heap, which all PEs make and end together. */
template <class T>
class symmetric {
  public:
    explicit symmetric(const std::vector<T> &values)
        : count(values.size()), items(static_cast<T *>(rocshmem_malloc(count * sizeof(T)))) {
        REQUIRE(items != nullptr, "rocshmem_malloc failed");
        card_move(items, values.data(), count * sizeof(T));
        rocshmem_barrier_all();
    }
    symmetric(const symmetric &) = delete;
    symmetric &operator=(const symmetric &) = delete;
    ~symmetric() {
        rocshmem_free(items);
    }
    T *get() const {
        return items;
    }
    void expect(const std::vector<T> &expected) const {
        std::vector<T> actual(count);
        card_move(actual.data(), items, count * sizeof(T));
        for (size_t i = 0; i < count; i++) {
            REQUIRE(actual[i] == expected.at(i), "element %zu is %g, not %g", i,
                    static_cast<double>(actual[i]), static_cast<double>(expected[i]));
        }
    }

  private:
    size_t count;
    T *items;
};

/* Never 0, and different for neighbouring PEs and elements. */
template <class T>
std::vector<T> values_of(int pe, size_t count) {
    std::vector<T> values(count);
    for (size_t i = 0; i < count; i++) {
        values[i] = static_cast<T>(1 + (i + 7 * static_cast<size_t>(pe)) % 101);
    }
    return values;
}

#endif
