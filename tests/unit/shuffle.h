/* A transport that delays and reorders what is sent over UCX. */
#ifndef TESTS_UNIT_SHUFFLE_H
#define TESTS_UNIT_SHUFFLE_H

#include <stdint.h>

/* Call before comm_init. */
void shuffle_install(unsigned seed);

/* How many messages have left before one that was sent earlier. Call after comm_finalize. */
uint64_t shuffle_overtakings(void);

#endif
