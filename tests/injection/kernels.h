#ifndef TESTS_INJECTION_KERNELS_H
#define TESTS_INJECTION_KERNELS_H

/* Makes the library take the program for one that has kernels. */
void kernels_pretend(void);

#endif
