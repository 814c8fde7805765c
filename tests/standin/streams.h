/* Streams, and doing their work late. A null hipStream_t is the current device's null stream. */
#ifndef CM_TESTS_STANDIN_STREAMS_H
#define CM_TESTS_STANDIN_STREAMS_H

#include "work.h"

/* The library alone asks for a priority, and its streams are held to what it promises. */
bool stream_is_the_librarys(hipStream_t stream);
int stream_device(hipStream_t stream);
/* Aborts unless its device is current, since an older runtime would move work to a null stream. */
void stream_require_own_device(hipStream_t stream);

struct stream_place stream_submit(hipStream_t stream, const struct work *work);
/* Waits for the stream, then does the work in the calling thread. */
void stream_perform(hipStream_t stream, const struct work *work);

bool stream_has_passed(struct stream_place place);
void stream_await(struct stream_place place);

/* A card is no longer full. */
void streams_notice_room(void);

/* Waits for all that was submitted before the call, as a real runtime does when it frees. */
void streams_finish_all(void);

#endif
