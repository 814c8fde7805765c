/* The word of an atomic, a signal or a wait. Called without the engine's lock. */
#ifndef CM_COPY_WORD_H
#define CM_COPY_WORD_H

#include "batch/place.h"

/* Checks the pointer and its alignment, and finds its place. */
comm_status_t cm_word_place(const void *word, size_t size, const char *role, struct place *place);

#endif
