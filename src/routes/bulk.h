/* Long copies of host memory. communication_move_v1 is the inline path's way to them. */
#ifndef CM_ROUTES_BULK_H
#define CM_ROUTES_BULK_H

#include <stddef.h>

/* memcpy for a piece of a copy of `whole_bytes`, whose length decides the method. */
void cm_bulk_copy(char *dst, const char *src, size_t bytes, size_t whole_bytes);

#endif
