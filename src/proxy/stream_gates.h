/* Calls that take their place in a stream of the program's. A gate kernel holds the stream there,
 * and a deputy thread makes the call and opens the gate. Each stream with calls pending has a
 * deputy of its own, so streams may wait for each other. Called without the engine's lock. */
#ifndef CM_PROXY_STREAM_GATES_H
#define CM_PROXY_STREAM_GATES_H

#include "base/deputy.h"
#include "base/status.h"
#include "gpu/table.h"

#define ERRAND_ARGUMENT_BYTES 256

struct stream_errand {
    /* Makes a blocking public call, which reports its own failure. */
    void (*run)(const void *arguments, struct site site);
    /* Copied when the errand is queued. */
    const void *arguments;
    size_t argument_bytes;
    struct site site;
    /* The plain ranges in GPU memory that the call names. */
    struct deputy deputy;
};

/* Finds the stream's device and prepares it. A stream that is being captured is refused. */
comm_status_t cm_stream_open(void *handle, struct gpu_stream *stream);

/* Waits if the stream has too many errands pending. */
comm_status_t cm_stream_send(const struct gpu_stream *stream, const struct stream_errand *errand);

/* At finalize: waits for all that is on the streams, and ends the deputies. */
comm_status_t cm_streams_close(void);

#endif
