/* The mistakes that COMM_CHECK must catch, and the correct programs beside them that it must not.
 */
#ifndef TESTS_DIAGNOSTICS_SUITES_H
#define TESTS_DIAGNOSTICS_SUITES_H

#include "../support/capture.h"
#include "../support/job.h"

/* What the suites allocate. */
extern comm_memory_t memory_kind;

/* The call gives `error` and prints one line, which names this line and holds `text`. */
#define CAUGHT(call, error, text)                                                                  \
    (EXPECT_ERROR(call, error), require_message(text, __FILE__, __LINE__))
#define REFUSED(call, text) CAUGHT(call, COMM_ERR_BOUNDS, text)
void require_message(const char *text, const char *file, int line);

void suite_bounds(void);
void suite_frees(void);
void suite_mismatches(void);
void suite_sources(void);
void suite_staleness(void);

#endif
