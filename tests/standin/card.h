/* Each device's multiprocessors, which hold one block each of a program's own kernels. */
#ifndef CM_TESTS_STANDIN_CARD_H
#define CM_TESTS_STANDIN_CARD_H

#include "grid.h"

/* Returns when all its blocks have run, and releases it. Earlier grids get their turn first. */
void card_run(int device, struct standin_grid *grid);

bool card_is_busy(int device);
bool card_is_full(int device);

#endif
