/* memcpy that writes past the CPU's caches, which saves reading the destination first. The C
 * library does so only for long copies, and sees ours one piece at a time. */
#ifndef CM_ROUTES_STREAM_H
#define CM_ROUTES_STREAM_H

#include <stddef.h>

void cm_stream_copy(char *dst, const char *src, size_t bytes);

#endif
