#include "shmem/contexts.h"

#include "shmem/motion.h"
#include "shmem/teams.h"

#include <pthread.h>
#include <stdlib.h>

#define KNOWN_OPTIONS (SHMEM_CTX_SERIALIZED | SHMEM_CTX_PRIVATE | SHMEM_CTX_NOSTORE)

struct shmem_detail_context {
    shmem_team_t team;
    LIST_ENTRY(shmem_detail_context) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, shmem_detail_context) contexts = LIST_HEAD_INITIALIZER(contexts);

int cm_shmem_context_pe(shmem_ctx_t context, int pe, const char *call) {
    if (context == SHMEM_CTX_INVALID) {
        cm_shmem_fail(call, "the context is SHMEM_CTX_INVALID; check that its creation succeeded");
    }
    if (context == SHMEM_CTX_DEFAULT || context->team == SHMEM_TEAM_WORLD) {
        return pe;
    }
    const struct shmem_detail_team *const team = cm_shmem_team(context->team, call);
    if (pe < 0 || pe >= team->n_pes) {
        cm_shmem_fail(call, "PE %d does not exist in the context's team; use 0 to %d", pe,
                      team->n_pes - 1);
    }
    return communication_team_locale(team->members, pe, call, 0);
}

static int create(shmem_team_t team, long options, shmem_ctx_t *result, const char *call) {
    cm_shmem_require_running(call);
    cm_shmem_require_pointer(result, "ctx", call);
    struct shmem_detail_context *const context =
        team != SHMEM_TEAM_INVALID && (options & ~KNOWN_OPTIONS) == 0 ? malloc(sizeof *context)
                                                                      : NULL;
    if (context == NULL) {
        *result = SHMEM_CTX_INVALID;
        return 1;
    }
    context->team = team;
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&contexts, context, link);
    pthread_mutex_unlock(&lock);
    *result = context;
    return 0;
}

int shmem_ctx_create(long options, shmem_ctx_t *ctx) {
    return create(SHMEM_TEAM_WORLD, options, ctx, __func__);
}

int shmem_team_create_ctx(shmem_team_t team, long options, shmem_ctx_t *ctx) {
    return create(team, options, ctx, __func__);
}

void shmem_ctx_destroy(shmem_ctx_t ctx) {
    if (ctx == SHMEM_CTX_DEFAULT) {
        cm_shmem_fail(__func__, "SHMEM_CTX_DEFAULT cannot be destroyed");
    }
    if (ctx != SHMEM_CTX_INVALID) {
        cm_shmem_quiet(__func__);
        pthread_mutex_lock(&lock);
        LIST_REMOVE(ctx, link);
        pthread_mutex_unlock(&lock);
        free(ctx);
    }
}

void cm_shmem_contexts_free(shmem_team_t team) {
    pthread_mutex_lock(&lock);
    for (shmem_ctx_t context = LIST_FIRST(&contexts), next = NULL; context != NULL;
         context = next) {
        next = LIST_NEXT(context, link);
        if (team == SHMEM_TEAM_INVALID || context->team == team) {
            LIST_REMOVE(context, link);
            free(context);
        }
    }
    pthread_mutex_unlock(&lock);
}

int shmem_ctx_get_team(shmem_ctx_t ctx, shmem_team_t *team) {
    cm_shmem_require_pointer(team, "team", __func__);
    *team = ctx == SHMEM_CTX_INVALID   ? SHMEM_TEAM_INVALID
            : ctx == SHMEM_CTX_DEFAULT ? SHMEM_TEAM_WORLD
                                       : ctx->team;
    return ctx == SHMEM_CTX_INVALID;
}

void shmem_fence(void) {
    cm_shmem_fence(__func__);
}

void shmem_ctx_fence(shmem_ctx_t ctx) {
    if (ctx != SHMEM_CTX_INVALID) {
        cm_shmem_fence(__func__);
    }
}

void shmem_quiet(void) {
    cm_shmem_quiet(__func__);
}

void shmem_ctx_quiet(shmem_ctx_t ctx) {
    if (ctx != SHMEM_CTX_INVALID) {
        cm_shmem_quiet(__func__);
    }
}
