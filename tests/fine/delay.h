/* A transport that holds back what this locale sends to one other. */
#ifndef TESTS_FINE_DELAY_H
#define TESTS_FINE_DELAY_H

#include <stdint.h>

/* Call before comm_init. It wraps the transport in use. */
void delay_install(void);

/* From now on, what is sent to `locale` is held; -1 stands for none. Whatever is held, already or
 * later, leaves once it is this old. */
void delay_set(int locale, double seconds);

/* How many messages and puts have been held so far. */
uint64_t delay_count(void);

#endif
