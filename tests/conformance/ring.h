/* Every locale writes to the next one's memory and reads it back. */
#ifndef TESTS_CONFORMANCE_RING_H
#define TESTS_CONFORMANCE_RING_H

#include <communication.h>

/* Collective: the global pointer to what the next locale gave as `own`. */
unsigned char *ring_next_pointer(void *own);

/* Collective, and ends in a barrier. The owners verify what they were sent. */
void ring_exchange(unsigned char *next, const unsigned char *own, size_t bytes,
                   comm_memory_t where);

#endif
