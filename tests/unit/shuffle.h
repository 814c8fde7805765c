/* A transport that delays and reorders messages, puts and gets. */
#ifndef TESTS_UNIT_SHUFFLE_H
#define TESTS_UNIT_SHUFFLE_H

#include <stdint.h>

/* Call before comm_init. */
void shuffle_install(unsigned seed);

/* How many were held back, and how many left before an earlier one. Call after comm_finalize. */
uint64_t shuffle_delays(void);
uint64_t shuffle_overtakings(void);

#endif
