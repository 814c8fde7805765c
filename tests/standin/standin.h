/* A stand-in for libamdhip64 that lets tests run the host's side of every GPU route without a GPU.
 *
 * It is stricter than a real runtime, so that a mistake fails instead of passing by luck. The
 * memory of its two devices faults on any host access, asynchronous work is done late, and an
 * error stays in hipGetLastError as it does from HIP 7. Where a real runtime would block or be
 * undefined, it aborts with a message. It runs the module's kernels on the CPU, one thread after
 * another, and so shows nothing about speed, caches or races within a kernel.
 *
 * Settings, read from the environment at the first call:
 *   STANDIN_REFUSE_IPC=export|open   that half of IPC fails
 *   STANDIN_NO_PEER_ACCESS=1         the devices cannot map each other's memory
 *   STANDIN_FAIL_COPY_BYTES=N        an asynchronous copy of exactly N bytes moves nothing, and
 *                                    the query or wait that finds its stream idle fails, once;
 *                                    likewise the helper for such a span
 *   STANDIN_CLAIMED_DEVICES=N        what hipGetDeviceCount says, though there are only two
 *   STANDIN_FORBID_START=1           any call aborts
 *   STANDIN_COPY_DELAY_US=N          how long asynchronous work waits before it starts (30)
 *
 * A program's own kernels run in tests/emulator. While they fill a device, it runs none of the
 * module's kernels, no fill and no copy within GPU memory. While any runs, and perhaps until the
 * next has, all GPU memory is open to host code too.
 *   STANDIN_WAVE_WIDTH=32|64         (64)
 *   STANDIN_RESIDENT_BLOCKS=N        how many blocks fill a device (4)
 *   STANDIN_LAZY_LOADING=1           the library's streams stand still while such a kernel runs
 *   STANDIN_HANG_SPINS=N             how often a wave is found spinning before it has hung (50000)
 */
#ifndef CM_TESTS_STANDIN_H
#define CM_TESTS_STANDIN_H

#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define STANDIN_DEVICES 2

struct standin_settings {
    bool refuse_export;
    bool refuse_open;
    int claimed_devices;
    bool peer_access;
    size_t failing_copy_bytes;
    uint64_t delay_ns;
    int wave_width;
    uint64_t resident_blocks;
    bool lazy_loading;
    uint64_t hang_spins;
};

/* Valid after STANDIN_ENTER, with which every exported function begins. */
extern struct standin_settings standin_settings;

#define STANDIN_ENTER() standin_enter(__func__)
void standin_enter(const char *call);

/* Records a failure as the thread's last error, and returns its argument. */
hipError_t standin_result(hipError_t error);

_Noreturn void standin_abort(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The thread gets none of the program's signals, but those of its own faults. */
pthread_t standin_start_thread(void *(*run)(void *), void *argument);

uint64_t standin_now_ns(void);

int standin_current_device(void);
/* Whether kernels on `device` can use the memory of `owner`. */
bool standin_reaches(int device, int owner);

/* Counts a copy or a launch. The total is exported, for test_gpu_runtime_calls. */
void standin_count_call(void);
long standin_calls_served(void);

/* Exported too. While held, nothing on the library's own streams starts. */
void standin_hold_library(bool held);
/* Exported too. Each hipStreamQuery first calls this, unless it is NULL. */
void standin_before_queries(void (*call)(void));

#endif
