/* Each suite is collective, and runs in a job of any shape. */
#ifndef TESTS_CONFORMANCE_SUITES_H
#define TESTS_CONFORMANCE_SUITES_H

#include "../support/buffer.h"
#include "../support/capture.h"
#include "../support/job.h"
#include "../support/pattern.h"
#include "../support/system.h"
#include "ends.h"

void suite_teams(void);
void suite_addresses(void);
void suite_allocation(void);
void suite_exposure(void);
void suite_pairings(void);
void suite_sizes(void);
void suite_overlap(void);
void suite_completion(void);
void suite_handles(void);
void suite_threads(void);
void suite_random(void);
void suite_refusals(void);
void suite_large(void);

#endif
