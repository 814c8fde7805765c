/* Tests of the emulator itself. Each is a function, which the program runs by name. */
#ifndef TESTS_EMULATOR_SELFTEST_H
#define TESTS_EMULATOR_SELFTEST_H

#include <communication/detail/device/machine.h>

#include <hip/hip_runtime.h>

#include <vector>

namespace machine = communication::machine;
using machine::scope;

#define EXPECT(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define CALL(call) EXPECT((call) == hipSuccess)

[[noreturn]] inline void fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
    _Exit(1);
}

struct test {
    const char *name;
    void (*run)();
};

#define NAMED(function)                                                                            \
    { #function, function }

std::vector<test> wave_tests();
std::vector<test> card_tests();
/* These end the program, or are meant to under some setting. */
std::vector<test> fault_tests();

/* Zeroed words that both sides can use. */
class pinned {
  public:
    explicit pinned(size_t count) {
        CALL(hipHostMalloc(&words, count * sizeof *words));
        memset(words, 0, count * sizeof *words);
    }

    pinned(const pinned &) = delete;
    pinned &operator=(const pinned &) = delete;

    ~pinned() {
        CALL(hipHostFree(words));
    }

    operator uint64_t *() const {
        return words;
    }

  private:
    uint64_t *words = nullptr;
};

inline uint32_t wave_width() {
    int width = 0;
    CALL(hipDeviceGetAttribute(&width, hipDeviceAttributeWarpSize, 0));
    return static_cast<uint32_t>(width);
}

template <class... Parameters>
void run(void (*kernel)(Parameters...), dim3 grid, dim3 block,
         emulator::given<Parameters>... arguments) {
    hipLaunchKernelGGL(kernel, grid, block, 0, nullptr, arguments...);
    CALL(hipGetLastError());
    CALL(hipDeviceSynchronize());
}

#endif
