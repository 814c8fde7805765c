/* Contexts. They number PEs as their team does, and otherwise all act as the default one. */
#ifndef CM_SHMEM_CONTEXTS_H
#define CM_SHMEM_CONTEXTS_H

#include <shmem.h>

/* The world's number for a PE of the context's team. */
int cm_shmem_context_pe(shmem_ctx_t context, int pe, const char *call);

/* Frees the contexts of a team, or with SHMEM_TEAM_INVALID all. It completes nothing. */
void cm_shmem_contexts_free(shmem_team_t team);

/* Defines shmem_NAME and shmem_ctx_NAME, whose last parameter is `pe`. */
#define DEFINE_BOTH(result, name, body, ...)                                                       \
    result shmem##name(__VA_ARGS__) {                                                              \
        body;                                                                                      \
    }                                                                                              \
    result shmem_ctx##name(shmem_ctx_t ctx, __VA_ARGS__) {                                         \
        pe = cm_shmem_context_pe(ctx, pe, __func__);                                               \
        body;                                                                                      \
    }

#endif
