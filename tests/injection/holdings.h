/* What the library has been given and has not returned. */
#ifndef TESTS_INJECTION_HOLDINGS_H
#define TESTS_INJECTION_HOLDINGS_H

#include <stddef.h>
#include <stdint.h>

#define MOST_HOLDINGS 4096

enum holding_kind {
    HOLDING_BLOCK,
    HOLDING_THREAD,
    HOLDING_UCX,
    HOLDING_GPU
};

struct holding {
    enum holding_kind kind;
    uintptr_t name;
    size_t bytes;
    /* The offset in the library of the call that got it. */
    uintptr_t origin;
};

/* For a wrapper, whose caller it records. A name of 0 is ignored. */
#define HOLD(kind, name, bytes)                                                                    \
    holdings_add((kind), (uintptr_t)(name), (bytes), __builtin_return_address(0))
void holdings_add(enum holding_kind kind, uintptr_t name, size_t bytes, const void *caller);
/* Returns its size, or 0 if it is not known. */
size_t holdings_remove(enum holding_kind kind, uintptr_t name);

size_t holdings_list(struct holding list[MOST_HOLDINGS]);

/* Mappings are returned in parts, so only their sum is kept. */
void holdings_map(int64_t bytes);
int64_t holdings_mapped(void);

#endif
