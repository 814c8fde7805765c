/* The C library's allocations and mappings. */
#include "wrap.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define RETURN_BLOCK(name, bytes, ...)                                                             \
    void *const block =                                                                            \
        fault_denies(#name, (bytes)) ? WITH_ERRNO(ENOMEM, NULL) : REAL(name)(__VA_ARGS__);         \
    HOLD(HOLDING_BLOCK, block, (bytes));                                                           \
    return block

WRAP(malloc, void *, size_t bytes) {
    RETURN_BLOCK(malloc, bytes, bytes);
}

WRAP(calloc, void *, size_t count, size_t size) {
    const size_t bytes = count * size;
    RETURN_BLOCK(calloc, bytes, count, size);
}

WRAP(aligned_alloc, void *, size_t alignment, size_t bytes) {
    RETURN_BLOCK(aligned_alloc, bytes, alignment, bytes);
}

WRAP(strdup, char *, const char *text) {
    RETURN_BLOCK(strdup, strlen(text) + 1, text);
}

WRAP(strndup, char *, const char *text, size_t most) {
    RETURN_BLOCK(strndup, strnlen(text, most) + 1, text, most);
}

WRAP(realloc, void *, void *old, size_t bytes) {
    if (fault_denies("realloc", bytes)) {
        return WITH_ERRNO(ENOMEM, NULL);
    }
    fault_credit(holdings_remove(HOLDING_BLOCK, (uintptr_t)old));
    void *const block = REAL(realloc)(old, bytes);
    HOLD(HOLDING_BLOCK, block, bytes);
    return block;
}

WRAP(asprintf, __attribute__((format(printf, 2, 3))) int, char **text, const char *format, ...) {
    if (fault_denies("asprintf", strlen(format))) {
        return WITH_ERRNO(ENOMEM, -1);
    }
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(text, format, arguments);
    va_end(arguments);
    HOLD(HOLDING_BLOCK, length >= 0 ? *text : NULL, (size_t)length);
    return length;
}

WRAP(free, void, void *block) {
    if (block != NULL) {
        fault_credit(holdings_remove(HOLDING_BLOCK, (uintptr_t)block));
    }
    REAL(free)(block);
}

static size_t in_pages(size_t bytes) {
    const size_t page = (size_t)getpagesize();
    return (bytes + page - 1) / page * page;
}

WRAP(mmap, void *, void *place, size_t bytes, int protection, int flags, int fd, off_t position) {
    /* A fixed mapping takes the place of a part of an earlier one. */
    const size_t added = (flags & MAP_FIXED) != 0 ? 0 : in_pages(bytes);
    if (fault_denies("mmap", added)) {
        return WITH_ERRNO(ENOMEM, MAP_FAILED);
    }
    void *const address = REAL(mmap)(place, bytes, protection, flags, fd, position);
    holdings_map(address != MAP_FAILED ? (int64_t)added : 0);
    return address;
}

/* Nothing could be done about a release that did not happen, so one fails after doing its work. */
WRAP(munmap, int, void *address, size_t bytes) {
    const int result = REAL(munmap)(address, bytes);
    holdings_map(result == 0 ? -(int64_t)in_pages(bytes) : 0);
    fault_credit(bytes);
    return fault_strikes("munmap", FAULT_SYSTEM) ? WITH_ERRNO(ENOMEM, -1) : result;
}
