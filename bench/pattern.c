#include "pattern.h"

#include <string.h>

long pattern_word(size_t index) {
    return PATTERN_WORD(index);
}

void pattern_fill(long *words, size_t count) {
    for (size_t index = 0; index < count; index++) {
        words[index] = pattern_word(index);
    }
}

bool pattern_holds(const long *words, size_t count) {
    long difference = 0;
    for (size_t index = 0; index < count; index++) {
        difference |= words[index] ^ pattern_word(index);
    }
    return difference == 0;
}

void pattern_clear(long *words, size_t count) {
    memset(words, 0, count * sizeof *words);
}

uint64_t pattern_random(uint64_t index) {
    uint64_t bits = (uint64_t)pattern_word(index);
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9UL;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebUL;
    return bits ^ bits >> 31;
}

/* Each step can be undone modulo a power of two, so no two indices meet. */
size_t pattern_shuffle(size_t index, size_t count) {
    const int half = __builtin_ctzl(count) / 2 + 1;
    for (int round = 0; round < 3; round++) {
        index = (size_t)pattern_word(index) & (count - 1);
        index ^= index >> half;
    }
    return index;
}
