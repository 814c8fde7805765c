/* Failures. Whoever understands one explains it; the public call that returns it reports it. */
#ifndef CM_BASE_STATUS_H
#define CM_BASE_STATUS_H

#include "base/util.h"

#include <communication/abi.h>

#include <stdatomic.h>
#include <string.h>

#define REASON_BYTES 512

/* Where the program called us. */
struct site {
    const char *file;
    int32_t line;
};

#define SITE_TEXT_BYTES 96

/* As FILE:LINE, with the end of a long name. */
void cm_site_spell(char text[SITE_TEXT_BYTES], struct site site);

/* Stores this thread's reason for failing. The arguments may include cm_reason(). */
void cm_set_reason(const char *format, ...) PRINTF_LIKE(1);
const char *cm_reason(void);

/* Stores the reason and yields `status`. A macro, so that analysers see the value. */
#define EXPLAIN(status, ...) (cm_set_reason(__VA_ARGS__), (status))

/* Stores the bytes in `count` elements. More than `most` count as an overflow. */
static inline comm_status_t check_length(size_t count, size_t size, size_t most, size_t *bytes) {
    if (__builtin_mul_overflow(count, size, bytes) || *bytes > most) {
        return EXPLAIN(COMM_ERR_ARGUMENT,
                       "%zu elements of %zu bytes overflow; check for a negative count", count,
                       size);
    }
    return COMM_OK;
}

/* Runs clean-up that may advance other operations on this thread, which have reasons of their own.
 */
#define KEEPING_REASON(statement)                                                                  \
    do {                                                                                           \
        char kept_reason[REASON_BYTES];                                                            \
        memcpy(kept_reason, cm_reason(), sizeof kept_reason);                                      \
        statement;                                                                                 \
        cm_set_reason("%s", kept_reason);                                                          \
    } while (0)

/* For an error: makes the reason this thread's last error and obeys COMM_ON_ERROR. Returns status.
 */
comm_status_t cm_report(struct site site, comm_status_t status);

/* Registers what cm_report does instead on a deputy, whose failures are the program's. */
void cm_on_deputy_failure(void (*keep)(struct site site, comm_status_t status));

/* The halves of cm_report, for an operation that fails on one thread and is waited for on another.
 */
void cm_announce(struct site site, comm_status_t status, const char *reason);
void cm_set_last_error(struct site site, comm_status_t status, const char *reason);

/* Prints something that is not a failure, unless COMM_ON_ERROR is quiet. */
void cm_notice(const char *format, ...) PRINTF_LIKE(1);

#define NOTICE_ONCE(...)                                                                           \
    do {                                                                                           \
        static atomic_flag said = ATOMIC_FLAG_INIT;                                                \
        if (!atomic_flag_test_and_set_explicit(&said, memory_order_relaxed)) {                     \
            cm_notice(__VA_ARGS__);                                                                \
        }                                                                                          \
    } while (0)

/* Ends the job, where going on would leave a peer waiting for ever. */
_Noreturn void cm_fatal(const char *reason);

/* Registers how to ask the launcher to end the job. That may return. */
void cm_on_abort(void (*end_job)(int exit_code, const char *message));

/* Writes out what the program's C streams have buffered. */
void cm_flush_streams(void);

/* Asks the launcher to end the job, and ends this process. It prints nothing. */
_Noreturn void cm_end_job(int exit_code);

#endif
