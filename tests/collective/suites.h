/* The parts of the collectives' suite, and the teams that they share. */
#ifndef TESTS_COLLECTIVE_SUITES_H
#define TESTS_COLLECTIVE_SUITES_H

#include "../support/capture.h"
#include "../support/job.h"
#include "../support/system.h"
#include "trial.h"

#include <stdlib.h>
#include <string.h>

/* Sanitizers keep freed memory, so the process grows whatever the library does. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define ALLOCATOR_HOARDS true
#else
#define ALLOCATOR_HOARDS false
#endif

/* Collective over the job. All locales but the second, with ranks that alternate between the ends
 * of the job: so nodes have unequal shares, and none holds consecutive ranks. */
comm_team_t team_scrambled(void);
/* The same locales in their own order. */
comm_team_t team_uneven(void);

void suite_sizes(void);
void suite_types(void);
void suite_teams(void);
void suite_pending(void);
void suite_refusals(void);
void suite_mixed(void);
/* These need more than a job has as a rule: a GPU; that and COMM_CHECK; and 9 GiB. */
void suite_streams(void);
void suite_checked_streams(void);
void suite_large(void);

#endif
