/* The table's entries for the program's own streams. */
#ifndef CM_GPU_MODULE_STREAMS_H
#define CM_GPU_MODULE_STREAMS_H

#include "../table.h"

int stream_describe(void *handle, struct gpu_stream *stream);
int stream_copy(const struct gpu_stream *stream, void *dst, const void *src, size_t bytes);
int stream_shape(const struct gpu_stream *stream, const struct gpu_shape *shape);
int stream_gate(const struct gpu_stream *stream, const struct gpu_gate *gate);

#endif
