#include "pattern.h"

#include <string.h>

static long word(size_t index) {
    return (long)((index + 1) * 0x9e3779b97f4a7c15UL);
}

void pattern_fill(long *words, size_t count) {
    for (size_t index = 0; index < count; index++) {
        words[index] = word(index);
    }
}

bool pattern_holds(const long *words, size_t count) {
    long difference = 0;
    for (size_t index = 0; index < count; index++) {
        difference |= words[index] ^ word(index);
    }
    return difference == 0;
}

void pattern_clear(long *words, size_t count) {
    memset(words, 0, count * sizeof *words);
}
