/* Every kind of traffic, checked, for tests of what else happens in the process. It takes no memory
 * and no descriptor but through the library. */
#ifndef TESTS_PROCESS_WORKLOAD_H
#define TESTS_PROCESS_WORKLOAD_H

/* Collective: allocates and exposes, moves data between every pair of locales, and releases. */
void workload_run(void);

/* Likewise, and calls `interlude` while copies are buffered and under way. */
void workload_run_around(void (*interlude)(void));

#endif
