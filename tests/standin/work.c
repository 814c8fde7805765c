#include "work.h"

#include "card.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Holes read as zeros, so clearing gigabytes of device memory takes none of the host's. */
static bool punch_hole(char *start, size_t bytes) {
    const size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    return bytes >= SLICE_BYTES && ((uintptr_t)start | bytes) % page_bytes == 0 &&
           madvise(start, bytes, MADV_REMOVE) == 0;
}

union __attribute__((may_alias, packed)) word {
    uint64_t of_8;
    uint32_t of_4;
    uint16_t of_2;
};

/* A copy engine moves a word in one access. memmove need not, and AddressSanitizer's does not. */
static void move(char *dst, const char *src, size_t bytes) {
    volatile union word *const to = (void *)dst;
    const volatile union word *const from = (const void *)src;
    if (bytes == 8) {
        to->of_8 = from->of_8;
    } else if (bytes == 4) {
        to->of_4 = from->of_4;
    } else if (bytes == 2) {
        to->of_2 = from->of_2;
    } else {
        memmove(dst, src, bytes);
    }
}

static void do_part(struct work *work, size_t bytes) {
    if (work->src != NULL) {
        move(work->dst, work->src, bytes);
        work->src += bytes;
    } else if (!work->clears_device || !punch_hole(work->dst, bytes)) {
        memset(work->dst, work->value, bytes);
    }
    work->dst += bytes;
    work->bytes -= bytes;
}

void stream_drop_stamp(struct stream_stamp *stamp) {
    if (stamp != NULL && atomic_fetch_sub(&stamp->holders, 1) == 1) {
        free(stamp);
    }
}

bool work_do(struct work *work, int device, size_t bytes) {
    if (work->grid != NULL) {
        card_run(device, work->grid);
    } else if (work->kernel != NULL) {
        return kernel_run(work->kernel, device, &work->argument);
    } else if (work->stamp != NULL) {
        work->stamp->time_ns = standin_now_ns();
        stream_drop_stamp(work->stamp);
    } else if (bytes > 0) {
        do_part(work, bytes);
    }
    return true;
}
