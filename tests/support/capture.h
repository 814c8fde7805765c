/* Collects what this process writes to stderr, to test the library's messages. */
#ifndef TESTS_SUPPORT_CAPTURE_H
#define TESTS_SUPPORT_CAPTURE_H

#include <communication.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The call gives `error`, or any error if that is ANY_ERROR, and prints one line that names it. */
#define EXPECT_ERROR(call, error)                                                                  \
    (capture_begin(), capture_expect_error((call), (error), __FILE__, __LINE__))
#define ANY_ERROR INT64_MAX

/* Likewise, for a call that fails by returning NULL or 0. */
#define EXPECT_NOTHING(call) EXPECT_ERROR((call) ? COMM_OK : COMM_ERR_ARGUMENT, ANY_ERROR)

void capture_begin(void);

/* Returns the text, which lasts until the next capture ends. */
const char *capture_end(void);

/* Ends the capture, if there is one, and passes its text on to the real stderr. */
void capture_abandon(void);

/* Ends the capture, and requires the status and message of a call made near `line`. */
void capture_expect_error(comm_status_t status, comm_status_t expected, const char *file, int line);

/* How often `part` occurs in `text`. */
int capture_count(const char *text, const char *part);

#ifdef __cplusplus
}
#endif

#endif
