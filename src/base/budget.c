#include "base/budget.h"

#include "base/settings.h"

#include <stdatomic.h>

static atomic_size_t used[BUDGETS];

size_t cm_budget_share(enum budget budget) {
    /* The last sixteenth is for the records that keep track of the buffers. */
    static const size_t sixteenths[BUDGETS] = {
        [BUDGET_LANES] = 6, [BUDGET_BATCHES] = 3, [BUDGET_CACHE] = 4, [BUDGET_SERVING] = 2};
    return cm_settings.buffer_limit / 16 * sixteenths[budget];
}

bool cm_budget_has(enum budget budget, size_t bytes) {
    return atomic_load_explicit(&used[budget], memory_order_relaxed) + bytes <=
           cm_budget_share(budget);
}

bool cm_budget_take(enum budget budget, size_t bytes) {
    size_t before = atomic_load_explicit(&used[budget], memory_order_relaxed);
    do {
        if (before + bytes > cm_budget_share(budget)) {
            return false;
        }
    } while (!atomic_compare_exchange_weak_explicit(&used[budget], &before, before + bytes,
                                                    memory_order_relaxed, memory_order_relaxed));
    return true;
}

void cm_budget_give(enum budget budget, size_t bytes) {
    atomic_fetch_sub_explicit(&used[budget], bytes, memory_order_relaxed);
}
