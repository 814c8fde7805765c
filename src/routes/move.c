#include "routes/move.h"

#include "base/util.h"
#include "completion/engine.h"

#include <communication/detail/inline.h>

#include <stdbool.h>

/* Below this a copy takes less time than handing over the lock. */
#define LOCKED_MOVE_BYTES (16 * KIB)

static inline void take_word(char **dst, const char **src, size_t *left, size_t size) {
    communication_inline_move((uintptr_t)*dst, (uintptr_t)*src, size);
    *dst += size;
    *src += size;
    *left -= size;
}

static inline void copy_words(char *dst, const char *src, size_t bytes, bool by_dst) {
#pragma GCC unroll 3
    for (size_t size = 1; size < 8; size *= 2) {
        if (((uintptr_t)(by_dst ? dst : src) & size) != 0 && bytes >= size) {
            take_word(&dst, &src, &bytes, size);
        }
    }
#pragma GCC unroll 4
    while (bytes >= 8) {
        take_word(&dst, &src, &bytes, 8);
    }
#pragma GCC unroll 3
    for (size_t size = 4; size > 0; size /= 2) {
        if (bytes >= size) {
            take_word(&dst, &src, &bytes, size);
        }
    }
}

void cm_read_words(char *dst, const char *src, size_t bytes) {
    copy_words(dst, src, bytes, false);
}

void cm_write_words(char *dst, const char *src, size_t bytes) {
    copy_words(dst, src, bytes, true);
}

void cm_move_unlocked(char *dst, const char *src, size_t bytes) {
    if (bytes > LOCKED_MOVE_BYTES) {
        cm_engine_unlock();
    }
    communication_inline_move((uintptr_t)dst, (uintptr_t)src, bytes);
    if (bytes > LOCKED_MOVE_BYTES) {
        cm_engine_lock();
    }
}
