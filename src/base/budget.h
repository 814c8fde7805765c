/* COMM_BUFFER_LIMIT, in shares, so that no kind of buffer can crowd out the others. Thread-safe. */
#ifndef CM_BASE_BUDGET_H
#define CM_BASE_BUDGET_H

#include <stdbool.h>
#include <stddef.h>

enum budget {
    BUDGET_LANES,
    BUDGET_BATCHES,
    BUDGET_CACHE,
    BUDGET_SERVING,
    BUDGETS
};

size_t cm_budget_share(enum budget budget);
bool cm_budget_has(enum budget budget, size_t bytes);
bool cm_budget_take(enum budget budget, size_t bytes);
void cm_budget_give(enum budget budget, size_t bytes);

/* Memory for what has been taken, or NULL. It is kept for reuse within the share. It does not come
 * from malloc, which would keep each thread's peak in an arena of its own. */
void *cm_buffer_get(enum budget budget, size_t bytes);
void cm_buffer_put(enum budget budget, void *buffer, size_t bytes);
void cm_buffers_close(void);

#endif
