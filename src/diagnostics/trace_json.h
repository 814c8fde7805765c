/* Events in Chrome's JSON trace format: a process for each locale, and a track for each thread. */
#ifndef CM_DIAGNOSTICS_TRACE_JSON_H
#define CM_DIAGNOSTICS_TRACE_JSON_H

#include "diagnostics/ledger.h"

struct event {
    struct origin *origin;
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t bytes;
    int32_t peers[2];
    uint32_t thread;
    uint8_t flags;
    uint8_t route;
    /* A status without its sign. */
    uint8_t error;
    /* It is the operation that a call left under way, and not the call. */
    uint8_t is_pending;
};

/* The most that one of these writes: a byte of a name may become an escape of six. */
#define JSON_MOST_BYTES (6 * ORIGIN_FILE_BYTES + 2048)

/* Only locale 0 writes the file, but each makes its own text. A failure is explained. */
comm_status_t cm_json_open(void);
void cm_json_close(void);

/* Each returns the length of its text. The file is locale 0's first text, all the others in any
 * order, and the end. */
size_t cm_json_locale(char *text);
size_t cm_json_thread(char *text, const struct ledger *ledger);
size_t cm_json_event(char *text, const struct event *event);
#define JSON_END "\n]}\n"

#endif
