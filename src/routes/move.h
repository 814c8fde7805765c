/* Moves of host memory that the C library's would not serve as well. */
#ifndef CM_ROUTES_MOVE_H
#define CM_ROUTES_MOVE_H

#include <stddef.h>

/* memcpy that tears no word which another thread is using. The first reads each aligned word of
 * `src` in one access, and the second writes each of `dst` so. */
void cm_read_words(char *dst, const char *src, size_t bytes);
void cm_write_words(char *dst, const char *src, size_t bytes);

/* Copies mapped host memory. It needs the engine's lock, and drops it for a long copy. */
void cm_move_unlocked(char *dst, const char *src, size_t bytes);

#endif
