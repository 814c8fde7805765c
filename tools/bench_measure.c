#include "bench_measure.h"

#include "output.h"

#include <communication.h>

#include <stdint.h>
#include <time.h>

#define MAX_IN_FLIGHT 64
#define MAX_BYTES_IN_FLIGHT ((size_t)4 << 20)

typedef bool (*copies_t)(const struct point *point, uint64_t repeats);

static size_t in_flight(size_t bytes) {
    const size_t fitting = MAX_BYTES_IN_FLIGHT / bytes;
    if (fitting == 0) {
        return 1;
    }
    return fitting < MAX_IN_FLIGHT ? fitting : MAX_IN_FLIGHT;
}

size_t measure_span(size_t bytes) {
    return in_flight(bytes) * bytes;
}

double measure_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static unsigned char pattern(size_t index) {
    return (unsigned char)((index + 1) * UINT64_C(0x9e3779b97f4a7c15) >> 56);
}

static bool fill(unsigned char *buffer, unsigned char *scratch, size_t bytes, unsigned char flip) {
    for (size_t index = 0; index < bytes; index++) {
        scratch[index] = pattern(index) ^ flip;
    }
    return comm_copy(buffer, scratch, bytes, COMM_UNCACHED) == COMM_OK;
}

static bool verify(const struct point *point, size_t span) {
    if (comm_copy(point->scratch, point->dst, span, COMM_UNCACHED) != COMM_OK) {
        return false;
    }
    for (size_t index = 0; index < span; index++) {
        if (point->scratch[index] != pattern(index)) {
            output_error("copies of %zu bytes left 0x%02x at offset %zu, instead of 0x%02x",
                         point->bytes, point->scratch[index], index, pattern(index));
            return false;
        }
    }
    return true;
}

static bool blocking_copies(const struct point *point, uint64_t repeats) {
    const struct point at = *point;
    for (uint64_t repeat = 0; repeat < repeats; repeat++) {
        if (comm_copy(at.dst, at.src, at.bytes, COMM_UNCACHED) != COMM_OK) {
            return false;
        }
    }
    return true;
}

static bool nonblocking_copies(const struct point *point, uint64_t repeats) {
    const struct point at = *point;
    const size_t span = measure_span(at.bytes);
    for (uint64_t repeat = 0; repeat < repeats; repeat++) {
        bool ok = true;
        for (size_t offset = 0; offset < span; offset += at.bytes) {
            ok &= comm_copy(at.dst + offset, at.src + offset, at.bytes,
                            COMM_NONBLOCKING | COMM_UNCACHED) >= 0;
        }
        if (comm_fence() != COMM_OK || !ok) {
            return false;
        }
    }
    return true;
}

/* The mean time of one repeat. The destination starts with every byte wrong, and must end right. */
static bool time_copies(const struct point *point, copies_t copies, size_t span, double *mean) {
    if (!fill(point->src, point->scratch, span, 0) || !copies(point, 1) ||
        !fill(point->dst, point->scratch, span, UINT8_MAX)) {
        return false;
    }
    const double start = measure_now();
    double elapsed = 0;
    uint64_t done = 0;
    do {
        /* Growing batches keep the clock's cost out of the result, yet overrun by little. */
        const uint64_t batch = done / 8 + 1;
        if (!copies(point, batch)) {
            return false;
        }
        done += batch;
        elapsed = measure_now() - start;
    } while (elapsed < point->seconds / 2);
    *mean = elapsed / (double)done;
    return verify(point, span);
}

bool measure_point(const struct point *point, struct timing *timing) {
    double burst_seconds = 0;
    if (!time_copies(point, blocking_copies, point->bytes, &timing->latency_seconds) ||
        !time_copies(point, nonblocking_copies, measure_span(point->bytes), &burst_seconds)) {
        return false;
    }
    timing->copies_per_second = (double)in_flight(point->bytes) / burst_seconds;
    return true;
}
